import { endedReason } from "../operations/change-run.js";
import { repost } from "../operations/repost.js";
import { PRIORITY } from "../run/delivery.js";
import { keyOf } from "../session/state.js";
import { isFinal, troubleOf } from "../slack/errors.js";
import { msOf, readMessages, tsOf } from "../slack/history.js";
import { DAY_MS } from "../store/keys.js";
import { skipUnreadable } from "../store/parse.js";
import { backoffMs, sleep } from "../support/async.js";
import type { Intake } from "./context.js";
import type { Listener } from "./messages.js";

/**
 * Slack keeps no events for an app that is away, so the threads of recent runs are read for replies typed and
 * requests deleted meanwhile. The returned function asks for that; asking during a pass adds one more.
 */
export function createCatchUp(intake: Intake, listen: Listener, signal: AbortSignal): () => void {
  const { directory, store, slack, log } = intake;
  let wanted = false;
  let running = false;

  async function readRun(runId: string, sinceMs: number): Promise<void> {
    const { run, calls } = (await store.read(runId)) ?? {};
    if (!run || endedReason(run)) return;
    const fromMs = Math.max(sinceMs, run.createdAt);
    const isNeeded = (key: string): boolean =>
      !!calls?.has(key) || key === keyOf.budget(run.summary.budgetCents);
    const requests = (await directory.ledgerOf(runId)).filter(({ keys }) => keys.some(isNeeded));

    for (const { channel, ts: threadTs } of await directory.threadsOf(runId)) {
      const how = { priority: PRIORITY.progress, signal };
      const messages = await readMessages(slack, { channel, threadTs, oldest: tsOf(fromMs) }, how).catch(
        (error) => {
          if (!isFinal(error)) throw error;
          return troubleOf(error) === "gone" ? [] : undefined;
        },
      );
      if (!messages) continue;
      for (const message of messages) {
        if (message.ts !== threadTs && msOf(message.ts) > fromMs)
          await listen(channel, { ...message, thread_ts: threadTs });
      }
      for (const { ts = "0", threadTs: under } of requests) {
        const isMissing = under === threadTs && msOf(ts) > fromMs && !messages.some((each) => each.ts === ts);
        if (isMissing) await repost(intake, runId, ts);
      }
    }
  }

  async function passes(): Promise<void> {
    for (let failures = 0; wanted && !signal.aborted; ) {
      wanted = false;
      try {
        const sinceMs = Date.now() - DAY_MS;
        for (const runId of await directory.recent(sinceMs))
          await readRun(runId, sinceMs).catch(skipUnreadable);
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
