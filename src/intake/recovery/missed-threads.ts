import type { Adapters } from "../../operations/services.js";
import { PRIORITY } from "../../run/delivery.js";
import { editableReplies } from "../../run/messages/edits.js";
import type { MessageCommand } from "../../run/messages/message.js";
import { hasEnded, type Run } from "../../run/run.js";
import { keyOf } from "../../session/state.js";
import { CLOCK_SKEW_MS, msOf } from "../../slack/history.js";
import { surveyThreads, type ThreadHead } from "../../slack/reading/thread-survey.js";
import { DAY_MS, onceName } from "../../store/keys.js";
import { listeningStore } from "../../store/listening.js";
import { skipUnreadable } from "../../store/parse.js";

export interface RunThread {
  run: string;
  channel: string;
  ts: string;
  /** Whether its agent is at work, so that a missed "stop" cannot wait. */
  isWorking: boolean;
  /** What is older is not looked for. */
  fromMs: number;
  /** The ts of each of our posts there, and of those that ask for a decision. */
  posts: string[];
  requests: string[];
  /** The replies there that still wait, and may have been edited or deleted. */
  waiting: MessageCommand[];
}

export interface Suspect extends RunThread {
  /** Whether its last reply is one that we know nothing of, or may be a "stop". */
  isUrgent: boolean;
  lastReplyAt: number;
  /** A name for the thread as it stands, taken once it has been read. */
  once?: string;
}

/**
 * The threads of live runs, and of open ones that were active in the day before listening ended, by channel.
 * Channels in which an agent is at work come first.
 */
export async function recentThreads(adapters: Adapters): Promise<Map<string, RunThread[]>> {
  const { clock, directory } = adapters;
  const listenedUntil = (await listeningStore(adapters).listenedUntil()) ?? clock.now();
  const runs = await Promise.all([directory.recent(listenedUntil - DAY_MS), directory.live()]);
  const byChannel = new Map<string, RunThread[]>();
  for (const runId of new Set(runs.flat())) {
    for (const thread of (await threadsOf(adapters, runId, listenedUntil).catch(skipUnreadable)) ?? []) {
      const threads = byChannel.get(thread.channel) ?? [];
      threads.push(thread);
      byChannel.set(thread.channel, threads);
    }
  }
  const rank = (threads: RunThread[]): number => Number(threads.some(({ isWorking }) => isWorking));
  return new Map([...byChannel].sort(([, a], [, b]) => rank(b) - rank(a)));
}

async function threadsOf(
  { clock, store, directory }: Adapters,
  runId: string,
  listenedUntil: number,
): Promise<RunThread[]> {
  const snapshot = await store.read(runId);
  if (!snapshot || hasEnded(snapshot.run)) return [];
  const { run, calls } = snapshot;
  const [ledger, threads] = await Promise.all([directory.ledgerOf(runId), directory.threadsOf(runId)]);
  const isNeeded = (key: string): boolean => calls.has(key) || key === keyOf.budget(run.summary.budgetCents);
  return threads.map(({ channel, ts }) => {
    const posts = ledger.filter(({ threadTs }) => threadTs === ts);
    return {
      run: runId,
      channel,
      ts,
      isWorking: run.summary.status === "working",
      fromMs: Math.max(run.createdAt, Math.min(clock.now() - DAY_MS, knownUntil(run, ts, listenedUntil))),
      waiting: editableReplies(snapshot).filter(({ threadTs }) => threadTs === ts),
      posts: posts.flatMap((post) => post.ts ?? []),
      requests: posts.flatMap((post) => (post.ts && post.keys.some(isNeeded) ? post.ts : [])),
    };
  });
}

/** The last day is always read. Of older messages we no longer know which we took, so only what came later is. */
function knownUntil({ heard, stoppedAt = 0 }: Run, threadTs: string, listenedUntil: number): number {
  return Math.max(listenedUntil - CLOCK_SKEW_MS, msOf(heard[threadTs] ?? threadTs), stoppedAt);
}

/** Of one channel's threads, those that have to be read. */
export async function suspectsIn(
  adapters: Adapters,
  channel: string,
  threads: RunThread[],
  signal: AbortSignal,
): Promise<Suspect[]> {
  const roots = threads.map(({ ts }) => ts);
  const how = { priority: PRIORITY.answer, signal };
  const heads = await surveyThreads(adapters.slack, channel, roots, how).catch((err) => {
    signal.throwIfAborted();
    adapters.log.info({ err, channel }, "could not read a channel's history; reading each of its threads");
    return undefined;
  });
  const suspects = await Promise.all(threads.map((each) => asSuspect(adapters, each, heads?.get(each.ts))));
  return suspects.flatMap((each) => each ?? []);
}

async function asSuspect(
  { directory, people }: Adapters,
  thread: RunThread,
  head: ThreadHead | undefined,
): Promise<Suspect | undefined> {
  // An edit leaves no trace on a thread's first message.
  if (thread.waiting.length > 0) return { ...thread, isUrgent: true, lastReplyAt: Number.MAX_SAFE_INTEGER };
  if (!head) return { ...thread, isUrgent: thread.isWorking, lastReplyAt: Number.MAX_SAFE_INTEGER };
  const { user_id: bot, bot_id: botId } = await people.identity();
  const { reply_count: count, reply_users: users, latest_reply: latest } = head;
  const isOnlyUs = count === 0 || (users?.length === 1 && [bot, botId].includes(users[0] ?? ""));
  if (isOnlyUs && thread.requests.length === 0) return undefined;

  const once = `thread-read:${thread.channel}:${thread.ts}:${latest}:${count}`;
  if (await directory.taken(once)) return undefined;
  const isKnown =
    isOnlyUs ||
    thread.posts.includes(latest ?? "") ||
    (await directory.taken(onceName.message(thread.channel, latest ?? "")));
  return { ...thread, once, isUrgent: !isKnown, lastReplyAt: isOnlyUs ? 0 : Number(latest ?? 0) };
}

/** The likeliest first. A run's threads that show news go together, so that its replies can keep their order. */
export function inBatches(suspects: Suspect[]): Suspect[][] {
  const sorted = suspects.toSorted(
    (a, b) => Number(b.isUrgent) - Number(a.isUrgent) || b.lastReplyAt - a.lastReplyAt,
  );
  const batches = new Map<string | Suspect, Suspect[]>();
  for (const each of sorted) {
    const key = each.isUrgent && each.once ? each.run : each;
    batches.set(key, [...(batches.get(key) ?? []), each]);
  }
  return [...batches.values()];
}
