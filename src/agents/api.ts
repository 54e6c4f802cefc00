import type Anthropic from "@anthropic-ai/sdk";
import type { Priority } from "../run/delivery.js";
import type { SharedClock } from "../run/time.js";
import type { Metrics } from "../support/metrics.js";
import type { Timing } from "../support/timing.js";
import { isRefusal, statusOf, throttledMs } from "./errors.js";

/** The organisation's limit on reads, which all processes share. */
export interface ReadPacer {
  take(priority: Priority, signal?: AbortSignal): Promise<void>;
  pause(ms: number): Promise<void>;
}

interface Page<T> {
  getPaginatedItems(): T[];
  hasNextPage(): boolean;
  getNextPage(): Promise<Page<T>>;
}

export interface ReadOptions {
  priority: Priority;
  signal?: AbortSignal;
}

export interface AgentsApi {
  client: Anthropic;
  timing: Timing;
  metrics: Metrics;
  sharedNow: SharedClock;
  /** One paced read, tried again for as long as the API is only busy. */
  read<T>(how: ReadOptions, request: () => Promise<T>): Promise<T>;
  /** A list, with each page paced. */
  pages<T>(how: ReadOptions, request: () => Promise<Page<T>>): AsyncGenerator<T[]>;
  /** Every item of a list. `keep` can shrink or drop an item before the next arrives. */
  list<T, Kept>(
    how: ReadOptions,
    request: () => Promise<Page<T>>,
    keep: (item: T) => Kept | undefined,
  ): Promise<Kept[]>;
}

export function createAgentsApi(
  client: Anthropic,
  pacer: ReadPacer,
  timing: Timing,
  metrics: Metrics,
  sharedNow: SharedClock,
): AgentsApi {
  async function read<T>({ priority, signal }: ReadOptions, request: () => Promise<T>): Promise<T> {
    for (;;) {
      await pacer.take(priority, signal);
      try {
        return await request();
      } catch (error) {
        if (statusOf(error) !== 429 || isRefusal(error)) throw error;
        metrics.throttled.inc({ service: "anthropic" });
        await pacer.pause(throttledMs(error) ?? 0);
      }
    }
  }

  async function* pages<T>(how: ReadOptions, request: () => Promise<Page<T>>): AsyncGenerator<T[]> {
    for (let page = await read(how, request); ; page = await read(how, page.getNextPage.bind(page))) {
      yield page.getPaginatedItems();
      if (!page.hasNextPage()) return;
    }
  }

  return {
    client,
    sharedNow,
    timing,
    metrics,
    read,
    pages,
    async list(how, request, keep) {
      const kept = [];
      for await (const page of pages(how, request)) kept.push(...page.flatMap((item) => keep(item) ?? []));
      return kept;
    },
  };
}
