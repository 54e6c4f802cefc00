/** The usage log: a hash of entries for each day, and a list of those days. */

import type { Redis } from "ioredis";
import type { Snapshot } from "../run/change.js";
import type { Run } from "../run/run.js";
import { dayOf } from "../run/spending/spending.js";
import { type Booked, book, bookedSchema, entriesOf, type UsageEntry } from "../run/spending/usage.js";
import type { Write } from "./commit.js";
import { defineStore } from "./database.js";
import { DAY_MS, key, UNKNOWN_RETENTION_MS } from "./keys.js";
import { parseRecord } from "./parse.js";
import { spendingWrites } from "./spending.js";
import { hset } from "./writes.js";

/** They must be committed under the revision that the snapshot came from, which proves that nothing else was booked meanwhile. */
export async function usageWrites(
  redis: Redis,
  snapshot: Snapshot,
  atMs: number,
  retentionMs: number,
): Promise<Write[]> {
  const { run } = snapshot;
  const stored = await redis.hget(key.run(run.id, "run"), "booked");
  const booked = stored ? parseRecord(bookedSchema, stored, run.id, "booked") : undefined;
  const next = book(booked, snapshot, atMs);
  if (JSON.stringify(next) === stored) return [];
  return [
    ...entriesOf(next).flatMap((entry) => entryWrites(entry, retentionMs)),
    ...capWrites(run, booked, next),
    hset(key.run(run.id, "run"), "booked", next),
  ];
}

function entryWrites(entry: UsageEntry, retentionMs: number): Write[] {
  const { day } = entry;
  const keptMs = Math.min(retentionMs, UNKNOWN_RETENTION_MS);
  return [
    hset(key.usage(day), `${entry.run}:${entry.part}`, entry),
    ["PEXPIREAT", key.usage(day), expiryOf(day, keptMs)],
    ["ZADD", key.usageDays, Date.parse(day), day],
    ["PEXPIRE", key.usageDays, DAY_MS + keptMs],
  ];
}

/** What a followed session brings from before today counts for the day on which it began, so today's caps are spared. */
function capWrites({ adoption }: Run, before: Booked | undefined, { last, total }: Booked): Write[] {
  const bookedCents = before?.total.costCents ?? 0;
  const broughtCents = adoption?.via === "follow" ? Math.max(0, adoption.earlierCostCents - bookedCents) : 0;
  const addedCents = total.costCents - bookedCents - broughtCents;
  return [
    ...(adoption && broughtCents > 0
      ? spendingWrites({ ...last, day: dayOf(adoption.createdAt) }, broughtCents)
      : []),
    ...(addedCents > 0 ? spendingWrites(last, addedCents) : []),
  ];
}

function expiryOf(day: string, retentionMs: number): number {
  return Date.parse(day) + DAY_MS + retentionMs;
}

/** Makes every day's lifetime that of the retention now in force, which may not be the one that it was written under. */
export async function applyRetention(redis: Redis, retentionMs: number): Promise<void> {
  const days = await redis.zrangebyscore(key.usageDays, "-inf", "+inf");
  await Promise.all(days.map((day) => redis.pexpireat(key.usage(day), expiryOf(day, retentionMs))));
  await redis.zremrangebyscore(key.usageDays, "-inf", Date.now() - DAY_MS - retentionMs);
  await redis.pexpire(key.usageDays, DAY_MS + retentionMs);
}

export const retentionStore = defineStore({ applyRetention });
