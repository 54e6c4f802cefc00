import type { WebClient } from "@slack/web-api";
import type { Pacer } from "../pacing/pacer.js";
import { bulkLimit, type Method, methodLimit, type RateLimit } from "../pacing/rate-limits.js";
import { PRIORITY, type Priority } from "../run/delivery.js";
import { sleep } from "../support/async.js";
import type { Metrics } from "../support/metrics.js";
import { retryAfterMs, troubleOf } from "./errors.js";

const TRIES = 3;
const RETRY_MS = 200;

/** For every post: Slack neither finds mentions in its text nor fetches its links. */
export const AS_WRITTEN = { parse: "none", unfurl_links: false, unfurl_media: false } as const;

export interface Calling {
  priority?: Priority;
  signal?: AbortSignal;
  /** For a call that must not be repeated after an unclear failure. */
  once?: boolean;
  /** For one of hundreds. */
  inBulk?: boolean;
}

export interface SlackApi {
  web: WebClient;
  pacer: Pacer;
  metrics: Metrics;
  /** For file transfers and response URLs, which are not Web API methods. */
  fetch: typeof fetch;
  /**
   * One paced call, tried again a few times if Slack is only busy.
   * `chat.postMessage` and `chat.update` are paced by their callers.
   */
  call<T>(method: Method, request: (web: WebClient) => Promise<T>, how?: Calling): Promise<T>;
  /** Makes every process wait out a 429. */
  throttled(limit: RateLimit, error: unknown): Promise<void>;
}

export function createSlackApi(parts: Pick<SlackApi, "web" | "pacer" | "metrics" | "fetch">): SlackApi {
  const { web, pacer, metrics } = parts;

  async function throttled(limit: RateLimit, error: unknown): Promise<void> {
    metrics.throttled.inc({ service: "slack" });
    await pacer.pause(limit, retryAfterMs(error));
  }

  return {
    ...parts,
    throttled,
    async call(method, request, { priority = PRIORITY.request, signal, once, inBulk } = {}) {
      const limit = (inBulk ? bulkLimit : methodLimit)(method);
      for (let tries = 1; ; tries++) {
        await pacer.take([limit], priority, signal);
        try {
          return await request(web);
        } catch (error) {
          const trouble = troubleOf(error);
          if (trouble === "throttled") await throttled(limit, error);
          else if (trouble === "unclear" && !once) await sleep(RETRY_MS, signal);
          else throw error;
          if (tries === TRIES) throw error;
        }
      }
    },
  };
}
