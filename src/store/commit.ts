import type { Redis } from "ioredis";
import { recallMark } from "../run/recovery/memos.js";
import type { Claim } from "../run/spending/claim.js";
import type { Reservation } from "../run/spending/reservation.js";
import { APPLY_WRITES, encodeWrites } from "./audit/append.js";
import { ERA_ID } from "./era.js";
import { key, ONCE_LIFETIME_MS, RUN_LIFETIME_MS } from "./keys.js";
import { encodeClaim, encodeReservation, RESERVATIONS } from "./reservations.js";
import { defineScript, EVEN_IF_FULL, type Write } from "./script.js";
import { UNLESS_NEWER } from "./version.js";
import { UNLESS_BEHIND, witnessed } from "./witness.js";

export type { Write };

export interface Guards {
  /** The revision that the change was worked out from; 0 for a new run. */
  revision?: number;
  epoch?: number;
  /** Names of things that may happen only once, such as taking one Slack message. */
  once?: string[];
  /** The caps and limits must still leave what the change reserves. If not, it is stale. */
  claim?: Claim;
  /** Housekeeping does not prolong a run's life. */
  housekeeping?: boolean;
  /** Goes past `maxmemory`. For the operator's Stop alone. */
  evenIfFull?: boolean;
  /** The change is news to the run's owner, which is told at once. */
  wakes?: boolean;
}

export type CommitResult = "done" | "stale" | "fenced" | "duplicate";
/** `reservation` replaces the run's, and `null` releases it. */
export type Commit = (
  runId: string,
  guards: Guards,
  writes: Write[],
  reservation?: Reservation | null,
) => Promise<CommitResult>;

const LUA = `${UNLESS_NEWER}${UNLESS_BEHIND}${RESERVATIONS}
local run, revision, epoch, expiresAt, onceMs, parts = KEYS[1], ARGV[1], ARGV[2], ARGV[3], ARGV[4], tonumber(ARGV[5])
local id, claim, reservation, wakes = ARGV[6], ARGV[7], ARGV[8], ARGV[9]
if epoch ~= "" and redis.call("HGET", run, "epoch") ~= epoch then return "fenced" end
local era = ${ERA_ID}
if epoch ~= "" and (redis.call("HGET", run, "ownedIn") or "0") ~= era then return "fenced" end
for i = parts + 1, #KEYS do
  if redis.call("EXISTS", KEYS[i]) == 1 then return "duplicate" end
end
if claim ~= "" and not claimHolds(id, claim) then return "stale" end
if revision ~= "" then
  if (redis.call("HGET", run, "revision") or "0") ~= revision then return "stale" end
  redis.call("HINCRBY", run, "revision", 1)
  if revision == "0" and era ~= "0" then
    redis.call("HSET", (string.gsub(run, "run$", "marks")), "${recallMark.era}", cjson.encode(era))
  end
end
for i = parts + 1, #KEYS do redis.call("SET", KEYS[i], id, "PX", onceMs) end
if reservation == "none" then release(id) elseif reservation ~= "" then reserve(id, reservation) end

${APPLY_WRITES}
applyWrites(10)

if expiresAt ~= "" then redis.call("HSET", run, "expiresAt", expiresAt) end
expiresAt = redis.call("HGET", run, "expiresAt")
for i = 1, parts do redis.call("PEXPIREAT", KEYS[i], expiresAt) end
leaveMark()
if wakes ~= "" then redis.pcall("PUBLISH", "${key.wakes}", id) end
return "done"
`;

/**
 * The one way to write to a run: all of the writes or none, and only if the guards hold. What to write is
 * worked out in TypeScript from a snapshot, and the revision proves that the snapshot still stands.
 */
export function createCommit(redis: Redis): Commit {
  const script = defineScript<CommitResult>(redis, "switchboardCommit", LUA);
  const forced = defineScript<CommitResult>(redis, "switchboardForcedCommit", EVEN_IF_FULL + LUA);
  return (runId, guards, writes, reservation) => {
    const { revision, epoch, once = [], claim, housekeeping, evenIfFull, wakes } = guards;
    const parts = key.allOfRun(runId);
    const expiresAt = housekeeping ? "" : Date.now() + RUN_LIFETIME_MS;
    const keys = [...parts, ...once.map(key.once)];
    const args = [
      ...[revision ?? "", epoch ?? "", expiresAt, ONCE_LIFETIME_MS, parts.length, runId],
      claim ? encodeClaim(claim) : "",
      reservation ? encodeReservation(reservation) : reservation === null ? "none" : "",
      wakes ? "yes" : "",
      ...encodeWrites(writes),
    ];
    return witnessed(
      redis,
      (marks) => (evenIfFull ? forced : script)(keys, [...args, ...marks]),
      epoch ? "fenced" : "stale",
    );
  };
}
