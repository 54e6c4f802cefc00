import { addPeople, markLetIn } from "../../operations/steering/share.js";
import { steerRun } from "../../operations/steering/steer.js";
import { Refusal } from "../../support/errors.js";
import { SHARING } from "../../view/sharing.js";
import type { Intake } from "../context.js";
import { keywordOf } from "../messages/addressing.js";
import { utteranceOf } from "../messages/incoming.js";
import { replyContentOf } from "../messages/reply-words.js";
import { sharingIn } from "../messages/sharing.js";
import { untakenMessages } from "../messages/untaken.js";
import type { RunHandler, RunPress } from "./run-press.js";

/** Adds a colleague, and sends the replies that were refused. Each step happens once, so a second press finishes a first. */
export const letIn: RunHandler = async (intake, press) => {
  const user = press.ref.id;
  await addPeople(intake, press.snapshot.run, press.actor, [user]);
  const count = await sendRefused(intake, press).catch((error) => {
    throw error instanceof Refusal ? new Refusal(SHARING.notSent(user, error)) : error;
  });
  await markLetIn(intake, press.snapshot.run, press.ref.extra);
  if (count === 0) throw new Refusal(SHARING.nothingToSend(user));
  return undefined;
};

/** All of them, as they read now, since a later one may take back the first. */
async function sendRefused(intake: Intake, { channel, threadTs, ref }: RunPress): Promise<number> {
  const run = (await intake.store.read(ref.run))?.run;
  if (!run || !channel || !threadTs) return 0;
  const [refused, pointer] = await Promise.all([
    untakenMessages(intake, { channel, threadTs }, ref.id, ref.extra),
    intake.directory.pointer(channel, threadTs),
  ]);
  const replies = refused.filter((each) => !keywordOf(each.words) && !sharingIn(each));
  for (const incoming of replies) {
    const { actor, ts, once } = incoming;
    const said = utteranceOf(incoming, pointer?.thread);
    await steerRun(intake, run, actor, { ...(await replyContentOf(intake, incoming)), ts, said, once });
  }
  return replies.length;
}
