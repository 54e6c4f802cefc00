import { DelayedError, type Job } from "bullmq";
import { redisNow } from "../../store/clock.js";
import { dueAtOf, type RunJob } from "../../store/queues.js";
import type { WorkerServices } from "./context.js";

/**
 * Wakes the run whose timer this is. BullMQ goes by the clock of whichever worker looks, and a run that is woken
 * before its time stays at rest with no timer left. So an early one is set again.
 */
export async function fireTimer(
  { store, queues }: Pick<WorkerServices, "store" | "queues">,
  job: Job<RunJob>,
  token?: string,
): Promise<void> {
  const earlyMs = dueAtOf(job.id ?? "") - (await redisNow(store.redis));
  if (earlyMs > 0) {
    await job.moveToDelayed(Date.now() + earlyMs, token);
    throw new DelayedError();
  }
  await queues.wake(job.data.run);
}
