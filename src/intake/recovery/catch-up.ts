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
import { latestFirst, recentThreads, type Suspect, suspectsIn } from "./missed-threads.js";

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

  async function readThread(thread: Suspect, signal: AbortSignal): Promise<void> {
    const { run, channel, ts: threadTs, fromMs } = thread;
    const how = { priority: thread.isUrgent ? PRIORITY.answer : PRIORITY.progress, signal };
    const oldest = tsOf(Math.min(fromMs, ...thread.waiting.map(({ ts = "" }) => msOf(ts) - 1)));
    const messages = await readMessages(slack, { channel, threadTs, oldest }, how).catch((error) => {
      if (!isFinal(error)) throw error;
      return troubleOf(error) === "gone" ? [] : undefined;
    });
    if (!messages) return;
    await offerChanges(thread, messages);
    const bot = (await people.identity()).user_id;
    // A loss takes the record of what was dealt with. Replies go in order, so all before one that was delivered were.
    const lostAt = (await eraStore(adapters).read())?.loss?.toMs ?? 0;
    const dealtWith = messages.findLast((each) => msOf(each.ts) < lostAt && wasDelivered(each, bot));
    for (const message of messages) {
      const isNew = msOf(message.ts) > Math.max(fromMs, msOf(dealtWith?.ts ?? "0"));
      if (message.ts !== threadTs && isNew && !wasDelivered(message, bot))
        await listen(channel, { ...message, thread_ts: threadTs });
    }
    for (const ts of thread.requests) {
      if (msOf(ts) > fromMs && !messages.some((each) => each.ts === ts)) await repost(adapters, run, ts);
    }
    if (thread.once) await directory.first(thread.once);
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
    const read = (thread: Suspect): Promise<unknown> =>
      readThread(thread, signal)
        .catch(skipUnreadable)
        .catch((err) => {
          signal.throwIfAborted();
          log.warn({ err, run: thread.run }, "could not look for missed replies; trying again");
          failed.push(thread);
        });

    const suspects: Suspect[] = [];
    for (const [channel, threads] of await recentThreads(adapters)) {
      const found = latestFirst(await suspectsIn(adapters, channel, threads, signal));
      // Each channel's likeliest does not wait for the other channels.
      if (found[0]?.isUrgent) await read(found.shift() as Suspect);
      suspects.push(...found);
    }
    for (const thread of latestFirst(suspects)) await read(thread);
    for (let round = 1; failed.length > 0; round++) {
      await sleep(backoffMs(round), signal);
      for (const thread of failed.splice(0)) await read(thread);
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
