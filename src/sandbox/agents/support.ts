import { randomUUID } from "node:crypto";

export function newId(prefix: string): string {
  return `${prefix}_01${randomUUID().replaceAll("-", "").slice(-22)}`;
}

export interface Deferred<T> {
  promise: Promise<T>;
  resolve(value: T): void;
  reject(reason: Error): void;
}

/** A promise that may be rejected while nobody waits for it. */
export function deferred<T>(): Deferred<T> {
  let settlers!: Omit<Deferred<T>, "promise">;
  const promise = new Promise<T>((resolve, reject) => {
    settlers = { resolve, reject };
  });
  promise.catch(() => {});
  return { promise, ...settlers };
}

export interface Mailbox<T> {
  put(item: T): void;
  /** The oldest matching item that nobody has taken, now or once it comes. */
  take(matches?: (item: T) => boolean): Promise<T>;
}

export function createMailbox<T>(): Mailbox<T> {
  const items = new Set<T>();
  const takers = new Set<{ matches(item: T): boolean; resolve(item: T): void }>();
  return {
    put(item) {
      for (const taker of takers) {
        if (!taker.matches(item)) continue;
        takers.delete(taker);
        return taker.resolve(item);
      }
      items.add(item);
    },
    take(matches = () => true) {
      for (const item of items) {
        if (!matches(item)) continue;
        items.delete(item);
        return Promise.resolve(item);
      }
      return new Promise((resolve) => takers.add({ matches, resolve }));
    },
  };
}

export interface Clock {
  /** The service's timestamps can differ by a single microsecond, which `Date` cannot tell apart. */
  stamp(): string;
  advance(ms: number): void;
}

export function createClock(skewMs: () => number): Clock {
  let aheadMs = 0;
  let lastMicros = 0;
  return {
    stamp() {
      lastMicros = Math.max(lastMicros + 1, (Date.now() + skewMs() + aheadMs) * 1000);
      const micros = String(lastMicros % 1000).padStart(3, "0");
      return `${new Date(Math.floor(lastMicros / 1000)).toISOString().slice(0, -1)}${micros}Z`;
    },
    advance(ms) {
      aheadMs += Math.round(ms);
    },
  };
}

export function textBlocks(text: string): { type: "text"; text: string }[] {
  return [{ type: "text", text }];
}

export function textOf(content: readonly { type: string; text?: string }[] = []): string {
  return content.flatMap((block) => block.text ?? []).join("\n");
}
