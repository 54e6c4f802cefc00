import type { Redis } from "ioredis";
import { key, RUN_LIFETIME_MS } from "./keys.js";

/** The run that each of these sessions was adopted as, if any. */
export async function runsOfSessions(redis: Redis, sessions: string[]): Promise<Map<string, string>> {
  const runs = sessions.length > 0 ? await redis.mget(sessions.map(key.session)) : [];
  return new Map(sessions.flatMap((session, index) => (runs[index] ? [[session, runs[index]]] : [])));
}

export function adoptedRunsActiveSince(redis: Redis, sinceMs: number): Promise<string[]> {
  return redis.zrangebyscore(key.adopted, sinceMs, "+inf");
}

/** True for one caller in each `everyMs`, whichever process it is in. */
export async function takeTurn(redis: Redis, task: string, everyMs: number): Promise<boolean> {
  return (await redis.set(key.follow(`turn:${task}`), 1, "PX", Math.ceil(everyMs), "NX")) !== null;
}

/** When this entry of `follow` was first in force. */
export async function followedSince(redis: Redis, entry: string): Promise<number> {
  const name = key.follow(`since:${entry}`);
  await redis.set(name, Date.now(), "PX", RUN_LIFETIME_MS, "NX");
  return Number(await redis.getex(name, "PX", RUN_LIFETIME_MS));
}
