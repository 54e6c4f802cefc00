import { request } from "@octokit/request";
import { RequestError } from "@octokit/request-error";
import { LRUCache } from "lru-cache";
import type { z } from "zod";
import type { Adapters } from "../../../operations/services.js";
import { GITHUB_READS } from "../../../pacing/rate-limits.js";
import type { Priority } from "../../../run/delivery.js";
import { withDeadline } from "../../../support/async.js";

const PAGE_ITEMS = 100;
const MOST_PAGES = 30;
const CACHE_CHARS = 20_000_000;

/** GitHub will go on saying no: the token is bad or lacks a permission, or there is no such thing. */
export class GitHubRefusal extends Error {
  override name = "GitHubRefusal";
  constructor(readonly status: number) {
    super(`GitHub answers ${status}`);
  }
}

type Params = Record<string, string | number>;

/** Reads with one token. Any failure but a `GitHubRefusal` may pass. */
export interface Reader {
  get<Body>(path: string, params: Params, schema: z.ZodType<Body>): Promise<Body>;
  list<Item>(path: string, params: Params, schema: z.ZodType<Item[]>): Promise<Item[]>;
}

export interface How {
  priority: Priority;
  signal: AbortSignal;
}

/** Every request is conditional, since an answer of 304 does not count against the token's hourly limit. */
const answers = new LRUCache<string, { etag?: string; body: unknown }>({
  maxSize: CACHE_CHARS,
  sizeCalculation: (answer, name) => name.length + JSON.stringify(answer).length,
});
/** One token's limit must not hold up the others, so its requests fail at once and do not wait. */
const limitedUntil = new Map<string, number>();

export function gitHubReader({ env, fetch, log, slack, timing }: Adapters, token: string, how: How): Reader {
  async function get<Body>(path: string, params: Params, schema: z.ZodType<Body>): Promise<Body> {
    if (Date.now() < (limitedUntil.get(token) ?? 0)) throw new Error("GitHub's rate limit has been reached");
    await slack.pacer.take([GITHUB_READS], how.priority, how.signal);
    const name = JSON.stringify([token, path, params]);
    const known = answers.get(name);
    try {
      const { data, headers } = await request(`GET ${path}`, {
        ...params,
        baseUrl: env.githubApiUrl,
        headers: {
          authorization: `Bearer ${token}`,
          "x-github-api-version": "2022-11-28",
          "if-none-match": known?.etag,
        },
        request: { fetch, log, signal: withDeadline(how.signal, timing.requestMs) },
      });
      const body = schema.parse(data);
      answers.set(name, { etag: headers.etag, body });
      return body;
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      if (error.status === 304 && known) return known.body as Body;
      const until = endOfLimit(error, timing.minuteMs);
      if (until) limitedUntil.set(token, until);
      throw !until && error.status < 500 ? new GitHubRefusal(error.status) : error;
    }
  }

  /** A 304 says nothing of the pages that follow, so it reads on until one is not full. */
  async function list<Item>(path: string, params: Params, schema: z.ZodType<Item[]>): Promise<Item[]> {
    const all: Item[] = [];
    for (let page = 1; page <= MOST_PAGES && all.length === (page - 1) * PAGE_ITEMS; page++)
      all.push(...(await get(path, { ...params, per_page: PAGE_ITEMS, page }, schema)));
    return all;
  }

  return { get, list };
}

/** A rate limit can be a 403, as a missing permission is. A secondary one may say so only in its message. */
function endOfLimit({ status, message, response }: RequestError, minuteMs: number): number | undefined {
  const headers = response?.headers ?? {};
  if (status !== 403 && status !== 429) return undefined;
  if (headers["retry-after"]) return Date.now() + Number(headers["retry-after"]) * 1000;
  if (headers["x-ratelimit-remaining"] === "0") return Number(headers["x-ratelimit-reset"]) * 1000;
  return status === 429 || /rate limit/i.test(message) ? Date.now() + minuteMs : undefined;
}
