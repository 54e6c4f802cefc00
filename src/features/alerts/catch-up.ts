import type { Intake } from "../../intake/context.js";
import { createListener } from "../../intake/messages/messages.js";
import type { InForce } from "../../operations/services.js";
import { PRIORITY } from "../../run/delivery.js";
import { hasEnded } from "../../run/run.js";
import { isFinal } from "../../slack/errors.js";
import { msOf, type Range, readMessages, type SlackMessage, tsOf } from "../../slack/history.js";
import { mentionedUsers } from "../../slack/reading/incoming-text.js";
import { listeningStore } from "../../store/listening.js";
import { skipUnreadable } from "../../store/parse.js";
import { createKeyedMutex, retry, sleep } from "../../support/async.js";
import type { AlertListener } from "./listener.js";
import { MAX_AGE_MS } from "./model/alert.js";
import { alertTriggers, triggersIn } from "./model/triggers.js";
import { takeMissedReactions } from "./reactions.js";
import { bearsReactionOf } from "./read-post.js";
import { alertRunIn, standingOf } from "./runs.js";
import { alertStore, type Scan } from "./store.js";

/** How many channels are read at once. More would only wait for the rate limit, each with its lock held. */
const LANES = 4;

/**
 * Slack keeps no events for an app that is away, so each channel with a trigger is read, for alerts, reactions and
 * mentions. The returned function asks for that, in one channel or in all. Asking during a scan adds one more.
 */
