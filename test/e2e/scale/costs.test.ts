import { OVERLAP_MS } from "../../../src/run/bookmark.js";
import { erasingWordsOf } from "../../../src/run/erasure.js";
import { key } from "../../../src/store/keys.js";
import { createRunStore } from "../../../src/store/runs.js";
import { collectGarbage } from "../../harness/garbage.js";
import { scenario } from "../../harness/scenario.js";

scenario("a woken run reads nothing old, and repeats none of it even when it replays all", async (world) => {
  const { slack, agents, redis, ana, people, expect } = world;
  const { id, session, card } = await world.run();
  const store = createRunStore(redis, 60_000);
  const records = async () => [...(await store.settled(id)).values()];
  const thread = () => slack.findMessages({ thread: card }).map(({ ts, text }) => `${ts} ${text}`);
  async function reply(text: string) {
    await ana.say(text, { thread: card });
    while (!(await session.nextMessage()).text.includes(text));
  }
  async function finishTurn(answer: string) {
    session.takes(2 * OVERLAP_MS);
    session.says(answer);
    session.endsTurn();
    await slack.waitForMessage({ text: answer, thread: card });
    await expect.poll(world.isAtRest).toBe(true);
  }

  for (let step = 0; step < 31; step++) session.uses("grep", { pattern: `step ${step}` }, "ok");
  session.says("Still looking.");
  await finishTurn("It is the disk.");

  const callsBefore = agents.calls.length;
  await reply("Clear the logs.");
  const denied = session.asks("bash", { command: "rm a.log" });
  await ana.click(await slack.waitForMessage({ button: "Allow", thread: card }), "Deny with reason");
  await ana.form();
  await ana.submit({ Reason: "a private reason" });
  await denied.answer;
  for (const command of ["rm b.log", "rm c.log"]) {
    const call = session.asks("bash", { command });
    await ana.click(await slack.waitForMessage({ text: command, button: "Allow", thread: card }), "Allow");
    await call.answer;
    call.finish("ok");
  }
  // The owner still has the reason in memory.
  await expect
    .poll(async () => {
      const snapshot = await store.read(id);
      return store.write(snapshot, erasingWordsOf(people.ana.id, snapshot, await records()), {});
    })
    .toBe("done");
  await finishTurn("Two are gone.");
  const listings = agents.calls.slice(callsBefore).filter(({ route }) => route === "events.list");
  const [outlines, others] = [true, false].map((is) => listings.filter(({ query }) => !!query.types === is));
  expect(outlines).toHaveLength(1);
  expect(others.length).toBeGreaterThan(0);
  expect(others.filter(({ query }) => !query["created_at[gte]"])).toEqual([]);
  const sizes = ["ledger", "settled", "sealed-calls"].map((part) => redis.hlen(key.run(id, part)));
  expect(await Promise.all(sizes)).toEqual([1, 1, 2]);
  expect((await redis.hkeys(key.run(id, "marks"))).join()).not.toContain("echo:");
  expect(JSON.stringify(await records())).not.toContain("a private reason");

  const before = thread();
  await redis.hdel(key.run(id, "run"), "readFrom");
  await reply("Is that all?");
  await finishTurn("That is all.");
  expect(thread().slice(0, before.length)).toEqual(before);
  expect(thread().slice(before.length).join()).not.toMatch(/rm |Two are gone|Clear the logs/);
  expect((await store.read(id))?.run.summary.recap).toMatchObject({ allowed: 2, denied: 1 });
  expect(await records()).toHaveLength(3);
  for (const text of ["Still looking.", "31 tool calls"])
    expect(slack.findMessages({ text, thread: card })).toHaveLength(1);

  // Only an owner that is already at work finds out that a sealed record is damaged.
  for (const field of await redis.hkeys(key.run(id, "sealed")))
    await redis.hset(key.run(id, "sealed"), field, "{");
  await ana.say("And now?", { thread: card });
  await slack.waitForMessage({ text: /cannot read what it stored/, thread: card });
});

scenario("with warm caches, a start makes four calls before its prompt is at the session", async (world) => {
  const { slack, agents, expect } = world;
  await world.run("warm up");
  const before = slack.calls.length;
  const { session } = await world.run("the second");

  const methods = slack.calls.slice(before).map(({ method }) => method);
  expect(methods.filter((method) => method !== "chat.update")).toEqual(["chat.postMessage"]);
  const routes = agents.calls.filter(({ sessionId }) => sessionId === session.id).map(({ route }) => route);
  expect(routes.slice(0, 2)).toEqual(["events.stream", "events.send"]);
  expect(agents.calls.filter(({ route }) => route.startsWith("agents."))).toEqual([]);
});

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
