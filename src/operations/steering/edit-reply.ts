import type { Change, Snapshot } from "../../run/change.js";
import { type Edit, editableReply, rewrite, withdraw } from "../../run/messages/edits.js";
import type { MessageCommand } from "../../run/messages/message.js";
import type { Run } from "../../run/run.js";
import { Refusal } from "../../support/errors.js";
import { MESSAGE } from "../../view/refusals/refusals.js";
import { authorise } from "../access.js";
import type { PersonActor } from "../actor.js";
import type { Services } from "../services.js";
import { type RubricOptions, rubricFor } from "../starting/rubric.js";
import { tooLongReason } from "../starting/run-options.js";

/** A reply by its Slack message, and the name under which this change to it is made only once. */
export interface Target {
  ts: string;
  once: string;
}

/** Puts new words in place of a reply's. False if the old ones have left. */
export async function editReply(
  services: Services,
  run: Run,
  actor: PersonActor,
  target: Target,
  words: Omit<Edit, "rubric"> & RubricOptions,
): Promise<boolean> {
  const { text, files, quoted, editedTs } = words;
  await authorise(services, run, actor, "steer");
  const tooLong = tooLongReason(services, text);
  if (tooLong) throw new Refusal(MESSAGE.notSent(tooLong));
  const edit = { text, files, quoted, editedTs, rubric: rubricFor(services.config, words) };
  return changeReply(services, run, target, (snapshot, reply) => rewrite(snapshot, reply, edit));
}

/** Keeps a reply from being sent. False if it has left. */
export function withdrawReply(services: Services, run: Run, target: Target): Promise<boolean> {
  return changeReply(services, run, target, withdraw);
}

async function changeReply(
  { transactions }: Services,
  run: Run,
  { ts, once }: Target,
  change: (snapshot: Snapshot, reply: MessageCommand) => Change,
): Promise<boolean> {
  let isInTime = false;
  await transactions.update(
    run.id,
    (snapshot) => {
      const reply = editableReply(snapshot, ts);
      isInTime = !!reply;
      return { change: reply && change(snapshot, reply) };
    },
    [once],
  );
  return isInTime;
}
