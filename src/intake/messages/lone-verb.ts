import { tryToTell } from "../../slack/privately.js";
import { handBack } from "../../view/hand-back.js";
import { type Intake, sentenceFor } from "../context.js";
import type { Incoming } from "./incoming.js";
import { putAside } from "./untaken.js";

/** The verb of `/agent` that is all of a DM, outside any thread. With a file or a forward, it is a prompt about that. */
export function loneVerbIn({ verbs }: Intake, incoming: Incoming): string | undefined {
  const { channel, ts, threadTs, words, files = [], attachments = [] } = incoming;
  const word = /^([a-z]+)[.!?]*$/.exec(words.trim().toLowerCase())?.[1];
  const isAlone = channel.startsWith("D") && threadTs === ts && files.length + attachments.length === 0;
  return isAlone && word && verbs.has(word) ? word : undefined;
}

export async function takeAsVerb(intake: Intake, incoming: Incoming, verb: string): Promise<undefined> {
  const { user, channel, thread_ts: threadTs, once } = incoming;
  if (!(await intake.directory.first(once))) return;
  // It started nothing, so an edit that makes a prompt of it counts, as that of a refused message does.
  await putAside(intake, once);
  const to = { user, channel, threadTs };
  await intake.verbs
    .answer(intake, verb, to)
    .catch((error) => tryToTell(intake, to, handBack(sentenceFor(intake, error))));
}
