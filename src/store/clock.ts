import type { Redis } from "ioredis";
import type { SharedClock, SharedMs } from "../run/time.js";
import { defineStore } from "./database.js";

/** Either host's clock can be stepped, and a failover brings another host. */
const SYNC_MS = 30_000;

/** A Lua expression for the same time as `redisNow`. */
export const NOW_MS = `(function(time) return time[1] * 1000 + math.floor(time[2] / 1000) end)(redis.call("TIME"))`;

export async function redisNow(redis: Redis): Promise<SharedMs> {
  const [seconds, micros] = await redis.time();
  return Number(seconds) * 1000 + Math.floor(Number(micros) / 1000);
}

export interface RedisClock {
  /** It is the host's time until Redis contradicts that. */
  now: SharedClock;
  /** Keeps to this server's time, until the returned function is called. */
  keepTo(redis: Redis): Promise<() => void>;
}

export function createRedisClock(): RedisClock {
  let offsetMs = 0;

  /** Corrects the clock by the least that agrees with an answer, so a slow answer does no harm. */
  async function correct(redis: Redis): Promise<void> {
    const askedAt = Date.now();
    const toldMs = await redisNow(redis);
    offsetMs = Math.min(Math.max(offsetMs, toldMs - Date.now()), toldMs - askedAt);
  }

  return {
    now: () => Date.now() + offsetMs,
    async keepTo(redis) {
      // In an outage the last correction stands.
      const sync = (): Promise<void> => correct(redis).catch(() => {});
      await sync();
      const timer = setInterval(sync, SYNC_MS);
      return () => clearInterval(timer);
    },
  };
}

export const clockStore = defineStore({ redisNow });
