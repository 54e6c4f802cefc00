import { within } from "./async.js";
import type { Logger } from "./log.js";

/** With Redis or Slack away, a step of a shutdown could wait for ever. */
const STEP_MS = 5_000;

/** Undoes what was set up, last first. A step that fails or hangs does not keep the rest from running. */
export interface Closers {
  add(step: () => unknown, limitMs?: number): void;
  close(): Promise<void>;
}

export function createClosers(log: Logger): Closers {
  const steps: { step: () => unknown; limitMs: number }[] = [];
  return {
    add: (step, limitMs = STEP_MS) => void steps.push({ step, limitMs }),
    async close() {
      for (const { step, limitMs } of steps.splice(0).reverse()) {
        await within(limitMs, Promise.resolve().then(step)).catch((err) =>
          log.warn({ err }, "could not close cleanly"),
        );
      }
    },
  };
}
