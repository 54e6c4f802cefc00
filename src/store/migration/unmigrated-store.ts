import type { Redis } from "ioredis";
import { OperatorError } from "../../support/errors.js";
import type { Write } from "../commit.js";
import { key } from "../keys.js";
import { type RunStore, readEach } from "../runs.js";
import { hset, index } from "../writes.js";
import { asOldStop } from "./format-1.js";
import { readOldRun, snapshotOf } from "./old-run.js";

export function notMigrated(): OperatorError {
  return new OperatorError(
    "not_migrated",
    "Redis holds an earlier release's data. `switchboard start` migrates it, once every process of that release has stopped.",
  );
}

/**
 * The store for a command that is run before the migration has ended, since only `start` migrates. It reads runs in
 * either format, and records a Stop so that a worker of either release carries it out.
 */
export function unmigratedStore(redis: Redis, store: RunStore): RunStore {
  async function read(id: string): ReturnType<RunStore["read"]> {
    const old = await readOldRun(redis, id);
    return old ? snapshotOf(old) : store.read(id);
  }

  return {
    ...store,
    read,
    readAll: (ids, onUnreadable) => readEach(read, ids, onUnreadable),
    async write(before, change, options) {
      const { revision, run } = before;
      if (!(await readOldRun(redis, run.id))) return store.write(before, change, options);
      const stop = change.put?.find((command) => command.type === "stop");
      if (!stop) throw notMigrated();
      // The owner denies the run's calls when it takes up the Stop.
      const writes: Write[] = [
        hset(key.run(run.id, "inbox"), stop.id, asOldStop(stop)),
        ...index(key.unwoken, `${run.id}:${revision}`, store.sharedNow()),
        ...(await store.auditWrites(run, change.audit ?? [])),
      ];
      return store.commit(run.id, { revision, evenIfFull: options.evenIfFull, wakes: true }, writes);
    },
  };
}
