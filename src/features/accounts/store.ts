import { randomBytes, randomInt } from "node:crypto";
import type { Redis } from "ioredis";
import { z } from "zod";
import { redisNow } from "../../store/clock.js";
import { defineStore } from "../../store/database.js";
import { PREFIX } from "../../store/keys.js";
import { execOrThrow } from "../../store/multi.js";

export const LINK_LIFETIME_MS = 15 * 60_000;
const CODE_DIGITS = 8;
const BROWSER = "browser:";

const linkKey = (id: string): string => `${PREFIX}:link:${id}`;

const requestSchema = z.object({
  user: z.string(),
  name: z.string(),
  channel: z.string(),
  agent: z.string(),
  server: z.string(),
  expiresAt: z.number(),
});
type LinkRequest = z.output<typeof requestSchema>;

/** One person's attempt to connect one server. Nothing in it is a credential. */
export interface Link extends LinkRequest {
  id: string;
  /** The code that each browser was shown, by the hash of its cookie. */
  codes: Map<string, string>;
  /** The browser whose code the person typed in Slack. */
  browser?: string;
  /** Set once that browser has been sent to sign in. `grant` is JSON. */
  state?: string;
  grant?: string;
}

export function randomId(): string {
  return randomBytes(24).toString("base64url");
}

async function createLink(redis: Redis, fields: Omit<LinkRequest, "expiresAt">): Promise<string> {
  const link = { id: randomId(), expiresAt: (await redisNow(redis)) + LINK_LIFETIME_MS };
  await updateLink(redis, link, { request: JSON.stringify({ ...fields, expiresAt: link.expiresAt }) });
  return link.id;
}

async function readLink(redis: Redis, id: string): Promise<Link | undefined> {
  const { request, browser, state, grant, ...rest } = await redis.hgetall(linkKey(id));
  if (!request) return undefined;
  const codes = Object.entries(rest)
    .filter(([field]) => field.startsWith(BROWSER))
    .map(([field, code]) => [field.slice(BROWSER.length), code] as const);
  return { ...requestSchema.parse(JSON.parse(request)), id, codes: new Map(codes), browser, state, grant };
}

/** Returns the code to show in it. */
async function addBrowser(redis: Redis, link: Link, browser: string): Promise<string> {
  const code = String(randomInt(10 ** CODE_DIGITS)).padStart(CODE_DIGITS, "0");
  await updateLink(redis, link, { [BROWSER + browser]: code });
  return code;
}

/** Returns how many codes have been tried, this one included. */
async function countTry(redis: Redis, { id, expiresAt }: Link): Promise<number> {
  const [tries] = await execOrThrow(
    redis.multi().hincrby(linkKey(id), "tries", 1).pexpireat(linkKey(id), expiresAt),
  );
  return Number(tries);
}

/** True for the one caller that ends it. */
async function endLink(redis: Redis, { id }: Link): Promise<boolean> {
  return (await redis.hdel(linkKey(id), "request")) === 1;
}

async function updateLink(
  redis: Redis,
  { id, expiresAt }: Pick<Link, "id" | "expiresAt">,
  fields: Record<string, string>,
): Promise<void> {
  await execOrThrow(redis.multi().hset(linkKey(id), fields).pexpireat(linkKey(id), expiresAt));
}

export const linkStore = defineStore({ createLink, readLink, addBrowser, countTry, updateLink, endLink });
