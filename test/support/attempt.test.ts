import { expect, onTestFinished, test, vi } from "vitest";
import { stampAttempt } from "../../src/support/attempt.js";

test("a time that was slow to store is replaced by one from after the stall", async () => {
  vi.useFakeTimers({ toFake: ["Date"], now: 0 });
  onTestFinished(() => void vi.useRealTimers());
  const stored: number[] = [];
  const { at } = await stampAttempt(async (time) => {
    if (stored.push(time) === 1) vi.setSystemTime(8_000);
  });
  expect({ at, stored }).toEqual({ at: 8_000, stored: [0, 8_000] });
});
