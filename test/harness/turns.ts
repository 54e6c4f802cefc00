import { performance } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { createMutex } from "../../src/support/async.js";

// Tests run side by side, but Slack's three seconds for an ack are real. Starting is what costs CPU, and many
// starts at once would starve the apps that already run. So starts take turns.

/** For a child process, until it has loaded. */
export const inProcessTurn = createMutex();

const inTurn = createMutex();

async function isBusy() {
  const before = performance.eventLoopUtilization();
  await sleep(100);
  return performance.eventLoopUtilization(before).utilization > 0.6;
}

/** For work on this event loop: it begins once the loop has time to spare. */
export function whenThereIsRoom<T>(start: () => Promise<T>) {
  return inTurn(async () => {
    while (await isBusy());
    return start();
  });
}
