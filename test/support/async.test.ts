import { setImmediate } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { withDeadline } from "../../src/support/async.js";

setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc");

test("a deadline passes even if garbage is collected first", async () => {
  const signal = withDeadline(new AbortController().signal, 200);
  // A weak reference holds until the turn that made it is over.
  await setImmediate();
  collectGarbage();
  await expect.poll(() => signal.reason?.name).toBe("TimeoutError");
});

test("a signal aborts before its deadline, with its own reason", () => {
  const owner = new AbortController();
  const signal = withDeadline(owner.signal, 60_000);
  expect(signal.aborted).toBe(false);
  owner.abort("shutting down");
  expect(signal.reason).toBe("shutting down");
});
