import fc from "fast-check";
import { onTestFinished, test, vi } from "vitest";
import { checkPromises, Model, sequences } from "./commands.js";
import { pureSystem } from "./pure-system.js";

const service = fc.record({
  messagesAtInterrupt: fc.constantFrom("read-after", "read-before", "start-turn"),
  staleConfirmations: fc.constantFrom("refuse", "ignore"),
  clockSkewMs: fc.constantFrom(0, 10_000, -10_000),
});

test("whatever people, agents and faults do, the pure transitions keep the promises", async () => {
  vi.useFakeTimers({ toFake: ["Date"], now: Date.UTC(2030, 0) });
  onTestFinished(() => void vi.useRealTimers());
  const property = fc.asyncProperty(
    sequences(25),
    fc.constantFrom(0, 10_000, -10_000),
    service,
    async (commands, slackSkewMs, settings) => {
      const [model, real] = [new Model(), await pureSystem(slackSkewMs, settings)];
      await fc.asyncModelRun(() => ({ model, real }), commands);
      await checkPromises(model, real);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 400 });
});
