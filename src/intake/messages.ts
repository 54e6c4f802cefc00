import { LRUCache } from "lru-cache";
import type { Change, Snapshot } from "../run/change.js";
import { note, stamp } from "../run/commands.js";
import { isUnsent, type MessageCommand } from "../run/records.js";
import { MAIN } from "../session/state.js";
import { msOf, readMessages, type SlackMessage, tsOf } from "../slack/history.js";
import { decodeSlackText, mentionedUsers } from "../slack/incoming-text.js";
import { handBack, tellPrivately } from "../slack/privately.js";
import type { Pointer } from "../store/directory.js";
import { createKeyedMutex } from "../support/async.js";
import { PlainError } from "../support/errors.js";
import { HELP } from "../view/overview.js";
import { mention } from "../view/words.js";
import { authorise, haltedReason, tooLongReason } from "./access.js";
import { parseRunArguments } from "./command-line.js";
import { EXPIRED, type Intake } from "./context.js";
import { takeOver } from "./controls.js";
import { startRun, threadClaim } from "./start.js";

/** Every other subtype is Slack's own bookkeeping. */
const HUMAN_SUBTYPES = [undefined, "thread_broadcast", "file_share"];
const TAKE_OVER = /^take\s*over[.!]?$/i;
const NOT_YET =
  "Your message is not recorded yet: Switchboard cannot reach its store. It will be picked up once it can, so there is no need to send it again.";

interface Heard extends SlackMessage {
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

  async function take(heard: Heard): Promise<void> {
    const { user, channel, thread_ts: threadTs, once } = heard;
    const say = (text: string, typed?: string): Promise<void> =>
      tellPrivately(intake.slack, { user, channel, threadTs }, handBack(text, typed)).catch((err) =>
        intake.log.warn({ err }, "could not tell a person"),
      );
    try {
      await route(intake, heard);
    } catch (error) {
      if (error instanceof PlainError) {
        if (await intake.directory.first(once)) void say(error.message);
        return;
      }
      // Without the store we cannot tell a run's thread from any other, so only the obvious cases are told.
      if ((heard.addressed || heard.parent_user_id === heard.bot) && !warned.has(once)) void say(NOT_YET);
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
    const heard = { ...message, user, channel, bot, addressed, words, once: `message:${channel}:${ts}` };
    // In turn, so that two quick replies keep their order whatever their lookups take.
    await oneAtATime(`${channel}:${threadTs ?? ts}`, () => take(heard));
  };
}

async function route(intake: Intake, heard: Heard): Promise<void> {
  const pointer = await pointerOf(intake, heard);
  if ((!pointer && !heard.addressed) || (await intake.directory.taken(heard.once))) return;
  const snapshot = pointer && (await intake.store.read(pointer.run));
  if (pointer && snapshot && !snapshot.run.ended) return reply(intake, heard, snapshot, pointer.thread);
  if (heard.addressed)
    return (await start(intake, heard, pointer)) ? undefined : retry(intake, heard, pointer);

  // People may go on talking in the thread of a run that is over. Each is told once.
  if (await intake.directory.first(`over:${pointer?.run}:${heard.user}`)) {
    throw new PlainError(
      `Your message was not sent. ${snapshot?.run.ended ?? EXPIRED} Mention me to start one in this thread.`,
    );
  }
}

/** Someone else started a run in this thread first, so the message is a reply to that one. */
async function retry(intake: Intake, heard: Heard, previous: Pointer | undefined): Promise<void> {
  if ((await pointerOf(intake, heard))?.run !== previous?.run) await route(intake, heard);
}

async function pointerOf({ directory, slack }: Intake, heard: Heard): Promise<Pointer | undefined> {
  const { channel, thread_ts: threadTs } = heard;
  if (!threadTs) return undefined;
  const pointer = await directory.pointer(channel, threadTs);
  // A broadcast or a file share does not say whose message it is under.
  const mayBeOurs = heard.parent_user_id ? heard.parent_user_id === heard.bot : !!heard.subtype;
  if (pointer || !mayBeOurs) return pointer;
  // A card can be in Slack before its owner has recorded that. The card itself names its run.
  const [parent] = await readMessages(slack, { channel, threadTs, limit: 1 }, {});
  const { run, thread } = parent?.metadata?.event_payload ?? {};
  return run && thread ? { run, thread } : undefined;
}

function start(intake: Intake, heard: Heard, previous: Pointer | undefined): Promise<boolean> {
  const { user, channel, ts, files, thread_ts: threadTs = ts } = heard;
  const parsed = parseRunArguments(heard.words);
  if ("problem" in parsed) throw new PlainError(parsed.problem);
  const hasSubject = threadTs !== ts || files.length > 0;
  if (/^help\W*$/i.test(parsed.prompt) || (!parsed.prompt.trim() && !hasSubject)) throw new PlainError(HELP);
  const prompt = parsed.prompt.trim() ? parsed.prompt : "Look into this.";
  const once = [heard.once, threadClaim(channel, threadTs, previous?.run)];
  return startRun(intake, { ...parsed, prompt, user, channel, ts, threadTs, files, once });
}

/** The thread is told once that plain replies no longer reach the agent. */
function joined({ run }: Snapshot, { user, bot }: Heard): Change {
  if (run.crowded || user === run.requester) return {};
  const text = `Others have joined in, so from now on mention ${mention(bot)} to reach the agent. What is said in between goes along as context.`;
  return { run: { crowded: true }, put: [note("crowded", text)] };
}

async function reply(intake: Intake, heard: Heard, before: Snapshot, thread: string): Promise<void> {
  const { user, ts, thread_ts: threadTs = ts, addressed, once } = heard;
  const { run } = before;
  if (!addressed && run.crowded) return;
  if (!addressed && user !== run.requester) {
    await intake.transactions.update(run.id, (snapshot) => ({ change: joined(snapshot, heard) }), [once]);
    return;
  }
  const text = decodeSlackText(heard.words, intake.people.knownName);
  if (addressed && user !== run.requester && TAKE_OVER.test(text)) return takeOver(intake, run, user, [once]);

  const person = await authorise(intake, run, user, "steer");
  const reason = tooLongReason(intake, text) ?? (await haltedReason(intake));
  if (reason) throw new PlainError(`Your message was not sent. ${reason}`);

  const decide = (snapshot: Snapshot): { change: Change } => {
    const limit = intake.config.limits.held_replies;
    if (snapshot.inbox.filter(isUnsent).length >= limit) {
      throw new PlainError(
        `Your message was not sent: this run already holds ${limit}, which is the limit (\`limits.held_replies\`).`,
      );
    }
    const { heard: heardUpTo, crowded, createdAt } = snapshot.run;
    const message: MessageCommand = {
      ...{ type: "message", ...stamp(), at: msOf(ts), ts, threadTs, text, files: heard.files },
      author: { id: user, name: person.name },
      about: thread === MAIN ? undefined : thread,
      contextAfter: crowded ? (heardUpTo[threadTs] ?? tsOf(createdAt)) : undefined,
    };
    const others = joined(snapshot, heard);
    const changed = { ...others.run, unseen: undefined, heard: { ...heardUpTo, [threadTs]: ts } };
    return { change: { run: changed, put: [message, ...(others.put ?? [])] } };
  };
  await intake.transactions.update(run.id, decide, [once]);
}
