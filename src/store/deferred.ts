import { NOW_MS } from "./clock.js";
import { connectionTo, type Database } from "./database.js";
import { DAY_MS, key } from "./keys.js";
import { defineScript } from "./script.js";

const SAVE = `
redis.call("SET", KEYS[2], ARGV[2], "PX", ARGV[4])
redis.call("ZADD", KEYS[1], ${NOW_MS} + ARGV[3], ARGV[1])
redis.call("PEXPIRE", KEYS[1], ARGV[4])`;

/** Prolongs the holds that are named, then takes those that have lapsed. */
const HOLD = `
local now = ${NOW_MS}
for i = 2, #ARGV do redis.call("ZADD", KEYS[1], "XX", now + ARGV[1], ARGV[i]) end
local lapsed = redis.call("ZRANGEBYSCORE", KEYS[1], 0, now)
for _, id in ipairs(lapsed) do redis.call("ZADD", KEYS[1], now + ARGV[1], id) end
return lapsed`;

/** Requests that Slack has been told we have, and that are yet to be carried out. Each is held by one process. */
export interface DeferredRequests {
  save(id: string, json: string): Promise<void>;
  /** Keeps these, and takes over those whose process has gone. Returns the ids of the latter, sorted. */
  hold(ids: string[]): Promise<string[]>;
  /** Undefined after a day. */
  read(id: string): Promise<string | undefined>;
  remove(id: string): Promise<void>;
}

export function createDeferredRequests(db: Database, holdMs: number): DeferredRequests {
  const redis = connectionTo(db);
  const save = defineScript<void>(redis, "switchboardDefer", SAVE);
  const hold = defineScript<string[]>(redis, "switchboardHoldDeferred", HOLD);
  return {
    save: (id, json) => save([key.deferred, key.deferredRequest(id)], [id, json, holdMs, DAY_MS]),
    hold: async (ids) => (await hold([key.deferred], [holdMs, ...ids])).sort(),
    read: async (id) => (await redis.get(key.deferredRequest(id))) ?? undefined,
    async remove(id) {
      await Promise.all([redis.del(key.deferredRequest(id)), redis.zrem(key.deferred, id)]);
    },
  };
}
