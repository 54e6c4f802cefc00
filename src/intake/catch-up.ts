import { PRIORITY } from "../run/delivery.js";
import { isFinal } from "../slack/errors.js";
import { msOf, readMessages, tsOf } from "../slack/history.js";
import { DAY_MS } from "../store/keys.js";
import { backoffMs, sleep } from "../support/async.js";
import type { Intake } from "./context.js";
import type { Listener } from "./messages.js";

/**
 * Slack keeps no events for an app that is away, so replies typed meanwhile are read from the threads of
 * recent runs. The returned function asks for that; asking during a pass adds one more.
 */
export function createCatchUp(intake: Intake, listen: Listener, signal: AbortSignal): () => void {
  const { directory, store, slack, log } = intake;
  let wanted = false;
  let running = false;

  async function readRun(runId: string, sinceMs: number): Promise<void> {
    const run = (await store.read(runId))?.run;
    if (!run || run.ended) return;
    const fromMs = Math.max(sinceMs, run.createdAt);
    for (const { channel, ts: threadTs } of await directory.threadsOf(runId)) {
      const how = { priority: PRIORITY.progress, signal };
      const messages = await readMessages(slack, { channel, threadTs, oldest: tsOf(fromMs) }, how).catch(
        (error) => (isFinal(error) ? [] : Promise.reject(error)),
      );
      for (const message of messages) {
        if (message.ts !== threadTs && msOf(message.ts) > fromMs)
          await listen(channel, { ...message, thread_ts: threadTs });
      }
    }
  }

  async function passes(): Promise<void> {
    for (let failures = 0; wanted && !signal.aborted; ) {
      wanted = false;
      try {
        const sinceMs = Date.now() - DAY_MS;
        for (const runId of await directory.recent(sinceMs)) await readRun(runId, sinceMs);
      } catch (err) {
        if (!signal.aborted) log.warn({ err }, "could not look for missed replies; trying again");
        wanted = true;
        await sleep(backoffMs(++failures), signal).catch(() => {});
      }
    }
    running = false;
  }

  return () => {
    wanted = true;
    if (running) return;
    running = true;
    void passes();
  };
}
