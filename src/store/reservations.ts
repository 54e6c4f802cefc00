/** Each run's reservation, and each holder's totals of them. Only these scripts touch either, so they agree. */

import type { Redis } from "ioredis";
import type { Claim, Tallies } from "../run/spending/claim.js";
import type { Reservation } from "../run/spending/reservation.js";
import { type Holder, type Period, periodName } from "../run/spending/spending.js";
import { defineStore } from "./database.js";
import { fieldOf, key, RUN_LIFETIME_MS } from "./keys.js";

/** Lua functions for other scripts to open with. */
export const RESERVATIONS = `
local function reservationOf(run)
  local json = redis.call("HGET", "${key.reservations}", run)
  return json and cjson.decode(json) or { fields = {} }
end

local function count(reservation, sign)
  for _, field in ipairs(reservation.fields) do
    redis.call("HINCRBY", "${key.reserved}", "cents:" .. field, string.format("%d", sign * reservation.cents))
    if redis.call("HINCRBY", "${key.reserved}", "runs:" .. field, sign) == 0 then
      redis.call("HDEL", "${key.reserved}", "runs:" .. field, "cents:" .. field)
    end
  end
end

local function release(run)
  count(reservationOf(run), -1)
  redis.call("HDEL", "${key.reservations}", run)
end

local function reserve(run, json)
  release(run)
  redis.call("HSET", "${key.reservations}", run, json)
  count(cjson.decode(json), 1)
  redis.call("PEXPIRE", "${key.reservations}", ${RUN_LIFETIME_MS})
  redis.call("PEXPIRE", "${key.reserved}", ${RUN_LIFETIME_MS})
end

local function number(name, field)
  return tonumber(redis.call("HGET", name, field) or 0)
end

local function heldByOthers(run, field)
  local cents, runs = number("${key.reserved}", "cents:" .. field), number("${key.reserved}", "runs:" .. field)
  local own = reservationOf(run)
  for _, each in ipairs(own.fields) do
    if each == field then return cents - own.cents, runs - 1 end
  end
  return cents, runs
end

local function claimHolds(run, json)
  local claim = cjson.decode(json)
  if claim.unlessHalted and redis.call("EXISTS", "${key.halted}") == 1 then return false end
  for _, limit in ipairs(claim.limits) do
    local _, runs = heldByOthers(run, limit.field)
    if runs >= limit.runs then return false end
  end
  local granted = claim.wantedCents
  for _, cap in ipairs(claim.caps) do
    granted = math.min(granted, cap.cents - number(cap.spent, cap.field) - heldByOthers(run, cap.field))
  end
  return math.max(0, granted) == claim.grantedCents
end`;

const READ = `${RESERVATIONS}
local tallies = {}
for i = 2, #ARGV do
  tallies[i - 1] = { number(KEYS[1], ARGV[i]), number(KEYS[2], ARGV[i]), heldByOthers(ARGV[1], ARGV[i]) }
end
return tallies`;

function spentKey(period: Period, day: string): string {
  return key.spenders(periodName(period, day));
}

export function encodeReservation({ holders, cents }: Reservation): string {
  return JSON.stringify({ fields: holders.map(fieldOf), cents });
}

export function encodeClaim({ day, caps, limits, ...claim }: Claim): string {
  return JSON.stringify({
    ...claim,
    caps: caps.map(({ spender, period, cents }) => ({
      field: fieldOf(spender),
      spent: spentKey(period, day),
      cents,
    })),
    limits: limits.map(({ holder, runs }) => ({ field: fieldOf(holder), runs })),
  });
}

/** The tallies of these holders, as they stand for one run. */
async function readTallies(redis: Redis, day: string, holders: Holder[], runId = ""): Promise<Tallies> {
  const fields = holders.map(fieldOf);
  const rows = (await redis.eval(
    READ,
    2,
    spentKey("day", day),
    spentKey("month", day),
    runId,
    ...fields,
  )) as number[][];
  return (holder) => {
    const [today = 0, month = 0, reservedCents = 0, runs = 0] = rows[fields.indexOf(fieldOf(holder))] ?? [];
    return { spentCents: { day: today, month }, reservedCents, runs };
  };
}

export const reservationStore = defineStore({ readTallies });
