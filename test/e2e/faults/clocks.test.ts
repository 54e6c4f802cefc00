import { expect, onTestFinished, test, vi } from "vitest";
import { createWorld } from "../../harness/world.js";

const hostNow = Date.now;

// They change the clock of the whole process, the stand-ins' included, so they run one at a time.
test.each([
  ["before it starts", 60_000, 0],
  ["when a timer is already set", 0, 1_500],
])("a request expires by Redis's clock, though the host's gets ahead %s", async (_, firstMs, laterMs) => {
  let aheadMs = firstMs;
  vi.spyOn(Date, "now").mockImplementation(() => hostNow() + aheadMs);
  onTestFinished(() => void vi.restoreAllMocks());
  const world = await createWorld({ config: { defaults: { expire_after: "3s" } }, timing: { lingerMs: 0 } });
  onTestFinished(world.close);
  const { session, card } = await world.run();
  const askedAt = hostNow();
  const call = session.asks("bash", { command: "make deploy" });
  await world.slack.waitForMessage({ text: "make deploy", thread: card });
  await expect.poll(world.isAtRest).toBe(true);

  if (laterMs > 0) {
    await world.stop();
    aheadMs = laterMs;
    await world.start();
  }
  expect(await call.answer).toMatchObject({ result: "deny" });
  expect(hostNow()).toBeGreaterThanOrEqual(askedAt + 3_000);
});
