import { OVERLAP_MS } from "../../../src/run/bookmark.js";
import { scenario } from "../../harness/scenario.js";

scenario("a woken run lists no old call, asks and answers as ever, and repeats nothing", async (world) => {
  const { slack, agents, ana, expect } = world;
  const { session, card } = await world.run();
  for (let step = 0; step < 30; step++) session.uses("grep", { pattern: `step ${step}` }, "ok");
  session.says("Still looking.");
  session.takes(2 * OVERLAP_MS);
  session.uses("read", { file_path: "a.log" }, "ok");
  session.says("It is the disk.");
  session.endsTurn();
  await slack.waitForMessage({ text: "It is the disk.", thread: card });
  await expect.poll(world.isAtRest).toBe(true);

  const callsBefore = agents.calls.length;
  await ana.say("Then clear it.", { thread: card });
  await session.nextMessage();
  const call = session.asks("bash", { command: "rm old.log" });
  await ana.click(await slack.waitForMessage({ button: "Allow", thread: card }), "Allow");
  await call.answer;
  session.says("Cleared.");
  session.endsTurn();
  await slack.waitForMessage({ text: "Cleared.", thread: card });
  await expect.poll(world.isAtRest).toBe(true);

  const listings = agents.calls.slice(callsBefore).filter(({ route }) => route === "events.list");
  const [outlines, others] = [true, false].map((is) => listings.filter(({ query }) => !!query.types === is));
  expect(outlines).toHaveLength(1);
  expect(others.length).toBeGreaterThan(0);
  expect(others.filter(({ query }) => !query["created_at[gte]"])).toEqual([]);
  for (const text of ["Still looking.", "31 tool calls"])
    expect(slack.findMessages({ text, thread: card })).toHaveLength(1);
});
