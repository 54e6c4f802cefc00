import { type Change, mergeChanges, type Snapshot } from "../../run/change.js";
import { isUnsent, note } from "../../run/inbox.js";
import { type MessageCommand, queuedMessage, type SlackFile } from "../../run/messages/message.js";
import { type QuotedContext, unlessEmpty } from "../../run/messages/quoted-context.js";
import {
  aboutOf,
  crowding,
  mainSpeakerOf,
  skipping,
  takeSkippedContext,
  type Utterance,
} from "../../run/messages/talk.js";
import type { Run } from "../../run/run.js";
import { msOf } from "../../slack/history.js";
import { Refusal } from "../../support/errors.js";
import { MESSAGE } from "../../view/refusals/refusals.js";
import { othersJoinedNote } from "../../view/replies.js";
import { authorise } from "../access.js";
import type { PersonActor } from "../actor.js";
import { answerByReply } from "../deciding/answer-by-reply.js";
import { roomForMessage } from "../reserving.js";
import type { Services } from "../services.js";
import { type RubricOptions, rubricFor } from "../starting/rubric.js";
import { tooLongReason } from "../starting/run-options.js";

/** A message in one of a run's Slack threads. */
export interface Reply extends RubricOptions {
  text: string;
  files: SlackFile[];
  quoted?: QuotedContext;
  /** The Slack message. It is older than `said` if it was edited since. */
  ts: string;
  said: Utterance;
  /** The name under which it is taken only once. */
  once: string;
}

/** A thread is told once that plain replies no longer reach the agent. */
function joining(run: Run, thread: string, user: string, bot: string): Change {
  const crowded = crowding(run, thread, user);
  const about = aboutOf(thread);
  const text = othersJoinedNote(bot, run.actingAs?.user);
  return crowded ? { run: crowded, put: [note(`crowded:${thread}`, text, { about })] } : {};
}

/** Records a message that is not for the agent, so that it goes along with the next that is. An app has no actor. */
export async function skipMessage(
  { people, transactions }: Services,
  run: Run,
  said: Utterance,
  actor?: PersonActor,
): Promise<void> {
  const bot = (await people.identity()).user_id;
  await transactions.update(run.id, ({ run: now }) => {
    const joined = actor ? joining(now, said.thread, actor.id, bot) : {};
    const skipped = skipping(now, said);
    return { change: (joined.run || skipped) && { ...joined, run: { ...joined.run, ...skipped } } };
  });
}

export async function roomForReply(services: Services, snapshot: Snapshot): Promise<Change> {
  const limit = services.config.limits.held_replies;
  if (snapshot.inbox.filter(isUnsent).length >= limit) throw new Refusal(MESSAGE.tooManyHeld(limit));
  return roomForMessage(services, snapshot).catch((error) => {
    throw error instanceof Refusal ? new Refusal(MESSAGE.notSent(error)) : error;
  });
}

/** Queues a person's reply for the agent. */
export async function steerRun(
  services: Services,
  run: Run,
  actor: PersonActor,
  reply: Reply,
): Promise<void> {
  const { text, files, quoted, ts, said } = reply;
  services.clock.passed(msOf(said.ts));
  const author = await authorise(services, run, actor, "steer");
  const tooLong = tooLongReason(services, text);
  if (tooLong) throw new Refusal(MESSAGE.notSent(tooLong));
  const rubric = rubricFor(services.config, reply);
  const bot = (await services.people.identity()).user_id;

  const queue = async (snapshot: Snapshot): Promise<{ change: Change }> => {
    const { run: now } = snapshot;
    const room = await roomForReply(services, snapshot);
    const passed = takeSkippedContext(now, said);
    const message: MessageCommand = {
      ...queuedMessage(author, text, msOf(said.ts)),
      ts,
      threadTs: said.threadTs,
      files,
      rubric,
      about: aboutOf(said.thread),
      contextAfter: passed.contextAfter,
      quoted: unlessEmpty({ ...quoted, otherThreads: passed.otherThreads }),
    };
    const firstSteering = mainSpeakerOf(now) ? {} : { firstSteerer: actor.id };
    const joined = joining({ ...now, ...firstSteering }, said.thread, actor.id, bot);
    const changed = { ...firstSteering, ...joined.run, ...passed.run };
    const queued = { run: changed, put: [message, ...(joined.put ?? [])] };
    return { change: mergeChanges([queued, room, await answerByReply(services, snapshot, message, said)]) };
  };
  await services.transactions.update(run.id, queue, [reply.once]);
}
