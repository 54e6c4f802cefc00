import { scenario } from "../../harness/scenario.js";
import { notified, rest } from "./support.js";

const cardOf = ({ slack }, name) => slack.waitForMessage({ text: new RegExp(`^${name} · `), thread: null });
const threadText = ({ slack }, card) =>
  slack
    .thread(card)
    .map(({ text }) => text)
    .join("\n");
/** The messages in this workspace that a message links to. */
const linkedFrom = ({ slack }, { links }) => links.flatMap(({ url }) => slack.follow(url) ?? []);

scenario("a subagent has a card and a thread, which a follow-up reuses", async (world) => {
  const { slack, expect } = world;
  const { session, card } = await world.run();
  const analyst = session.subagent("analyst", "find the slow query");
  const own = await cardOf(world, "analyst");
  expect(own.text).toMatch(/⏳ working\npart of “tidy the logs”/);

  await slack.waitForMessage({ text: "find the slow query", thread: own });
  const live = analyst.writes().delta("Reading the");
  await slack.waitForMessage({ text: "analyst is writing\nReading the", thread: own });
  live.finish("Reading the schema.");
  analyst.uses("read", { file_path: "schema.sql" }, "create table orders");
  analyst.reports("Found a lock.");
  session.endsTurn();
  await rest(world);
  expect(own.text).toContain("✅ done");
  expect(linkedFrom(world, own)).toEqual([card]);
  expect(linkedFrom(world, card)).toEqual([own]);

  await world.ana.say("whose lock?", { thread: card });
  await session.nextMessage();
  session.delegates(analyst, "find who holds it");
  await slack.waitForEdit(own, { text: "⏳ working", button: "Stop" });
  analyst.reports("The nightly job.");
  session.endsTurn();
  await rest(world);
  expect(threadText(world, own).split("\n")).toEqual([
    ...["Task from Lead", "find the slow query", "analyst", "Reading the schema."],
    ...["Activity · 1 tool call", "analyst reports", "Found a lock."],
    ...["Task from Lead", "find who holds it", "analyst reports", "The nightly job."],
  ]);
  expect(threadText(world, card)).toBe("whose lock?");
  expect(slack.messages(slack.general)).toEqual([card, own]);
});

const withSelf = { agent: { multiagent: { type: "coordinator", agents: [{ type: "self" }] } } };

scenario("copies of one agent, and of the coordinator, are numbered", withSelf, async (world) => {
  const { slack, expect } = world;
  const { session } = await world.run();
  session.subagent("tester", "test the parser");
  session.subagent("Lead", "plan the rest");
  session.subagent("tester", "test the printer").asks("bash", { command: "npm test" });

  await slack.waitForMessage({ text: "tester #2 wants to run bash", button: "Allow" });
  const tasks = { tester: "test the parser", "Lead #2": "plan the rest", "tester #2": "test the printer" };
  for (const [name, task] of Object.entries(tasks)) {
    const own = await cardOf(world, name);
    expect((await slack.waitForMessage(task)).threadTs).toBe(own.ts);
  }
});

scenario("a subagent that finishes before its stream opens is filled in from history", async (world) => {
  const { agents, expect } = world;
  const { session } = await world.run();
  const opening = agents.faults.hold("threads.stream", "before");
  const analyst = session.subagent("analyst", "find the slow query");
  await opening.reached;
  analyst.says("Looking.");
  analyst.uses("grep", { pattern: "orders" }, "3 matches");
  analyst.reports("Found a lock.");
  session.endsTurn();
  opening.release();

  await rest(world);
  const own = await cardOf(world, "analyst");
  expect(own.text).toContain("✅ done");
  expect(threadText(world, own)).toMatch(/find the slow query.*Looking\..*1 tool call.*Found a lock\.$/s);
});

scenario(
  "a coordinator that ends its turn early is still followed when a report wakes it",
  { realRates: true },
  async (world) => {
    const { slack, expect } = world;
    const { session, card } = await world.run();
    const analyst = session.subagent("analyst");
    session.says("I'll wait for the analyst.");
    session.takes(120_000);
    session.endsTurn();
    await slack.waitForMessage("I'll wait for the analyst.");
    // At Slack's pace these take longer to show than a run needs to come to rest.
    for (const step of ["one", "two"]) {
      analyst.says(`Step ${step}.`);
      await slack.waitForMessage(`Step ${step}.`);
    }
    expect(card.text).toMatch(/^Lead · ⏳ Working/);
    expect(notified(world)).toEqual([]);

    analyst.reports("Found a lock.");
    session.says("The cause is a lock.");
    session.endsTurn();
    await rest(world);
    expect(threadText(world, card)).toMatch(/The cause is a lock\.\n@ana Lead has finished/);
    expect(notified(world)).toEqual(["U0ANA"]);
  },
);

scenario(
  "the advisor is a line in the thread, with its advice or why there is none, and Skip ends it alone",
  async (world) => {
    const { slack, expect } = world;
    const { session, card } = await world.run();
    const endings = [
      [(advisor) => advisor.advise("Check the **locks**."), /^Advisor\nCheck the locks\.$/],
      [(advisor) => advisor.redact(), /advice is redacted/],
      [(advisor) => advisor.fail(), /consultation failed; the agent goes on/],
    ];
    for (const [end, words] of endings) {
      const advisor = session.consults();
      const line = await slack.waitForMessage({
        text: "Consulting the advisor",
        button: "Skip",
        thread: card,
      });
      end(advisor);
      await slack.waitForEdit(line, words);
      expect(line.buttons).toEqual([]);
    }

    const late = session.consults();
    const line = await slack.waitForMessage({ button: "Skip" });
    late.ends();
    await slack.waitForEdit(line, ({ buttons }) => buttons.length === 0);
    late.advise("Better late.");
    await slack.waitForEdit(line, /^Advisor\nBetter late\.$/);
    expect(slack.thread(card)).toHaveLength(4);
    expect(slack.messages(slack.general)).toEqual([card]);

    const skipped = session.consults();
    const last = await slack.waitForMessage({ text: "Consulting the advisor", button: "Skip", thread: card });
    await world.ana.click(last, "Skip");
    await skipped.nextInterrupt();
    await slack.waitForEdit(last, "The consultation was skipped");
    expect(last.buttons).toEqual([]);
    session.says("I will manage alone.");
    session.endsTurn();
    await rest(world);
    expect(session.received.slice(1)).toMatchObject([{ session_thread_id: skipped.threadId }]);
    expect(card.text).toContain("✅ Done");
  },
);

scenario("the run card holds 25 subagents, the blocked one first, each linked", async (world) => {
  const { slack, expect } = world;
  const { session, card } = await world.run("a <long> & tedious prompt ".repeat(100).trim());
  // With no tasks to post, the 25 cards take half as long at Slack's one post a second.
  const team = Array.from({ length: 25 }, (_, index) => session.subagent(`${index} ${"<&>".repeat(40)}`, ""));
  team[0].reports("Done already.");
  team[24].asks("bash", { command: "psql" });

  await slack.waitForEdit(card, () => linkedFrom(world, card).length === 25, { timeoutMs: 80_000 });
  const listed = card.text.split("\n").filter((line) => /^\d+ <&>/.test(line));
  expect(listed).toHaveLength(25);
  expect(listed[0]).toMatch(/^24 .*waiting for approval/);
  expect(listed[24]).toMatch(/^0 .*done/);
  expect(linkedFrom(world, card).map(({ text }) => Number.parseInt(text, 10))).toEqual(
    listed.map((line) => Number.parseInt(line, 10)),
  );
});
