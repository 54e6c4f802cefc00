import { scenario } from "../../harness/scenario.js";

scenario("no call that was open at a Stop can be allowed", async (world) => {
  const { slack, ana, expect } = world;
  const { session, card } = await world.run();
  session.asks("bash", { command: "rm -r /data" });
  const request = await slack.waitForMessage({ button: "Allow", thread: card });
  const asPosted = { ...request };
  const release = session.holdInterrupts();

  await ana.click(card, "Stop");
  await ana.click(asPosted, "Allow");
  await ana.waitForPrivate(/already settled.*Stop/);
  release();
  await expect.poll(world.isAtRest).toBe(true);
  expect(session.received.filter((event) => "result" in event && event.result === "allow")).toEqual([]);
});
