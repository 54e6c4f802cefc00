import { expect, test } from "vitest";
import { withDeadline } from "../../src/support/async.js";
import { collectGarbage } from "../harness/garbage.js";

test("a deadline passes even if garbage is collected first", async () => {
  const signal = withDeadline(new AbortController().signal, 200);
  await collectGarbage();
  await expect.poll(() => signal.reason?.name).toBe("TimeoutError");
});

test("a signal aborts before its deadline, with its own reason", () => {
  const owner = new AbortController();
  const signal = withDeadline(owner.signal, 60_000);
  expect(signal.aborted).toBe(false);
  owner.abort("shutting down");
  expect(signal.reason).toBe("shutting down");
});
