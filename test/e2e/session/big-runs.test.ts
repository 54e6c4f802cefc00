import { describe } from "vitest";
import { scenario } from "../../harness/scenario.js";
import { callsTo, finish, heardBy } from "./support.js";

const feed = { config: { defaults: { subagent_threads: "C0FEED" } } };

scenario(
  "a workflow's Stop asks the coordinator once, claims no more, and at the cap says that it cannot yet",
  async (world) => {
    const { slack, ana, bob, expect } = world;
    const { session, card: thread } = await world.run();
    const workflow = session.workflow("audit");
    workflow.agent("scanner");
    const card = await slack.waitForMessage({ text: "Workflow audit", button: "Stop", thread });
    await bob.click(card, "Stop");
    await bob.waitForPrivate("Only @ana can stop this run");

    await Promise.all([ana.click(card, "Stop"), ana.click(card, "Stop")]);
    expect((await session.nextMessage()).text).toContain(`end the workflow run ${workflow.id}`);
    await slack.waitForMessage({ text: "Only the coordinator can end a workflow", thread });
    await slack.waitForEdit(card, "stopping");
    workflow.ends("stopped");
    await finish(world, session);
    expect(card.text).toContain("stopped");
    expect(session.accepted("user.interrupt")).toEqual([]);
    expect(heardBy(session)).toHaveLength(2);

    const paused = await world.run("spend it all");
    paused.session.workflow("sweep").agent("scanner").spends(1_000);
    await slack.waitForMessage({ button: "Raise budget", thread: paused.card });
    await ana.click(await slack.waitForMessage({ text: "Workflow sweep", thread: paused.card }), "Stop");
    await slack.waitForMessage({ text: /pressed Stop.*paused at its budget/, thread: paused.card });
    expect(heardBy(paused.session)).toHaveLength(1);
  },
);

scenario("stopping the run also asks for its workflow's end; a failure shows on the card", async (world) => {
  const { slack, ana, expect } = world;
  const { session, card: thread } = await world.run();
  const workflow = session.workflow("audit");
  const card = await slack.waitForMessage({ text: "Workflow audit", thread });
  await ana.click(thread, "Stop");
  expect((await session.nextMessage()).text).toContain("End every open workflow run (audit)");
  expect(session.received.map(({ type }) => type).slice(1)).toEqual(["user.interrupt", "user.message"]);
  await slack.waitForMessage({ text: "Stopping does not end a workflow", thread });
  workflow.ends({ type: "timeout_error", message: "ran for too long" });
  await slack.waitForEdit(card, /failed.*ran out of time/s);
});

scenario("subagents move to the companion channel, linked both ways", feed, async (world) => {
  const { slack, ana, expect } = world;
  const channel = slack.addChannel("feed");
  const { session, card } = await world.run();
  const reviewer = session.subagent("reviewer", "read the diff");
  const own = await slack.waitForMessage({ text: /^reviewer/, channel, thread: null });
  const leadsTo = (from: typeof card) => from.links.map(({ url }) => slack.follow(url));
  await expect.poll(() => leadsTo(card)).toContain(own);
  await expect.poll(() => leadsTo(own)).toContain(card);
  await slack.waitForMessage({ text: "read the diff", channel, thread: own });

  const remark = await ana.say("mind the tests", { thread: own });
  expect((await session.nextMessage()).text).toMatch(/about your subagent reviewer.*mind the tests/s);
  await expect.poll(() => remark.reactions).toHaveLength(1);

  reviewer.asks("bash", { command: "git log" });
  await slack.waitForMessage({ button: "Allow", channel: slack.general, thread: card });
  await ana.click(await slack.waitForEdit(own, { button: "Stop" }), "Stop");
  await reviewer.nextInterrupt();
  expect(slack.messages(slack.general)).toEqual([card]);
});

const companions = { C0OPS: { subagent_threads: "C0SHARED" }, C0DEV: { subagent_threads: "C0LOCKED" } };

scenario(
  "subagents stay in a private channel or a DM, and where the companion is shared outside or out of reach",
  { config: { ...feed.config, channels: companions } },
  async (world) => {
    const { slack, people, expect } = world;
    const unused = [slack.addChannel("feed"), slack.addChannel("shared", { extShared: true })];
    slack.addChannel("locked", { kind: "private", bot: false });
    const places = [
      slack.addChannel("hr", { kind: "private", members: [people.ana] }),
      slack.dmWith(people.ana),
      slack.addChannel("ops"),
      slack.addChannel("dev"),
    ];
    await Promise.all(
      places.map(async (channel) => {
        (await world.run(`work in ${channel.id}`, { channel })).session.subagent("reviewer");
        await slack.waitForMessage({ text: /^reviewer/, channel, thread: null });
      }),
    );
    expect(unused.flatMap((channel) => slack.findMessages({ channel }))).toEqual([]);
  },
);

