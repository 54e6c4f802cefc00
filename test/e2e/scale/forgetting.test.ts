import { collectGarbage } from "../../harness/garbage.js";
import { scenario } from "../../harness/scenario.js";

scenario("a run at rest leaves nothing of its owner in the worker's memory", async (world) => {
  const { slack, ana, log, expect } = world;
  // Each owner makes a logger of its own, and holds it for as long as anything holds the owner.
  const loggers: WeakRef<object>[] = [];
  log.onChild = (child) => loggers.push(new WeakRef(child));

  const { session, card } = await world.run();
  const reviewer = session.subagent("reviewer");
  const call = reviewer.asks("bash", { command: "rm old.log" });
  await ana.click(await slack.waitForMessage({ button: "Allow", thread: card }), "Allow");
  await call.answer;
  reviewer.reports("All clear.");
  session.says("It is the disk.");
  session.endsTurn();
  await slack.waitForMessage({ text: "It is the disk.", thread: card });
  await expect.poll(world.isAtRest).toBe(true);

  expect(loggers).not.toEqual([]);
  const held = () => collectGarbage().then(() => loggers.filter((logger) => logger.deref()).length);
  await expect.poll(held, { interval: 1_000 }).toBe(0);
});
