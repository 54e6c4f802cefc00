import type { Redis } from "ioredis";
import type { Followed } from "../../policy/adoption.js";
import { redisNow } from "../../store/clock.js";
import { defineStore } from "../../store/database.js";
import { DAY_MS, PREFIX, RUN_LIFETIME_MS } from "../../store/keys.js";

/** How far back a new entry of `follow` reaches, so that it does not fill its channel with old sessions. */
const FIRST_LOOK_BACK_MS = 3_600_000;

/**
 * Nothing older than this is brought in or reported for the entry. After an outage, that is up to a day.
 * The first call notes since when the entry is in force.
 */
async function horizonOf(redis: Redis, { channel, agentId, deployment = "" }: Followed): Promise<number> {
  const name = `${PREFIX}:follow:since:${channel}:${agentId}:${deployment}`;
  const now = await redisNow(redis);
  await redis.set(name, now, "PX", RUN_LIFETIME_MS, "NX");
  const since = Number(await redis.getex(name, "PX", RUN_LIFETIME_MS));
  return Math.max(since - FIRST_LOOK_BACK_MS, now - DAY_MS);
}

export const followStore = defineStore({ horizonOf });