scenario(
  "if the companion is archived, subagents old and new come to the run's channel",
  feed,
  async (world) => {
    const { slack, expect } = world;
    const companion = slack.addChannel("feed");
    const { session } = await world.run("first");
    const later = await world.run("second");
    const reviewer = session.subagent("reviewer", "read the diff");
    await slack.waitForMessage({ text: "read the diff", channel: companion });
    slack.archive(companion);
    later.session.subagent("tester").reports("Green.");
    later.session.says("All done.");
    reviewer.says("Halfway.");
    const thread = await slack.waitForMessage({ text: /^reviewer/, channel: slack.general, thread: null });
    reviewer.reports("Fine.");
    await finish(world, session, later.session);
    for (const text of ["read the diff", "Halfway.", "Fine."])
      expect(slack.findMessages({ text, thread })).toHaveLength(1);
    expect(slack.findMessages({ text: "All done.", thread: later.card })).toHaveLength(1);
    expect(slack.findMessages({ text: "reports\nGreen.", channel: slack.general })).toHaveLength(1);
    expect([session, later.session].flatMap((each) => each.accepted("user.interrupt"))).toEqual([]);
  },
);

scenario(
  "a finished subagent's card offers Archive once places are short",
  { config: { defaults: { stoppers: ["requester", "U0CAT"] } } },
  async (world) => {
    const { slack, ana, bob, cat, expect } = world;
    const { session, card } = await world.run();
    const reviewer = session.subagent("reviewer");
    const own = await slack.waitForMessage({ text: /^reviewer/, thread: null });
    expect(own.buttons).toEqual(["Stop"]);
    reviewer.reports("Fine.");
    await slack.waitForEdit(own, /^reviewer · ✅ done.*\nFine\.$/);
    expect(own.buttons).toEqual([]);
    for (let number = 2; number <= 20; number++) session.subagent(`worker ${number}`, "");
    const stale = slack.snapshot(await slack.waitForMessage({ text: /^reviewer/, button: "Archive" }));

    session.delegates(reviewer, "once more");
    await cat.click(stale, "Archive");
    await slack.waitForMessage("asked to archive a subagent, but that did not happen");
    reviewer.reports("Still fine.");
    await slack.waitForMessage({ text: "Still fine.", button: "Archive" });
    await bob.click(own, "Archive");
    await bob.waitForPrivate("Only @ana");
    expect(reviewer.archived).toBe(false);
    await ana.click(own, "Archive");
    await slack.waitForEdit(own, "archived");
    await slack.waitForEdit(card, /reviewer\s+\S+ archived/);
    expect(reviewer.archived).toBe(true);
    expect(own.buttons).toEqual([]);
  },
);

// Apart from the others, since so many events would keep their apps from acknowledging in time.
describe("at full size", () => {
  scenario("a workflow of 1,000 agents is one card, and its approvals still arrive", async (world) => {
    const { slack, ana, expect } = world;
    const { session, card: thread } = await world.run();
    const workflow = session.workflow("audit", { phases: ["scan", "fix", "verify"] });
    workflow.phase("scan");
    for (let n = 0; n < 998; n++) workflow.agent("scanner").reports("clean");
    workflow.phase("fix");
    workflow.agent("idler");
    const fixer = workflow.agent("fixer");
    const card = await slack.waitForMessage({ text: "1000 agents · 2 working · 998 finished", thread });
    expect(card.text).toMatch(/Workflow audit.*running\s+✓ scan\s+… fix\s+○ verify/);

    const call = fixer.asks("bash", { command: "rm old.log" });
    const request = await slack.waitForMessage({ text: "fixer", button: "Allow", thread });
    await ana.click(request, "Allow");
    await expect(call.answer).resolves.toMatchObject({ result: "allow" });
    await slack.waitForEdit(request, "Allowed by @ana");
    call.finish();
    workflow.ends();
    await finish(world, session);

    expect(card.text).toMatch(/completed.*1000 agents · 1000 finished/s);
    expect(card.buttons).toEqual([]);
    expect(slack.findMessages()).toEqual([thread, card, request]);
    expect([...callsTo(world, "threads.stream"), ...callsTo(world, "threads.events")]).toEqual([]);
  });
});
