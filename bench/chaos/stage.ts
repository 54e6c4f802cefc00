import { setMaxListeners } from "node:events";
import { setTimeout } from "node:timers/promises";
import type { ThreadDriver } from "../../src/sandbox/agents/driver/thread-driver.js";
import type { Timing } from "../../src/support/timing.js";
import type { World } from "../../test/harness/world.js";

const POLL_MS = 100;

/** Something that must be so exactly once. */
export interface Check {
  what: string;
  count(): number;
}

export type Stage = ReturnType<typeof createStage>;

/** What the scripts and the faults share. */
export function createStage(world: World, timing: Timing) {
  const end = new AbortController();
  const { signal } = end;
  setMaxListeners(0, signal);
  const startedAt = Date.now();
  const checks: Check[] = [];
  const scripts: Promise<void>[] = [];
  const journal: string[] = [];
  let marks = 0;

  const sleep = (ms: number) => setTimeout(ms, undefined, { signal });

  /** Gives the first truthy value, or undefined once the time is up. */
  async function within<T>(ms: number, find: () => T | Promise<T>): Promise<T | undefined> {
    for (const lastAt = Date.now() + ms; ; await sleep(POLL_MS)) {
      const found = await find();
      if (found) return found;
      if (Date.now() >= lastAt) return undefined;
    }
  }

  const until = <T>(find: () => T | Promise<T>) => within(Infinity, find) as Promise<NonNullable<T>>;
  const expect = (what: string, count: Check["count"]) => void checks.push({ what, count });

  /** A script, a fault or a process that breaks down leaves its work undone, which counts as lost. */
  function broke(who: string, error: unknown): void {
    if (!signal.aborted) expect(`${who} broke down: ${(error as Error).stack ?? error}`, () => 0);
  }

  return {
    world,
    timing,
    signal,
    checks,
    scripts,
    journal,
    sleep,
    within,
    until,
    expect,
    broke,
    /** Every thread that a script plays. */
    threads: [] as ThreadDriver[],
    /** When a worker may have been parted from a run. */
    upsets: [] as { fromMs: number; toMs: number }[],
    /** Repeats that fell in one of the windows of docs/architecture.md. */
    windows: [] as string[],
    /** Ends every wait. */
    end: () => end.abort(),
    /** A word that occurs nowhere else, and in no other mark. */
    mark: (name: string) => `${name}${String(++marks).padStart(4, "0")}`,
    note: (text: string) =>
      void journal.push(`${Date.now()} ${((Date.now() - startedAt) / 1000).toFixed(1)} s  ${text}`),
    /** Lets a script go on by itself. */
    play: (who: string, script: () => Promise<void>) =>
      void scripts.push(script().catch((error) => broke(who, error))),
  };
}
