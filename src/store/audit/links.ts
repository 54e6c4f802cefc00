/** Reading the chain as it is stored. */
import type { Redis } from "ioredis";
import { type Head, idOf, type Link } from "../../run/audit/chain.js";
import { key } from "../keys.js";

/** A page's texts are in memory together. */
export const PAGE_ENTRIES = 200;

export function linkOf([id, [, json = "", , hash = ""]]: [string, string[]]): Link {
  const dash = id.indexOf("-");
  return { atMs: Number(id.slice(0, dash)), seq: Number(id.slice(dash + 1)), hash, json };
}

/** `start` is a time, or a bound of XRANGE. It ends only at an empty page, so it has what was appended meanwhile. */
export async function* linkPages(
  redis: Redis,
  start: string | number,
  toMs?: number,
): AsyncGenerator<Link[]> {
  for (let from = start; ; ) {
    const page = (await redis.xrange(key.audit, from, toMs ?? "+", "COUNT", PAGE_ENTRIES)).map(linkOf);
    const last = page.at(-1);
    if (!last) return;
    yield page;
    from = excluding(last);
  }
}

export function excluding(head: Head): string {
  return `(${idOf(head)}`;
}

export async function firstLink(redis: Redis, fromMs = 0): Promise<Link | undefined> {
  return (await redis.xrange(key.audit, fromMs, "+", "COUNT", 1)).map(linkOf)[0];
}

export async function lastLinkBefore(redis: Redis, ms: number): Promise<Link | undefined> {
  return (await redis.xrevrange(key.audit, Math.max(0, ms - 1), "-", "COUNT", 1)).map(linkOf)[0];
}

export async function readHead(redis: Redis): Promise<Head | undefined> {
  const [id, hash] = await redis.hmget(key.auditHead, "id", "hash");
  return id && hash ? { ...linkOf([id, []]), hash } : undefined;
}

/** A bound of XRANGE that leaves out the entries up to this number. Times and numbers rise together, so it is found by halving. */
export async function afterNumber(redis: Redis, seq: number, head: Head): Promise<string> {
  let [low, high] = [0, head.atMs];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    const link = await firstLink(redis, middle);
    if (link && link.seq <= seq) low = middle;
    else high = middle - 1;
  }
  return `(${idOf({ atMs: low, seq })}`;
}
