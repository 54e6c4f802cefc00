import { Queue } from "bullmq";
import type { Redis } from "ioredis";
import type { SharedClock } from "../run/time.js";
import { key, PREFIX, RUN_LIFETIME_MS } from "./keys.js";

export const QUEUE = { runs: "runs", timers: "timers" } as const;
/** BullMQ's own check of the server prints plain text into a JSON log. `redisWarnings` covers the same. */
export const QUEUE_OPTIONS = { prefix: `${PREFIX}:queue`, skipVersionCheck: true };
/** A process that has not queued its job by now has died. */
const UNWOKEN_MS = 2_000;
/** The keys that BullMQ keeps after its last job has gone. */
export const STANDING_KEYS = ["meta", "id", "events", "marker"];

const PROLONG = `for _, name in ipairs(KEYS) do redis.call("PEXPIRE", name, ${RUN_LIFETIME_MS}) end`;

export interface RunJob {
  run: string;
}

export interface Queues {
  /** Sees that the run has an owner. `revision` is what was changed. */
  enqueue(runId: string, revision?: number): Promise<void>;
  /** The same, and tells its owner that there is news. */
  wake(runId: string, revision?: number): Promise<void>;
  /** Replaces the timer that the run last came to rest with. Without a time, it is left with none. */
  setTimer(runId: string, atMs: number | undefined): Promise<void>;
  /** Wakes the runs whose change was recorded by a process that died before it could. */
  wakeForgotten(): Promise<void>;
  close(): Promise<void>;
}

function timerId(run: string, dueAt: number): string {
  return `${run}-${Math.ceil(dueAt)}`;
}

export function dueAtOf(timer: string): number {
  return Number(timer.split("-").at(-1));
}

export async function openQueues(redis: Redis, sharedNow: SharedClock = Date.now): Promise<Queues> {
  const options = {
    connection: redis,
    ...QUEUE_OPTIONS,
    defaultJobOptions: { removeOnComplete: true, removeOnFail: true },
    streams: { events: { maxLen: 100 } },
  };
  const runs = new Queue<RunJob>(QUEUE.runs, options);
  const timers = new Queue<RunJob>(QUEUE.timers, options);
  const all = [runs, timers];
  // The connection reports its own errors, and an unheard one here would end the process.
  for (const queue of all) queue.on("error", () => {});

  async function prolong(): Promise<void> {
    const keys = all.flatMap((queue) => STANDING_KEYS.map((name) => queue.toKey(name)));
    await redis.eval(PROLONG, keys.length, ...keys);
  }

  async function enqueue(run: string, revision?: number): Promise<void> {
    // No `jobId`: with one, an add during the active job would be dropped.
    await runs.add("own", { run }, { deduplication: { id: run, keepLastIfActive: true } });
    await Promise.all([redis.zrem(key.unwoken, `${run}:${revision}`), prolong()]);
  }

  async function wake(run: string, revision?: number): Promise<void> {
    await redis.publish(key.wakes, run);
    await enqueue(run, revision);
  }

  await Promise.all(all.map((queue) => queue.waitUntilReady()));
  return {
    enqueue,
    wake,
    async setTimer(run, atMs) {
      const previous = await redis.hget(key.run(run, "run"), "lookAt");
      if (previous) await timers.remove(timerId(run, Number(previous)));
      if (atMs === undefined) return;
      const delay = Math.max(0, Math.ceil(atMs - sharedNow()));
      await timers.add("look", { run }, { delay, attempts: 100, backoff: 1_000, jobId: timerId(run, atMs) });
      await prolong();
    },
    async wakeForgotten() {
      for (const member of await redis.zrangebyscore(key.unwoken, 0, sharedNow() - UNWOKEN_MS)) {
        const [run = "", revision] = member.split(":");
        await wake(run, Number(revision));
      }
      await prolong();
    },
    async close() {
      if (redis.status === "ready") await prolong();
      await Promise.all(all.map((queue) => queue.close()));
    },
  };
}
