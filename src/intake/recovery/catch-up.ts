import { repost } from "../../operations/change-run.js";
import type { Adapters } from "../../operations/services.js";
import { userOf } from "../../run/author.js";
import { PRIORITY } from "../../run/delivery.js";
import { isFinal, troubleOf } from "../../slack/errors.js";
import { msOf, readMessages, type SlackMessage, tsOf, wasDelivered } from "../../slack/history.js";
import { eraStore } from "../../store/era.js";
import { listeningStore } from "../../store/listening.js";
import { skipUnreadable } from "../../store/parse.js";
import { backoffMs, retry, sleep } from "../../support/async.js";
import type { Listener } from "../messages/messages.js";
import { inBatches, recentThreads, type Suspect, suspectsIn } from "./missed-threads.js";

type Missed = SlackMessage & { channel: string };

/**
 * Slack keeps no events for an app that is away, so the threads of recent runs are searched for replies typed or
 * changed, and requests deleted, meanwhile. The returned function asks for that. Asking during a pass begins it anew.
 */
export function createCatchUp(
  adapters: Adapters,
  listen: Listener,
  isConnected: () => boolean,
  closing: AbortSignal,
): () => void {
  const { clock, directory, people, slack, timing, log } = adapters;
  let current: AbortController | undefined;
  closing.addEventListener("abort", () => current?.abort());

  /** Undefined if Slack will not show it. */
  function readThread(thread: Suspect, signal: AbortSignal): Promise<SlackMessage[] | undefined> {
    const { channel, ts: threadTs, fromMs } = thread;
    const how = { priority: thread.isUrgent ? PRIORITY.answer : PRIORITY.progress, signal };
    const oldest = tsOf(Math.min(fromMs, ...thread.waiting.map(({ ts = "" }) => msOf(ts) - 1)));
    return readMessages(slack, { channel, threadTs, oldest }, how).catch((error) => {
      if (!isFinal(error)) throw error;
      return troubleOf(error) === "gone" ? [] : undefined;
    });
  }

  async function newReplies({ channel, ts, fromMs }: Suspect, messages: SlackMessage[]): Promise<Missed[]> {
    const bot = (await people.identity()).user_id;
    // A loss takes the record of what was dealt with. Replies go in order, so all before one that was delivered were.
    const lostAt = (await eraStore(adapters).read())?.loss?.toMs ?? 0;
    const dealtWith = messages.findLast((each) => msOf(each.ts) < lostAt && wasDelivered(each, bot));
    const afterMs = Math.max(fromMs, msOf(dealtWith?.ts ?? "0"));
    return messages
      .filter((each) => each.ts !== ts && msOf(each.ts) > afterMs && !wasDelivered(each, bot))
      .map((each) => ({ ...each, channel, thread_ts: ts }));
  }

  async function catchUpOn(batch: Suspect[], signal: AbortSignal): Promise<void> {
    const read = new Map<Suspect, SlackMessage[]>();
    const missed: Missed[] = [];
    for (const thread of batch) {
      const messages = await readThread(thread, signal);
      if (!messages) continue;
      read.set(thread, messages);
      await offerChanges(thread, messages);
      missed.push(...(await newReplies(thread, messages)));
    }
    for (const reply of missed.sort((a, b) => msOf(a.ts) - msOf(b.ts))) await listen(reply.channel, reply);
    for (const [{ run, requests, fromMs, once }, messages] of read) {
      for (const ts of requests) {
        if (msOf(ts) > fromMs && !messages.some((each) => each.ts === ts)) await repost(adapters, run, ts);
      }
      if (once) await directory.first(once);
    }
  }

  async function offerChanges(
    { channel, ts: thread_ts, waiting }: Suspect,
    messages: SlackMessage[],
  ): Promise<void> {
    for (const { ts = "", author } of waiting) {
      const found = messages.find((each) => each.ts === ts);
      const gone = { ts, thread_ts, user: userOf(author), text: "", files: [], isDeleted: true };
      if (!found) await listen(channel, { ...gone, editedTs: tsOf(clock.now()) });
      else if (found.edited) await listen(channel, { ...found, thread_ts, editedTs: found.edited.ts });
    }
  }

  /** A thread that cannot be read holds up no other. */
  async function pass(signal: AbortSignal): Promise<void> {
    const failed: Suspect[] = [];
    const read = (batch: Suspect[]): Promise<unknown> =>
      catchUpOn(batch, signal)
        .catch(skipUnreadable)
        .catch((err) => {
          signal.throwIfAborted();
          log.warn({ err, run: batch[0]?.run }, "could not look for missed replies; trying again");
          failed.push(...batch);
        });

    const suspects: Suspect[] = [];
    for (const [channel, threads] of await recentThreads(adapters)) {
      const found = inBatches(await suspectsIn(adapters, channel, threads, signal));
      // Each channel's likeliest does not wait for the other channels.
      if (found[0]?.[0]?.isUrgent) await read(found.shift() ?? []);
      suspects.push(...found.flat());
    }
    for (const batch of inBatches(suspects)) await read(batch);
    for (let round = 1; failed.length > 0; round++) {
      await sleep(backoffMs(round), signal);
      for (const thread of failed.splice(0)) await read([thread]);
    }
  }

  /** Only once nothing is missing, or a second restart would forget how long the first one took. */
  async function keepNoting(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      if (isConnected())
        await listeningStore(adapters)
          .noteListening(clock.now())
          .catch((err) => log.debug({ err }, "could not note that Slack is heard"));
      await sleep(timing.minuteMs, signal);
    }
  }

  return () => {
    if (closing.aborted) return;
    current?.abort();
    current = new AbortController();
    const { signal } = current;
    const onRetry = (err: unknown): void =>
      log.warn({ err }, "could not look for missed replies; trying again");
    // Each fails only by being aborted.
    retry(() => pass(signal), { signal, onRetry })
      .then(() => keepNoting(signal))
      .catch(() => {});
  };
}
