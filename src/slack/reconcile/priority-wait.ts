import type { Priority } from "../../run/delivery.js";

/** A wait at some priority, which is cut short when something more urgent joins the same write. */
export interface PriorityWait {
  /** False if it was cut short; the caller then starts over. */
  wait(priority: Priority, until: (signal: AbortSignal) => Promise<void>): Promise<boolean>;
  hurry(priority: Priority): void;
}

export function createPriorityWait(signal: AbortSignal): PriorityWait {
  let current: { priority: Priority; abort(): void } | undefined;
  return {
    async wait(priority, until) {
      signal.throwIfAborted();
      const controller = new AbortController();
      const abort = (): void => controller.abort();
      current = { priority, abort };
      signal.addEventListener("abort", abort);
      try {
        await until(controller.signal);
        return true;
      } catch (error) {
        if (signal.aborted || !controller.signal.aborted) throw error;
        return false;
      } finally {
        signal.removeEventListener("abort", abort);
        current = undefined;
      }
    },
    hurry(priority) {
      if (current && priority < current.priority) current.abort();
    },
  };
}