export function createAlertCatchUp(
  inForce: InForce<Intake>,
  listen: AlertListener,
  signal: AbortSignal,
): (channel?: string) => void {
  const { slack, people, clock, sharedNow, timing, log } = inForce();
  const listenToPerson = createListener(inForce);
  const inLane = createKeyedMutex();
  const perChannel = createKeyedMutex();
  /** The scans that have been asked for and have not begun. */
  const queued = new Map<string, Scan>();
  let attempts = 0;

  function read(range: Range): Promise<SlackMessage[]> {
    // Below the search for missed replies, since one of those may be a "stop".
    return readMessages(slack, range, { priority: PRIORITY.result, signal }).catch((err) => {
      if (!isFinal(err)) throw err;
      if (!range.threadTs)
        log.warn({ err, ...range }, "cannot read a channel that has a trigger; run `switchboard doctor`");
      return [];
    });
  }

  /** A resolution may be an edit of, or a reply to, an alert from before the range. It matters while a request waits. */
  async function waitingThreads(channel: string): Promise<string[]> {
    const intake = inForce();
    const threads: string[] = [];
    for (const { name } of alertTriggers(intake.config, channel)) {
      for (const alert of (await alertStore(intake).ofTrigger(channel, name).read()).alerts) {
        const threadTs = alert.stage.kind === "firing" && alert.threads.at(-1);
        if (threadTs && standingOf(await alertRunIn(intake, channel, threadTs)) === "waiting")
          threads.push(threadTs);
      }
    }
    return threads;
  }

  /** Oldest first. Slack's own order depends on the range and the page. */
  async function readSince(channel: string, sinceMs: number): Promise<SlackMessage[]> {
    const oldest = tsOf(sinceMs);
    const us = await people.identity();
    const messages = await read({ channel, oldest });
    const isOther = (id: string): boolean => id !== us.user_id && id !== us.bot_id;
    const withReplies = messages.filter(({ reply_users: users }) => users?.some(isOther)).map(({ ts }) => ts);
    const older = (await waitingThreads(channel)).filter((ts) => msOf(ts) <= sinceMs);
    for (const threadTs of [...withReplies, ...older])
      messages.push(...(await read({ channel, threadTs, oldest })));
    const timeOf = ({ ts, edited }: SlackMessage): number => Number(edited?.ts ?? ts);
    const byTs = new Map(messages.map((each) => [each.ts, each]));
    return [...byTs.values()].sort((a, b) => timeOf(a) - timeOf(b));
  }

  async function scan(channel: string, sinceMs: number): Promise<void> {
    const hourAgo = clock.now() - MAX_AGE_MS.turn;
    const messages = await readSince(channel, sinceMs);
    const recent = messages.filter(({ ts }) => msOf(ts) > hourAgo);
    const fromPeople = new Set(await missedMentions(inForce(), channel, recent));
    // One message that keeps failing must not hold up those after it.
    const failures: unknown[] = [];
    for (const message of messages) {
      signal.throwIfAborted();
      const taking = fromPeople.has(message)
        ? listenToPerson(channel, message)
        : listen({ channel, message, isFromHistory: true });
      await taking.catch((error) => failures.push(error));
    }
    // Last, since history has no time for a reaction, and earlier talk must not pass for replies to its run.
    await takeMissedReactions(inForce(), channel, recent);
    if (failures.length > 0) throw failures[0];
  }

  /** A scan that any process began after the asking has seen all that this one would. */
  function scanUnlessCovered(channel: string, asked: Scan): Promise<void> {
    signal.throwIfAborted();
    return alertStore(inForce()).withLastScan(channel, async (last) => {
      if (last && last.at > asked.at && last.sinceMs <= asked.sinceMs) return undefined;
      // A little further back than asked, so that it also serves a process that asked just before.
      const made = { at: sharedNow(), sinceMs: asked.sinceMs - timing.settleMs };
      await scan(channel, made.sinceMs);
      return made;
    });
  }

  /** It gives up only at a shutdown. */
  async function scanQueued(channel: string): Promise<void> {
    const asked = queued.get(channel);
    if (!asked) return;
    queued.delete(channel);
    await retry(() => inLane(String(attempts++ % LANES), () => scanUnlessCovered(channel, asked)), {
      signal,
      onRetry: (err) => log.warn({ err, channel }, "could not look for missed alerts; trying again"),
    });
    // A storm of resolutions that match nothing must not use up the reads that recovery needs.
    if (queued.has(channel)) await sleep(timing.settleMs, signal);
  }

  async function ask(channels: string[]): Promise<void> {
    const at = sharedNow();
    const [hourAgo, dayAgo] = [clock.now() - MAX_AGE_MS.turn, clock.now() - MAX_AGE_MS.news];
    const listenedUntil = await retry(() => listeningStore(inForce()).listenedUntil(), { signal });
    // What is older than an hour starts nothing, but may resolve an alert.
    const sinceMs = Math.max(dayAgo, Math.min(hourAgo, listenedUntil ?? hourAgo));
    // Missed replies get the rate limit's burst, and processes that start together then share one scan.
    if (channels.length > LANES) await sleep(timing.settleMs, signal);
    for (const channel of channels) {
      const earlier = queued.get(channel);
      queued.set(channel, {
        at: Math.max(at, earlier?.at ?? at),
        sinceMs: Math.min(sinceMs, earlier?.sinceMs ?? sinceMs),
      });
      if (!earlier) perChannel(channel, () => scanQueued(channel)).catch(() => {});
    }
  }

  return (only) => {
    const { config } = inForce();
    const channels = only ? [only] : Object.keys(config.channels);
    // It fails only at a shutdown.
    ask(channels.filter((channel) => triggersIn(config, channel).length > 0)).catch(() => {});
  };
}

/**
 * The mentions, and the replies to whatever runs those may start. The thread of an open run is left to the engine's
 * own catch-up, so that its replies keep their order.
 */
async function missedMentions(
  intake: Intake,
  channel: string,
  messages: SlackMessage[],
): Promise<SlackMessage[]> {
  const bot = (await intake.people.identity()).user_id;
  const missed: SlackMessage[] = [];
  for (const message of messages.filter((each) => !each.bot_id && !bearsReactionOf(bot, each))) {
    const pointer = await intake.directory.pointer(channel, message.thread_ts ?? message.ts);
    const isMention = mentionedUsers(message.text).includes(bot);
    const snapshot = pointer && isMention && (await intake.store.read(pointer.run).catch(skipUnreadable));
    if (!pointer || (snapshot && hasEnded(snapshot.run))) missed.push(message);
  }
  return missed;
}
