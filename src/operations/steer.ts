import type { Change, Snapshot } from "../run/change.js";
import { isUnsent, note } from "../run/inbox.js";
import type { MessageCommand, SlackFile } from "../run/message.js";
import type { Run } from "../run/run.js";
import { stamp } from "../run/stored.js";
import { MAIN } from "../session/state.js";
import { msOf, tsOf } from "../slack/history.js";
import { Refusal } from "../support/errors.js";
import { MESSAGE } from "../view/refusals.js";
import { othersJoinedNote } from "../view/replies.js";
import { authorise } from "./access.js";
import type { PersonActor } from "./actor.js";
import { haltedReason, tooLongReason } from "./limits.js";
import type { Services } from "./services.js";

/** A message in one of a run's Slack threads. */
export interface Reply {
  text: string;
  files: SlackFile[];
  ts: string;
  threadTs: string;
  /** The session thread that the Slack thread shows. */
  thread: string;
  /** The name under which it is taken only once. */
  once: string;
}

/** The thread is told once that plain replies no longer reach the agent. */
function joining(run: Run, user: string, bot: string): Change {
  if (run.crowded || user === run.requester) return {};
  return { run: { crowded: true }, put: [note("crowded", othersJoinedNote(bot))] };
}

/** Records that someone other than the requester talks in the run's thread. */
export async function joinThread(
  { people, transactions }: Services,
  run: Run,
  actor: PersonActor,
  once: string,
): Promise<void> {
  const bot = (await people.identity()).user_id;
  await transactions.update(run.id, (now) => ({ change: joining(now.run, actor.id, bot) }), [once]);
}

/** Queues a person's reply for the agent. */
export async function steerRun(
  services: Services,
  run: Run,
  actor: PersonActor,
  reply: Reply,
): Promise<void> {
  const { text, files, ts, threadTs, thread } = reply;
  const author = await authorise(services, run, actor, "steer");
  const reason = tooLongReason(services, text) ?? (await haltedReason(services));
  if (reason) throw new Refusal(MESSAGE.notSent(reason));
  const bot = (await services.people.identity()).user_id;

  const queue = ({ run: now, inbox }: Snapshot): { change: Change } => {
    const limit = services.config.limits.held_replies;
    if (inbox.filter(isUnsent).length >= limit) throw new Refusal(MESSAGE.tooManyHeld(limit));
    const message: MessageCommand = {
      type: "message",
      stage: { kind: "queued" },
      ...stamp(),
      at: msOf(ts),
      ts,
      threadTs,
      text,
      files,
      author,
      about: thread === MAIN ? undefined : thread,
      contextAfter: now.crowded ? (now.heard[threadTs] ?? tsOf(now.createdAt)) : undefined,
    };
    const joined = joining(now, actor.id, bot);
    const changed = { ...joined.run, unseen: undefined, heard: { ...now.heard, [threadTs]: ts } };
    return { change: { run: changed, put: [message, ...(joined.put ?? [])] } };
  };
  await services.transactions.update(run.id, queue, [reply.once]);
}
