import { LRUCache } from "lru-cache";
import { personActor } from "../operations/actor.js";
import { endedReason } from "../operations/change-run.js";
import { startRun, threadClaim } from "../operations/start-run.js";
import { joinThread, steerRun } from "../operations/steer.js";
import { takeOver } from "../operations/take-over.js";
import type { Run } from "../run/run.js";
import { readMessages, type SlackMessage } from "../slack/history.js";
import { decodeSlackText, mentionedUsers } from "../slack/incoming-text.js";
import { handBack, tellPrivately } from "../slack/privately.js";
import type { Pointer } from "../store/directory.js";
import { createKeyedMutex } from "../support/async.js";
import { Refusal } from "../support/errors.js";
import { COMMAND, MESSAGE, RUN } from "../view/refusals.js";
import { DEFAULT_PROMPT, MESSAGE_FAILED } from "../view/replies.js";
import { parseRunArguments } from "./command-line.js";
import { failureKind, type Intake, refusalIn } from "./context.js";

/** Every other subtype is Slack's own bookkeeping. */
const HUMAN_SUBTYPES = [undefined, "thread_broadcast", "file_share"];
const TAKE_OVER = /^take\s*over[.!]?$/i;

interface IncomingMessage extends SlackMessage {
  user: string;
  channel: string;
  bot: string;
  /** Whether it mentions us, or is in a DM. */
  addressed: boolean;
  /** Without the mention, and still in Slack's wire format. */
  words: string;
  /** One message can come as two events, be redelivered and be found again in history. This name is taken once. */
  once: string;
}

/** Takes a message, from an event or from history. Throws if it could not, so that it is offered again. */
export type Listener = (channel: string, message: SlackMessage) => Promise<void>;

export function createListener(intake: Intake): Listener {
  const oneAtATime = createKeyedMutex();
  const warned = new LRUCache<string, true>({ max: 1_000 });

  async function take(incoming: IncomingMessage): Promise<void> {
    const { user, channel, thread_ts: threadTs, once } = incoming;
    const say = (text: string, typed?: string): Promise<void> =>
      tellPrivately(intake.slack, { user, channel, threadTs }, handBack(text, typed)).catch((err) =>
        intake.log.warn({ err }, "could not tell a person"),
      );
    try {
      await route(intake, incoming);
    } catch (error) {
      const refusal = refusalIn(error);
      if (refusal) {
        if (await intake.directory.first(once)) void say(refusal);
        return;
      }
      // Without the store we cannot tell a run's thread from any other, so only the obvious cases are told.
      if ((incoming.addressed || incoming.parent_user_id === incoming.bot) && !warned.has(once))
        void say(MESSAGE_FAILED[failureKind(intake, error)]);
      warned.set(once, true);
      throw error;
    }
  }

  return async (channel, message) => {
    const { user, ts, text, thread_ts: threadTs } = message;
    if (!user || message.bot_id || !HUMAN_SUBTYPES.includes(message.subtype)) return;
    const bot = (await intake.people.identity()).user_id;
    const addressed = channel.startsWith("D") || mentionedUsers(text).includes(bot);
    if (user === bot || (!addressed && !threadTs)) return;
    const words = text.replace(
      new RegExp(`^\\s*<@${bot}(\\|[^>]*)?>[:,]?\\s*|\\s*<@${bot}(\\|[^>]*)?>\\s*$`, "g"),
      "",
    );
    const incoming = { ...message, user, channel, bot, addressed, words, once: `message:${channel}:${ts}` };
    // In turn, so that two quick replies keep their order whatever their lookups take.
    await oneAtATime(`${channel}:${threadTs ?? ts}`, () => take(incoming));
  };
}

async function route(intake: Intake, incoming: IncomingMessage): Promise<void> {
  const pointer = await pointerOf(intake, incoming);
  if ((!pointer && !incoming.addressed) || (await intake.directory.taken(incoming.once))) return;
  const snapshot = pointer && (await intake.store.read(pointer.run));
  const over = snapshot ? endedReason(snapshot.run) : RUN.expired;
  if (pointer && snapshot && !over) return reply(intake, incoming, snapshot.run, pointer.thread);
  if (incoming.addressed)
    return (await start(intake, incoming, pointer)) ? undefined : retry(intake, incoming, pointer);

  // People may go on talking in the thread of a run that is over. Each is told once.
  if (over && (await intake.directory.first(`over:${pointer?.run}:${incoming.user}`)))
    throw new Refusal(MESSAGE.runIsOver(over));
}

/** Someone else started a run in this thread first, so the message is a reply to that one. */
async function retry(
  intake: Intake,
  incoming: IncomingMessage,
  previous: Pointer | undefined,
): Promise<void> {
  if ((await pointerOf(intake, incoming))?.run !== previous?.run) await route(intake, incoming);
}

async function pointerOf(
  { directory, slack }: Intake,
  incoming: IncomingMessage,
): Promise<Pointer | undefined> {
  const { channel, thread_ts: threadTs } = incoming;
  if (!threadTs) return undefined;
  const pointer = await directory.pointer(channel, threadTs);
  // A broadcast or a file share does not say whose message it is under.
  const mayBeOurs = incoming.parent_user_id ? incoming.parent_user_id === incoming.bot : !!incoming.subtype;
  if (pointer || !mayBeOurs) return pointer;
  // A card can be in Slack before its owner has recorded that. The card itself names its run.
  const [parent] = await readMessages(slack, { channel, threadTs, limit: 1 }, {});
  const { run, thread } = parent?.metadata?.event_payload ?? {};
  return run && thread ? { run, thread } : undefined;
}

function start(
  intake: Intake,
  incoming: IncomingMessage,
  previous: Pointer | undefined,
): Promise<Run | undefined> {
  const { user, channel, ts, files, thread_ts: threadTs = ts } = incoming;
  const parsed = parseRunArguments(incoming.words);
  if ("problem" in parsed) throw new Refusal(COMMAND.badFlag(parsed.problem));
  const hasSubject = threadTs !== ts || files.length > 0;
  if (/^help\W*$/i.test(parsed.prompt) || (!parsed.prompt.trim() && !hasSubject))
    throw new Refusal(COMMAND.help);
  const prompt = parsed.prompt.trim() ? parsed.prompt : DEFAULT_PROMPT;
  const once = [incoming.once, threadClaim(channel, threadTs, previous?.run)];
  return startRun(intake, personActor(user), { ...parsed, prompt, channel, ts, threadTs, files, once });
}

async function reply(intake: Intake, incoming: IncomingMessage, run: Run, thread: string): Promise<void> {
  const { user, ts, thread_ts: threadTs = ts, files, addressed, once } = incoming;
  const actor = personActor(user);
  if (!addressed && run.crowded) return;
  if (!addressed && user !== run.requester) return joinThread(intake, run, actor, once);
  const text = decodeSlackText(incoming.words, intake.people.knownName);
  if (addressed && user !== run.requester && TAKE_OVER.test(text))
    return takeOver(intake, run, actor, [once]);
  await steerRun(intake, run, actor, { text, files, ts, threadTs, thread, once });
}
