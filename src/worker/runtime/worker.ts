import { type Job, WaitingError } from "bullmq";
import type { Adapters, InForce } from "../../operations/services.js";
import { isBadToken, tokenError } from "../../slack/errors.js";
import type { Renderer } from "../../slack/render/renderer.js";
import { consume, subscribe } from "../../store/consuming.js";
import { key } from "../../store/keys.js";
import { createLeases, FencedError } from "../../store/lease.js";
import { UnreadableRunError } from "../../store/parse.js";
import { QUEUE, type RunJob } from "../../store/queues.js";
import { onEraChange } from "../../store/witness.js";
import { repeat, sleep, within } from "../../support/async.js";
import { startJobs } from "../jobs.js";
import type { WorkerParts } from "../parts.js";
import { type Ownership, ownRun } from "./owner.js";
import { fireTimer } from "./timers.js";
import { stopUnreadable } from "./unreadable.js";
import { wakeRunsBehind } from "./wake-behind.js";

const FORGOTTEN_WAKES_MS = 2_000;
const TOKEN_CHECK_MS = 5_000;
const AFTER_FAILURE_MS = 1_000;
/** Work is limited where it is admitted. A job that waited here could hold a Stop or a Deny. */
const CONCURRENCY = Number.MAX_SAFE_INTEGER;

export interface RunningWorker {
  /** Brings runs and daemons in line with a config that has changed. No run changes hands for it. */
  reconfigure(): void;
  /** Hands every run back to the queue. */
  close(): Promise<void>;
}

/** Gives each live run one owner, as a BullMQ job that lasts until the run is at rest. */
export async function startWorker(
  inForce: InForce,
  parts: WorkerParts[],
  renderer: Renderer,
): Promise<RunningWorker> {
  const adapters: Adapters = inForce();
  const { db, store, queues, log, slack } = adapters;
  const worker = {
    inForce,
    renderer,
    loops: parts.flatMap(({ loops = {} }) => Object.entries(loops)),
    tools: Object.assign({}, ...parts.map(({ tools }) => tools)),
  };
  // With Slack merely out of reach it must still start, to carry out stops.
  await within(TOKEN_CHECK_MS, adapters.people.identity()).catch((error) => {
    if (isBadToken(error)) throw tokenError("SLACK_BOT_TOKEN", error);
  });
  const takeLease = createLeases(store);
  const owned = new Map<string, Ownership & { job?: string }>();
  const closing = new AbortController();

  async function own(job: Job<RunJob>): Promise<boolean> {
    const { run } = job.data;
    // A worker can be handed its own stalled job, and BullMQ does not tell the first processor.
    owned.get(run)?.stop.abort();
    const ownership = { stop: new AbortController(), job: job.id };
    owned.set(run, ownership);
    slack.metrics.ownedRuns.set(owned.size);
    try {
      const lease = await takeLease(run);
      if (!lease) return true;
      return await ownRun(worker, run, lease, ownership).catch(async (error) => {
        if (!(error instanceof UnreadableRunError)) throw error;
        await stopUnreadable(adapters, lease, error, closing.signal);
        return true;
      });
    } catch (err) {
      // It can be stopped or fenced off while it reads its run back from Slack.
      if (ownership.stop.signal.aborted || err instanceof FencedError) return false;
      log.error({ err, run }, "owner failed");
      ownership.stop.abort();
      await sleep(AFTER_FAILURE_MS);
      return false;
    } finally {
      if (owned.get(run) === ownership) owned.delete(run);
      slack.metrics.ownedRuns.set(owned.size);
    }
  }

  async function process(job: Job<RunJob>, token?: string): Promise<void> {
    // A closing worker's pending fetch can take back a job that it has just given up.
    if (!closing.signal.aborted && (await own(job))) return;
    // This fails if the lock is lost, in which case the job is already someone else's.
    await job.moveToWait(token).catch(() => {});
    throw new WaitingError();
  }

  const unsubscribe = await subscribe(db, key.wakes, {
    onMessage: (run) => owned.get(run)?.wake?.(),
    onConnect() {
      for (const ownership of owned.values()) ownership.wake?.();
    },
  });
  // An owner with nothing to write would not find that it is fenced off.
  onEraChange(db, (era, before) => {
    if (era.id !== before.id) for (const { stop } of owned.values()) stop.abort();
  });
  const daemons = await Promise.all(parts.flatMap(({ daemon }) => daemon?.(inForce) ?? []));

  const runs = consume<RunJob>(adapters, QUEUE.runs, process, { concurrency: CONCURRENCY });
  const timers = consume<RunJob>(adapters, QUEUE.timers, (job, token) => fireTimer(adapters, job, token));
  runs.on("lockRenewalFailed", (jobs) => {
    for (const { job, stop } of owned.values()) if (job && jobs.includes(job)) stop.abort();
  });

  startJobs(inForce, parts, closing.signal);
  void repeat(FORGOTTEN_WAKES_MS, closing.signal, queues.wakeForgotten, (err) =>
    log.debug({ err }, "could not look for forgotten wakes"),
  );

  let waking = new AbortController();
  function wakeWaitingRuns(): void {
    waking.abort();
    waking = new AbortController();
    void wakeRunsBehind(inForce(), waking.signal);
  }
  wakeWaitingRuns();

  return {
    reconfigure() {
      if (closing.signal.aborted) return;
      for (const ownership of owned.values()) ownership.reconfigure?.();
      for (const daemon of daemons) daemon.reconfigure?.();
      wakeWaitingRuns();
    },
    async close() {
      closing.abort();
      waking.abort();
      unsubscribe();
      const closed = Promise.all([runs.close(), timers.close(), ...daemons.map((each) => each.close())]);
      for (const { stop } of owned.values()) stop.abort();
      await closed;
    },
  };
}
