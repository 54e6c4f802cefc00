import type { Redis } from "ioredis";
import { dayOf, type Period, periodName, type Spender, WORKSPACE } from "../../run/spending/spending.js";
import { type UsageEntry, usageEntrySchema } from "../../run/spending/usage.js";
import { defineStore } from "../../store/database.js";
import { DAY_MS, fieldOf, key } from "../../store/keys.js";
import { RECENT_DAYS } from "../../store/spending.js";

/** The cents that a spender has spent in the present day or month. */
type Spent = (spender: Spender, period: Period) => number;

function spenderOf(field: string): Spender {
  const [kind, id = ""] = field.split(":");
  return kind === "channel" || kind === "person" ? { kind, id } : WORKSPACE;
}

/** `spenders` are those who have spent anything in the month. */
export async function readSpending(
  redis: Redis,
  atMs: number,
): Promise<{ spent: Spent; spenders: Spender[] }> {
  const totalsOf = (period: Period): Promise<Record<string, string>> =>
    redis.hgetall(key.spenders(periodName(period, dayOf(atMs))));
  const [day, month] = await Promise.all([totalsOf("day"), totalsOf("month")]);
  const totals = { day, month };
  return {
    spent: (spender, period) => Number(totals[period][fieldOf(spender)] ?? 0),
    spenders: Object.keys(month).map(spenderOf),
  };
}

/** The last days, oldest first, with the cents of each of these spenders. */
function readRecentDays(
  redis: Redis,
  spenders: Spender[],
  atMs: number,
): Promise<{ day: string; cents: number[] }[]> {
  const days = Array.from({ length: RECENT_DAYS }, (_, ago) => dayOf(atMs - ago * DAY_MS)).reverse();
  return Promise.all(
    days.map(async (day) => ({
      day,
      cents: (await redis.hmget(key.spenders(day), ...spenders.map(fieldOf))).map(Number),
    })),
  );
}

/** The note outlasts the cap's period, by more than clocks differ. */
async function noteWarned(redis: Redis, warning: string, periodEndsAtMs: number): Promise<void> {
  await redis.set(key.once(warning), 1, "PXAT", periodEndsAtMs + DAY_MS);
}

/** Whole days: from that of `sinceMs`, up to and without that of `untilMs`. */
export async function readUsage(redis: Redis, sinceMs = 0, untilMs?: number): Promise<UsageEntry[]> {
  const days = await redis.zrangebyscore(
    key.usageDays,
    Date.parse(dayOf(sinceMs)),
    untilMs === undefined ? "+inf" : `(${Date.parse(dayOf(untilMs))}`,
  );
  const pages: UsageEntry[][] = [];
  // A day at a time, so that Redis serves the running app in between.
  for (const day of days) {
    const page = await redis.hvals(key.usage(day));
    pages.push(page.map((json) => usageEntrySchema.parse(JSON.parse(json))));
  }
  return pages.flat();
}

export const usageStore = defineStore({ readSpending, readRecentDays, noteWarned, readUsage });
