import { z } from "zod";
import { type Bookmark, bookmarkSchema } from "../run/bookmark.js";
import { type CallRecord, callSchema } from "../run/calls/call.js";
import type { Change, Snapshot } from "../run/change.js";
import type { Era } from "../run/recovery/era.js";
import type { Sealing } from "../run/sealing.js";
import { retry } from "../support/async.js";
import { redisNow } from "./clock.js";
import type { CommitResult, Guards, Write } from "./commit.js";
import { connectionTo } from "./database.js";
import { ERA_ID, parseEra, recordLoss } from "./era.js";
import { key } from "./keys.js";
import { createLedger, type Ledger, presentFields } from "./ledger.js";
import { parseFields, parseRecord } from "./parse.js";
import { RESERVATIONS } from "./reservations.js";
import type { RunStore } from "./runs.js";
import { defineScript } from "./script.js";
import { UNLESS_NEWER } from "./version.js";
import { sealingWrites } from "./writes.js";

/** A write that took longer may have sat in a frozen process while another owner took over. */
const FRESH_MS = 1_000;
/** A loss that this process's own marks do not show reaches back less than this. */
const UNMARKED_LOSS_MS = 60_000;

/** A run is at rest if nothing has changed since its last owner left and no timer is due. One that has expired holds nothing. */
const TAKE = `${UNLESS_NEWER}${RESERVATIONS}
local revision, rested, lookAt = unpack(redis.call("HMGET", KEYS[1], "revision", "rested", "lookAt"))
if not revision then
  release(ARGV[1])
  return 0
end
local time = redis.call("TIME")
if revision == rested and (lookAt == "" or tonumber(lookAt) > time[1] * 1000 + time[2] / 1000) then return 0 end
redis.call("HDEL", KEYS[1], "rested")
redis.call("HSET", KEYS[1], "ownedIn", ${ERA_ID})
return { redis.call("HINCRBY", KEYS[1], "epoch", 1), redis.call("HGET", "${key.era}", "record") }`;

export class FencedError extends Error {
  override name = "FencedError";
}

/** For the record of something that has been done outside, which would be done again if its step began anew. */
export function insistOn(write: () => Promise<unknown>, signal: AbortSignal): Promise<unknown> {
  return retry(write, { signal, isFinal: (error) => error instanceof FencedError });
}

/** One owner's right to write to a run. Every method throws `FencedError` once another has taken over, or a new era has begun. */
export interface Lease {
  era: Era | undefined;
  ledger: Ledger;
  /** False if the snapshot is out of date. */
  write(before: Snapshot, change: Change): Promise<boolean>;
  marks(): Promise<Map<string, string>>;
  /** The settled call records that are not sealed. */
  settled(): Promise<Map<string, CallRecord>>;
  /** Those of these call records that are sealed. */
  sealedCalls(ids: string[]): Promise<CallRecord[]>;
  /** What the last owner to rest left, if it can be read. */
  bookmark(): Promise<Bookmark | undefined>;
  /** To be called just before an outside write that no other write to the store precedes. */
  check(): Promise<void>;
  /** Takes the run off the lists of what is live and waiting, and releases its reservation, without reading it. */
  abandon(): Promise<void>;
  /** For an owner that reads an older revision than it has seen. It records the loss, and so fences itself off. */
  wentBack(): Promise<void>;
  /** Ends the ownership, unless there is news. */
  rest(snapshot: Snapshot, lookAt: number | undefined, handover?: Handover): Promise<boolean>;
}

/** What an owner leaves for the next. */
interface Handover {
  bookmark?: Bookmark;
  sealing?: Sealing;
  /** How the session last stood. */
  fingerprint?: string;
}

/** Takes a new epoch, which fences off any earlier owner. Undefined if the run is at rest or gone. */
export function createLeases(store: RunStore): (runId: string) => Promise<Lease | undefined> {
  const take = defineScript<0 | [epoch: number, era: string | null]>(
    connectionTo(store.db),
    "switchboardTake",
    TAKE,
  );
  return async (runId) => {
    const taken = await take([key.run(runId, "run")], [runId]);
    return taken ? createLease(store, runId, taken[0], parseEra(taken[1])) : undefined;
  };
}

function createLease(store: RunStore, runId: string, epoch: number, era: Era | undefined): Lease {
  const redis = connectionTo(store.db);

  async function fenced(write: () => Promise<CommitResult>): Promise<boolean> {
    const startedAt = Date.now();
    const result = await write();
    if (result === "fenced") throw new FencedError(`Run ${runId} has another owner`);
    if (Date.now() - startedAt > FRESH_MS) await check();
    return result === "done";
  }

  const commit = (writes: Write[], guards: Guards = {}): Promise<boolean> =>
    fenced(() => store.commit(runId, { ...guards, epoch }, writes));

  async function check(): Promise<void> {
    await commit([], { housekeeping: true });
  }

  return {
    era,
    check,
    ledger: createLedger(redis, runId, commit),
    write: (before, change) => fenced(() => store.write(before, change, { epoch })),
    marks: async () => parseFields(z.string(), await redis.hgetall(key.run(runId, "marks")), runId, "marks"),

    settled: async () =>
      parseFields(callSchema, await redis.hgetall(key.run(runId, "settled")), runId, "settled"),

    async sealedCalls(ids) {
      const found = await presentFields(redis, key.run(runId, "sealed-calls"), ids);
      return found.map((json) => parseRecord(callSchema, json, runId, "sealed-calls"));
    },

    async bookmark() {
      const [fromMs, anchor] = await redis.hmget(key.run(runId, "run"), "readFrom", "anchor");
      return bookmarkSchema.safeParse({ fromMs: Number.parseInt(fromMs ?? "", 10), anchor }).data;
    },

    async abandon() {
      const calls = await redis.hkeys(key.run(runId, "calls"));
      const unlisted = calls.map((id): Write => ["ZREM", key.waiting, `${runId}:${id}`]);
      const writes: Write[] = [["ZREM", key.live, runId], ...unlisted];
      await fenced(() => store.commit(runId, { housekeeping: true, epoch }, writes, null));
    },

    async wentBack() {
      await check();
      const toMs = await redisNow(redis);
      await recordLoss(redis, era, { fromMs: toMs - UNMARKED_LOSS_MS, toMs, isHaltKnown: true });
      await check();
    },

    rest({ revision, calls, run }, lookAt, { bookmark, sealing, fingerprint = "" } = {}) {
      const writes: Write[] = [
        ["HSET", key.run(runId, "run"), "rested", revision + 1, "lookAt", lookAt ?? ""],
        ["HSET", key.run(runId, "run"), "fingerprint", fingerprint],
        ...(sealing ? sealingWrites(runId, sealing) : []),
      ];
      if (bookmark)
        writes.push(["HSET", key.run(runId, "run"), "readFrom", bookmark.fromMs, "anchor", bookmark.anchor]);
      if (calls.size === 0 && !run.wait) writes.push(["ZREM", key.live, runId]);
      return commit(writes, { revision, housekeeping: true });
    },
  };
}
