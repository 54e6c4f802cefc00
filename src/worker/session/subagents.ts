import { isRefusal } from "../../agents/errors.js";
import { retrieveThread } from "../../agents/sessions.js";
import { PRIORITY } from "../../run/delivery.js";
import { hasEnded, requireSession, withSubagent } from "../../run/run.js";
import { dropPreviews } from "../../session/fold.js";
import { isThreadShown } from "../../session/history-cut.js";
import { isBusy, threadStatus } from "../../session/progress.js";
import { drain, keyOf } from "../../session/state.js";
import type { Loop, Owner } from "../runtime/context.js";
import { earliest } from "../runtime/loops.js";
import type { SessionReader } from "./reader.js";

interface Watch {
  stopStreaming?: () => void;
  /** The status that it came to rest with, when to read it for the last time, and whether that is done. */
  rest?: { status: string; readAt: number; read?: boolean };
}

/**
 * Streams each subagent while it works, and reads it until Slack has all of it. After that, never again. Reads are
 * tasks of their own, so that a slow one does not keep the next subagent from being streamed.
 */
export function subagentsLoop(owner: Owner, reader: SessionReader): Loop {
  const { agents, cache, loops, state, reconciler, timing, signal } = owner;
  const watches = new Map<string, Watch>();

  async function costOf(thread: string): Promise<number | undefined> {
    const how = { priority: PRIORITY.progress, signal };
    const found = await retrieveThread(agents, requireSession(cache.snapshot.run), thread, how).catch(
      (error) => {
        if (!isRefusal(error)) throw error;
      },
    );
    return found?.costCents;
  }

  function readForTheLastTime(thread: string, watch: Watch, rest: NonNullable<Watch["rest"]>): void {
    rest.readAt = Infinity;
    loops.spawn(async () => {
      const [costCents] = await Promise.all([costOf(thread), reader.list(thread, PRIORITY.result)]);
      if (watch.rest !== rest) return;
      watch.stopStreaming?.();
      watch.stopStreaming = undefined;
      dropPreviews(state, thread);
      if (costCents !== undefined)
        await cache.change(({ run }) => ({ run: withSubagent(run, thread, { costCents }) }));
      state.changed.entries.add(keyOf.subagent(thread));
      rest.read = true;
    });
  }

  async function look(thread: string, watch: Watch): Promise<void> {
    const { run } = cache.snapshot;
    const status = threadStatus(state, thread);
    const statusId = status?.id ?? "none";
    const { costCents, deliveredTo } = run.subagents[thread] ?? {};
    // A thread's cost is as of its last idle, so it does not hold once the thread has moved on.
    if (costCents !== undefined && deliveredTo !== statusId && watch.rest?.status !== statusId)
      await cache.change((now) => ({ run: withSubagent(now.run, thread, { costCents: undefined }) }));
    if (isBusy(status) && !hasEnded(run)) {
      watch.rest = undefined;
      watch.stopStreaming ??= reader.stream(thread);
    } else if (deliveredTo === statusId) {
      watches.delete(thread);
    } else if (watch.rest?.status !== statusId) {
      watch.rest = { status: statusId, readAt: owner.sharedNow() + timing.settleMs };
      if (!watch.stopStreaming) loops.spawn(() => reader.list(thread, PRIORITY.result));
    } else if (owner.sharedNow() >= watch.rest.readAt) {
      readForTheLastTime(thread, watch, watch.rest);
    } else if (watch.rest.read && state.changed.entries.size === 0 && reconciler.isIdle() && !run.unseen) {
      await cache.change((now) => ({ run: withSubagent(now.run, thread, { deliveredTo: statusId }) }));
    }
  }

  return async () => {
    if (!reader.ready) return undefined;
    for (const thread of drain(state.changed.threads)) {
      if (!isThreadShown(state, thread, cache.snapshot.run.adoption?.cut)) continue;
      if (state.entries.has(keyOf.subagent(thread)) && !watches.has(thread)) watches.set(thread, {});
    }
    for (const [thread, watch] of watches) await look(thread, watch);
    return earliest([...watches.values()].map(({ rest }) => rest?.readAt));
  };
}
