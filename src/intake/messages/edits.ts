import { editReply, withdrawReply } from "../../operations/steering/edit-reply.js";
import { editableReply } from "../../run/messages/edits.js";
import type { Utterance } from "../../run/messages/talk.js";
import type { Run } from "../../run/run.js";
import { Refusal } from "../../support/errors.js";
import type { Intake } from "../context.js";
import { keywordOf } from "./addressing.js";
import { type Incoming, utteranceOf } from "./incoming.js";
import { replyContentOf, stopByWord } from "./reply-words.js";
import { secondName, wasPutAside } from "./untaken.js";

/** Has a reply that still waits follow its message. `too-late` if it was passed on, and undefined if it never was. */
export async function followChange(
  intake: Intake,
  changed: Incoming,
): Promise<"done" | "too-late" | undefined> {
  const { directory, store } = intake;
  const { channel, ts, threadTs, once, eventName } = changed;
  const pointer = await directory.pointer(channel, threadTs);
  const snapshot = pointer && (await store.read(pointer.run));
  if (!snapshot) return undefined;
  if (await directory.taken(eventName)) return "done";

  if (editableReply(snapshot, ts))
    return (await apply(intake, changed, snapshot.run, utteranceOf(changed, pointer.thread)))
      ? "done"
      : "too-late";
  const name = (await wasPutAside(intake, once)) ? secondName(once) : once;
  return (await directory.takenBy(name)) === snapshot.run.id ? "too-late" : undefined;
}

async function apply(intake: Intake, changed: Incoming, run: Run, said: Utterance): Promise<boolean> {
  const { actor, ts, words, eventName, isDeleted } = changed;
  const target = { ts, once: eventName };
  if (isDeleted) return withdrawReply(intake, run, target);
  try {
    if (keywordOf(words) === "stop") {
      await stopByWord(intake, run, actor, said);
      await withdrawReply(intake, run, target);
      return true;
    }
    const content = await replyContentOf(intake, changed);
    return await editReply(intake, run, actor, target, { ...content, editedTs: said.ts });
  } catch (error) {
    // Its author has taken the old words back, even if the new ones cannot go.
    if (error instanceof Refusal) await withdrawReply(intake, run, { ts, once: `${eventName}:withdrawn` });
    throw error;
  }
}
