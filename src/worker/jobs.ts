import { setMaxListeners } from "node:events";
import type { InForce } from "../operations/services.js";
import { CENSUS_PAGES_PER_MINUTE } from "../slack/directory/census.js";
import { retentionStore } from "../store/usage.js";
import { repeat } from "../support/async.js";
import type { PeriodicJob, WorkerParts } from "./parts.js";
import { createSweep } from "./sweep.js";

const USAGE_UPKEEP: PeriodicJob = {
  name: "usage upkeep",
  perMinute: 1,
  run: (services) => retentionStore(services).applyRetention(services.config.audit_retention_ms),
};

const CENSUS: PeriodicJob = {
  name: "census",
  perMinute: CENSUS_PAGES_PER_MINUTE,
  run: ({ people }, closing) => people.readCensus(closing),
};

/** Runs the engine's periodic jobs and the features' until the signal aborts. */
export function startJobs(inForce: InForce, parts: WorkerParts[], closing: AbortSignal): void {
  const { timing, log } = inForce();
  const jobs = [USAGE_UPKEEP, CENSUS, createSweep(parts), ...parts.flatMap((each) => each.jobs ?? [])];
  // Each job sleeps on it.
  setMaxListeners(0, closing);
  for (const { name, perMinute, run } of jobs) {
    const report = (err: unknown): void => {
      if (!closing.aborted) log.warn({ err, job: name }, "a periodic job failed");
    };
    void repeat(timing.minuteMs / perMinute, closing, () => run(inForce(), closing), report);
  }
}
