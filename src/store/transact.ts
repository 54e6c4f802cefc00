import type { Change, Snapshot } from "../run/change.js";
import { createKeyedMutex } from "../support/async.js";
import type { Logger } from "../support/log.js";
import type { CommitResult } from "./commit.js";
import type { Queues } from "./queues.js";
import { type RunStore, unborn } from "./runs.js";

/** What a request comes to: a change to record, unless there is nothing to do. */
export interface Result {
  change?: Change;
}

/** How anyone but the owner changes a run: record the change durably, then wake the run. */
export interface Transactions {
  /** `duplicate` if one of the `once` names was taken, and `stale` if the change's claim no longer holds. */
  create(run: Snapshot["run"], change: Change, once: string[]): Promise<CommitResult>;
  /**
   * Runs `decide` on the newest snapshot, and again if that changes first. Undefined if the run has expired;
   * an empty result if one of the `once` names was taken. A snapshot that the same request has read saves a read.
   */
  update(
    run: string | Snapshot,
    decide: (snapshot: Snapshot) => Result | Promise<Result>,
    once?: string[],
  ): Promise<Result | undefined>;
}

export function createTransactions(store: RunStore, queues: Queues, log: Logger): Transactions {
  // Within one process, taking turns is cheaper than retrying.
  const oneAtATime = createKeyedMutex();

  async function write(before: Snapshot, change: Change, once?: string[]): ReturnType<RunStore["write"]> {
    const committed = await store.write(before, change, { once, wakes: true });
    // The change stands either way, and a worker sweeps up wakes that failed.
    if (committed === "done") {
      queues
        .enqueue(before.run.id, before.revision)
        .catch((err) => log.warn({ err, run: before.run.id }, "wake failed"));
    }
    return committed;
  }

  return {
    create: (run, change, once) => write(unborn(run), change, once),
    update(run, decide, once) {
      const [runId, known] = typeof run === "string" ? [run] : [run.run.id, run];
      return oneAtATime(runId, async () => {
        for (let snapshot = known; ; snapshot = undefined) {
          snapshot ??= await store.read(runId);
          if (!snapshot) return undefined;
          const result = await decide(snapshot);
          const committed = result.change ? await write(snapshot, result.change, once) : "done";
          if (committed !== "stale") return committed === "done" ? result : {};
        }
      });
    },
  };
}
