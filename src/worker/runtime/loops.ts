import type { SharedClock } from "../../run/time.js";
import { FencedError } from "../../store/lease.js";
import { UnreadableRunError } from "../../store/parse.js";
import { backoffMs, sleep } from "../../support/async.js";
import type { Logger } from "../../support/log.js";

type Step<Context> = (context: Context) => Promise<number | undefined>;

/** Runs loops side by side, each one at a time, so that a slow or failing one holds up no other. */
export interface Loops<Context> {
  /**
   * Returns a function that has this loop alone look again. A background loop's wish to look again does not keep
   * the run from resting.
   */
  add(name: string, loop: Step<Context>, options?: { background: boolean }): () => void;
  /** Has every loop look again. */
  tick(): void;
  /**
   * Runs a task beside the loops until it succeeds, and then has them look again. It does nothing while a task with
   * the same id is under way.
   */
  spawn(task: () => Promise<unknown>, id?: string): void;
  /** Whether no task is under way, and no loop but the background ones is at work or has more to do. */
  isIdle(): boolean;
  /** Runs a task until it succeeds or the owner stops, for a caller that keeps count of its own tasks. */
  persist(task: () => Promise<unknown>): Promise<void>;
  /** Stops the owner if the error is one that no retry can mend. */
  stopIfFatal(error: unknown): void;
  /** Resolves when the tasks under way have ended. */
  finished(): Promise<unknown>;
}

interface Slot<Context> {
  name: string;
  loop: Step<Context>;
  background: boolean;
  running: boolean;
  again: boolean;
  timer?: NodeJS.Timeout;
}

/** `waitAfter` gives the wait after an error for which the usual backoff is too short. */
export function createLoops<Context>(
  stop: AbortController,
  sharedNow: SharedClock,
  context: () => Context,
  log: () => Logger,
  waitAfter: (error: unknown) => Promise<void> | undefined,
): Loops<Context> {
  const { signal } = stop;
  const slots: Slot<Context>[] = [];
  const tasks = new Set<Promise<void>>();
  const spawned = new Set<unknown>();
  let ticking = false;

  function stopIfFatal(error: unknown): void {
    if (error instanceof FencedError || error instanceof UnreadableRunError) stop.abort(error);
  }

  async function retry(task: () => Promise<unknown>, name?: string): Promise<void> {
    for (let failures = 1; !signal.aborted; failures++) {
      try {
        return void (await task());
      } catch (err) {
        stopIfFatal(err);
        if (signal.aborted) return;
        log().warn({ err, loop: name }, "step failed; trying again");
        await (waitAfter(err) ?? sleep(backoffMs(failures), signal).catch(() => {}));
      }
    }
  }

  function persist(task: () => Promise<unknown>, name?: string): Promise<void> {
    const running: Promise<void> = retry(task, name).finally(() => tasks.delete(running));
    tasks.add(running);
    return running;
  }

  const isIdle = (): boolean =>
    !ticking && spawned.size === 0 && slots.every((slot) => slot.background || !(slot.running || slot.timer));

  function run(slot: Slot<Context>): void {
    slot.again = true;
    if (slot.running || signal.aborted) return;
    slot.running = true;
    void persist(async () => {
      do {
        slot.again = false;
        clearTimeout(slot.timer);
        slot.timer = undefined;
        const atMs = await slot.loop(context());
        if (atMs !== undefined && !signal.aborted) slot.timer = setTimeout(tick, timerMs(atMs - sharedNow()));
      } while (slot.again && !signal.aborted);
      slot.running = false;
      if (!slot.background && isIdle()) for (const other of slots) if (other.background) run(other);
    }, slot.name);
  }

  function tick(): void {
    if (ticking) return;
    ticking = true;
    setImmediate(() => {
      ticking = false;
      slots.forEach(run);
    });
  }

  signal.addEventListener("abort", () => {
    for (const slot of slots) clearTimeout(slot.timer);
  });

  return {
    tick,
    isIdle,
    persist,
    stopIfFatal,
    spawn(task, id) {
      if (spawned.has(id ?? task)) return;
      spawned.add(id ?? task);
      void persist(task).then(() => {
        spawned.delete(id ?? task);
        tick();
      });
    },
    finished: () => Promise.all(tasks),
    add(name, loop, options) {
      const slot = { name, loop, background: options?.background ?? false, running: false, again: false };
      slots.push(slot);
      return () => run(slot);
    },
  };
}

/** A timer past 24 days would fire at once. */
function timerMs(waitMs: number): number {
  return Math.min(Math.ceil(waitMs) + 1, 2 ** 31 - 1);
}

export function earliest(times: (number | undefined)[]): number | undefined {
  const first = Math.min(...times.map((time) => time ?? Infinity));
  return first === Infinity ? undefined : first;
}
