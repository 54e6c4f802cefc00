import type { Redis } from "ioredis";
import { APPLY_WRITES, encodeWrites } from "../../../store/audit/append.js";
import { defineStore } from "../../../store/database.js";
import { DAY_MS, PREFIX } from "../../../store/keys.js";
import { parseRecord, skipUnreadable } from "../../../store/parse.js";
import type { Write } from "../../../store/script.js";
import { type Schedule, scheduleSchema } from "../model/schedule.js";

/** Counted from the last time that a worker ran. */
export const SCHEDULE_LIFETIME_MS = 365 * DAY_MS;
/** A hash of every schedule, by its id. */
export const SCHEDULES_KEY = `${PREFIX}:schedules`;
/** The workers hear here that a person has changed a schedule. */
export const NEWS_CHANNEL = `${PREFIX}:schedule-news`;

/** A compare-and-swap. An empty `before` or `after` is no record, and an empty `count` or `news` skips that step. */
const SWAP = `${APPLY_WRITES}
local id, before, after, count, lifetimeMs, channel, news = unpack(ARGV, 1, 7)
if (redis.call("HGET", KEYS[1], id) or "") ~= before then return 0 end
if count ~= "" and redis.call("HLEN", KEYS[1]) ~= tonumber(count) then return 0 end
if after == "" then redis.call("HDEL", KEYS[1], id) else redis.call("HSET", KEYS[1], id, after) end
redis.call("PEXPIRE", KEYS[1], lifetimeMs)
applyWrites(8)
if news ~= "" then redis.call("PUBLISH", channel, news) end
return 1`;

interface Swap {
  id: string;
  before: string;
  after: string;
  /** How many schedules there must be. */
  count?: number;
  isNews?: boolean;
  /** Its audit entry. */
  audit?: Write[];
}

async function swap(redis: Redis, { id, before, after, count, isNews, audit = [] }: Swap): Promise<boolean> {
  const args = [id, before, after, count ?? "", SCHEDULE_LIFETIME_MS, NEWS_CHANNEL, isNews ? id : ""];
  return (await redis.eval(SWAP, 1, SCHEDULES_KEY, ...args, ...encodeWrites(audit))) === 1;
}

/** One that cannot be read holds up no other. */
function parse(json: string | null): Schedule | undefined {
  try {
    return json ? parseRecord(scheduleSchema, json, "", "schedule") : undefined;
  } catch (error) {
    return skipUnreadable(error);
  }
}

async function readSchedule(redis: Redis, id: string): Promise<Schedule | undefined> {
  return parse(await redis.hget(SCHEDULES_KEY, id));
}

export async function readSchedules(redis: Redis): Promise<Schedule[]> {
  return (await redis.hvals(SCHEDULES_KEY)).flatMap((json) => parse(json) ?? []);
}

/** `check` sees all the others, and throws to refuse. It is run again if one is added meanwhile. */
export async function addSchedule(
  redis: Redis,
  schedule: Schedule,
  check: (others: Schedule[]) => void,
  audit?: Write[],
): Promise<void> {
  const write = { id: schedule.id, before: "", after: JSON.stringify(schedule), isNews: true, audit };
  for (;;) {
    const all = await redis.hgetall(SCHEDULES_KEY);
    // A write whose reply was lost is sent again by the connection.
    if (schedule.id in all) return;
    const others = Object.values(all);
    check(others.flatMap((json) => parse(json) ?? []));
    if (await swap(redis, { ...write, count: others.length })) return;
  }
}

/** Undefined stands for no record. */
export type Change = (schedule: Schedule | undefined) => Schedule | undefined | Promise<Schedule | undefined>;

/** Runs `change` on the newest record, and again if that changes first. The workers hear of a change that is audited. */
export async function updateSchedule(
  redis: Redis,
  id: string,
  change: Change,
  audit?: Write[],
): Promise<Schedule | undefined> {
  for (;;) {
    const before = (await redis.hget(SCHEDULES_KEY, id)) ?? "";
    const current = parse(before);
    const changed = await change(current);
    const after = JSON.stringify(changed) ?? "";
    if (changed === current || after === before) return changed;
    if (await swap(redis, { id, before, after, isNews: !!audit, audit })) return changed;
  }
}

export const scheduleStore = defineStore({ readSchedule, readSchedules, addSchedule, updateSchedule });
