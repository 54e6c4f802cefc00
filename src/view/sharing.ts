/** What is said when people are brought into a run. Escaped mrkdwn. */

import { PRIORITY } from "../run/delivery.js";
import type { Reason } from "../run/refusal.js";
import { hasEnded, type LetInOffer } from "../run/run.js";
import { ACTION } from "./actions.js";
import { button, line, safe, withButtons } from "./blocks.js";
import { type ViewContext, whereIs } from "./context.js";
import type { Item } from "./item.js";
import { reason } from "./refusals/refusals.js";
import { mention, mentions } from "./words.js";

export function addedNote(by: string, users: string[], bot: string): string {
  return `${safe(by)} has added ${mentions(users)}, who can now steer this run by mentioning ${mention(bot)}.`;
}

export function handedNote(by: string, to: string): string {
  return `${safe(by)} has handed this run to ${mention(to)}, who is now its requester.`;
}

export const ALLOWANCES_ENDED = "The allowances that they granted have ended.";

/** It keeps its button for as long as a press could do anything. */
export function letInItem(view: ViewContext, { user, ts, thread, isAccepted }: LetInOffer): Item {
  const { run } = view.snapshot;
  const isOpen = !isAccepted && !hasEnded(run);
  const refused = `A reply from ${mention(user)} was not sent, since they had not been added to this run.`;
  const text = isAccepted
    ? `${mention(user)} had a reply refused, and has since been let in.`
    : `${mentions([run.requester ?? []].flat())} ${refused}`;
  const letIn = button("Let them in and send it", ACTION.letIn, { run: run.id, id: user, extra: ts });
  return {
    key: `let-in:${user}:${ts}`,
    where: whereIs(view, thread),
    priority: PRIORITY.answer,
    final: !isOpen,
    render: () => withButtons(line(text), isOpen && letIn),
  };
}

export const SHARING = {
  noRun: reason("no_open_run", "There is no open run here to share. Say that in a run's thread."),
  noRequester: reason("no_requester", "This run has no requester, so it cannot be handed to anyone."),
  actsAsPerson: (user: string) =>
    reason("acts_as_person", `This run acts as ${mention(user)}, so nobody else can be brought into it.`),
  maySteer: (users: string[]) => reason("already_yours", `${mentions(users)} can already steer this run.`),
  isRequester: (user: string) => reason("already_yours", `${mention(user)} is already this run's requester.`),
  notStarter: (user: string) =>
    reason(
      "not_starter",
      `${mention(user)} could not have started this run, so they cannot be brought into it.`,
    ),
  notInChannel: (user: string) => reason("not_in_channel", `${mention(user)} is not in this run's channel.`),
  /** What they have spent is their own business. */
  noRoom: (user: string, code: Reason["code"]) =>
    reason(
      code,
      `This run does not fit under the limits that hold for ${mention(user)} just now. Add them instead, or hand it over once it has finished.`,
    ),
  changedHands: reason("taken_over", "This run has just changed hands, so nothing was done."),
  asked: ({ code, sentence }: Reason, requester: string) =>
    reason(code, `${sentence} I have asked ${mention(requester)} to let you in and send your reply.`),
  nothingToSend: (user: string) =>
    reason(
      "nothing_waiting",
      `${mention(user)} can steer this run, and no reply of theirs is waiting to be sent.`,
    ),
  notSent: (user: string, why: Reason) =>
    reason(why.code, `${mention(user)} can steer this run, but their reply was refused: ${why.sentence}`),
};
