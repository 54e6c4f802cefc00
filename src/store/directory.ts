import type { Redis } from "ioredis";
import { z } from "zod";
import type { Posted } from "../run/delivery.js";
import { dayOf, WORKSPACE } from "../run/spending/spending.js";
import { redisNow } from "./clock.js";
import { fieldOf, key, ONCE_LIFETIME_MS, POINTER_LIFETIME_MS, RUN_LIFETIME_MS } from "./keys.js";
import { readWholeLedger } from "./ledger.js";
import { parseFields, parseRecord } from "./parse.js";
import { EVEN_IF_FULL } from "./script.js";

const HALT = `${EVEN_IF_FULL} redis.call("SET", KEYS[1], ARGV[1], "PX", ARGV[2])`;

/** A card whose post has not been confirmed by then was refused, or its run is gone. */
const POSTING_MS = 3_600_000;

/** Which run a Slack thread belongs to, and which of the session's threads it shows. */
const pointerSchema = z.object({ run: z.string(), thread: z.string() });
export type Pointer = z.output<typeof pointerSchema>;

/** What is known across runs. Lists of run ids come newest first. */
export interface Directory {
  pointer(channel: string, ts: string): Promise<Pointer | undefined>;
  /** Whether the channel may show a card that has no pointer yet. */
  isPostingCard(channel: string): Promise<boolean>;
  threadsOf(runId: string): Promise<{ channel: string; ts: string }[]>;
  ledgerOf(runId: string): Promise<Posted[]>;
  recent(sinceMs: number): Promise<string[]>;
  /** Runs that have an owner, a call open or a wait. */
  live(): Promise<string[]>;
  liveCount(): Promise<number>;
  ofPerson(user: string, limit: number): Promise<string[]>;
  ofChannel(channel: string, limit: number): Promise<string[]>;
  /** Calls that await a person, oldest first. */
  waiting(): Promise<{ run: string; openedAt: number }[]>;
  spentTodayCents(): Promise<number>;
  /** True for the first caller with this name, which is then taken for two days unless a time is given. */
  first(name: string, forMs?: number): Promise<boolean>;
  taken(name: string): Promise<boolean>;
  /** Lets the name be taken again. */
  release(name: string): Promise<void>;
  /** The run whose change took this name. */
  takenBy(name: string): Promise<string | undefined>;
  isHalted(): Promise<boolean>;
  setHalted(halted: boolean): Promise<void>;
}

export function createDirectory(redis: Redis): Directory {
  const oldest = (): number => Date.now() - RUN_LIFETIME_MS;
  return {
    async pointer(channel, ts) {
      const json = await redis.get(key.thread(channel, ts));
      return json ? parseRecord(pointerSchema, json, `${channel}:${ts}`, "thread") : undefined;
    },
    isPostingCard: async (channel) =>
      (await redis.zcount(key.posting(channel), (await redisNow(redis)) - POSTING_MS, "+inf")) > 0,
    async threadsOf(runId) {
      const threads = parseFields(
        z.string(),
        await redis.hgetall(key.run(runId, "threads")),
        runId,
        "threads",
      );
      return [...threads].map(([ts, channel]) => ({ channel, ts }));
    },
    ledgerOf: (runId) => readWholeLedger(redis, runId),
    recent: (sinceMs) => redis.zrevrangebyscore(key.recent, "+inf", sinceMs),
    live: () => redis.zrevrangebyscore(key.live, "+inf", oldest()),
    liveCount: () => redis.zcount(key.live, oldest(), "+inf"),
    ofPerson: (user, limit) =>
      redis.zrevrangebyscore(key.ofPerson(user), "+inf", oldest(), "LIMIT", 0, limit),
    ofChannel: (id, limit) => redis.zrevrangebyscore(key.ofChannel(id), "+inf", oldest(), "LIMIT", 0, limit),
    async waiting() {
      const flat = (await redis.zrangebyscore(key.waiting, oldest(), "+inf", "WITHSCORES")).flat();
      return flat.flatMap((member, at) =>
        at % 2 === 0 ? { run: member.slice(0, member.indexOf(":")), openedAt: Number(flat[at + 1]) } : [],
      );
    },
    spentTodayCents: async () =>
      Number(await redis.hget(key.spenders(dayOf(await redisNow(redis))), fieldOf(WORKSPACE))),
    first: async (name, forMs = ONCE_LIFETIME_MS) =>
      (await redis.set(key.once(name), 1, "PX", forMs, "NX")) !== null,
    taken: async (name) => (await redis.exists(key.once(name))) === 1,
    release: async (name) => void (await redis.del(key.once(name))),
    takenBy: async (name) => (await redis.get(key.once(name))) ?? undefined,
    isHalted: async () => (await redis.exists(key.halted)) === 1,
    async setHalted(halted) {
      await (halted
        ? redis.eval(HALT, 1, key.halted, Date.now(), POINTER_LIFETIME_MS)
        : redis.del(key.halted));
    },
  };
}
