import type { Redis } from "ioredis";
import { z } from "zod";
import { defineStore } from "../../store/database.js";
import { key, PREFIX, RUN_LIFETIME_MS } from "../../store/keys.js";
import { withLock } from "../../store/lock.js";
import { execOrThrow } from "../../store/multi.js";
import { welcomeSchema } from "./view/welcome.js";

/** Slack does not say when a Home tab is closed, and takes only 100 updates a minute for all of them. */
const KEPT_CURRENT = 10;

const cardRefSchema = z.object({ run: z.string(), id: z.string() });
/** A call record that has a card in someone's Home. */
export type CardRef = z.output<typeof cardRefSchema>;

const homeSchema = z.object({
  /** The cards, from the top. */
  places: z.array(cardRefSchema),
  /** Whether the person could see each channel, when that was last looked up. */
  channels: z.record(z.string(), z.boolean()),
  /** What stands above the cards, or null for nothing. It is fixed when Home is opened, so that no button moves. */
  welcome: welcomeSchema.nullish(),
  /** Digests of what Slack holds, with and without the costs. */
  digest: z.string(),
  gist: z.string(),
  drawnAt: z.number(),
});
export type StoredHome = z.output<typeof homeSchema>;

const homeKey = (user: string): string => `${PREFIX}:home:${user}`;
const VIEWERS_KEY = `${PREFIX}:home-viewers`;

/** Undefined for one that is missing or does not parse: it is then drawn anew. */
async function read(redis: Redis, user: string): Promise<StoredHome | undefined> {
  const json = await redis.get(homeKey(user));
  return json ? homeSchema.safeParse(JSON.parse(json)).data : undefined;
}

async function write(redis: Redis, user: string, home: StoredHome): Promise<void> {
  await redis.set(homeKey(user), JSON.stringify(home), "PX", RUN_LIFETIME_MS);
}

async function noteViewer(redis: Redis, user: string): Promise<void> {
  await execOrThrow(
    redis
      .multi()
      .lrem(VIEWERS_KEY, 0, user)
      .lpush(VIEWERS_KEY, user)
      .ltrim(VIEWERS_KEY, 0, KEPT_CURRENT - 1)
      .pexpire(VIEWERS_KEY, RUN_LIFETIME_MS),
  );
}

/** The latest first. */
function viewers(redis: Redis): Promise<string[]> {
  return redis.lrange(VIEWERS_KEY, 0, -1);
}

/** Differs once any run has changed, in any process. */
function changeMark(redis: Redis): Promise<string | null> {
  return redis.get(key.changeMark);
}

/** After Redis loses data a revision can be reused, so the run's expiry time is part of its version. */
const VERSIONS = `
local versions = {}
for i = 1, #KEYS, 2 do
  local revision, expiresAt = unpack(redis.call("HMGET", KEYS[i], "revision", "expiresAt"))
  local hasCalls = revision and redis.call("EXISTS", KEYS[i + 1]) == 1
  versions[#versions + 1] = hasCalls and revision .. " " .. (expiresAt or "") or ""
end
return versions`;

/** For each run, a text that differs once it has changed. It is empty if all the run's calls are settled. */
async function versionsWithCalls(redis: Redis, runs: string[]): Promise<string[]> {
  const keys = runs.flatMap((id) => [key.run(id, "run"), key.run(id, "calls")]);
  return (await redis.eval(VERSIONS, keys.length, keys)) as string[];
}

/** Runs `draw` while no other process draws this person's Home. */
function alone(redis: Redis, user: string, draw: () => Promise<void>): Promise<void> {
  return withLock(redis, `${homeKey(user)}:lock`, draw);
}

/** What each person's Home tab shows, so that any process can redraw it with nothing moved. */
export const homeStore = defineStore({
  read,
  write,
  noteViewer,
  viewers,
  changeMark,
  versionsWithCalls,
  alone,
});
