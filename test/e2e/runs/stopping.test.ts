import { DAY_MS } from "../../../src/store/keys.js";
import { scenario } from "../../harness/scenario.js";
import { audited, runThatAsks } from "../approvals/support.js";
import { closeLiveRun } from "../deciding/support.js";
import { sharedFiles } from "../recap/support.js";
import { finish, heardBy, type Scene } from "../session/support.js";

const allows = ({ received }: { received: readonly object[] }) =>
  received.filter((event) => "result" in event && event.result === "allow");

async function raise({ slack, ana }: Scene, dollars: string) {
  await ana.click(await slack.waitForMessage({ button: "Raise budget" }), "Raise budget");
  await ana.form("This run has spent");
  await ana.submit({ "New budget in dollars": dollars });
}

scenario(
  "behind a long tool it says Stopping, no open call can be allowed, and then all say Stopped",
  async (world) => {
    const { slack, ana, expect } = world;
    const { id, session, card } = await world.run();
    session.subagent("cleaner").asks("bash", { command: "rm -r /data" });
    session.uses("bash", { command: "sleep 600" });
    const request = await slack.waitForMessage({ button: "Allow", thread: card });
    const asPosted = slack.snapshot(request);
    await ana.say("hurry", { thread: card });
    await expect.poll(() => heardBy(session)).toHaveLength(2);
    const release = session.holdInterrupts();

    await ana.click(card, "Stop");
    await ana.click(asPosted, "Allow");
    await ana.waitForPrivate(/already settled.*Not run: cancelled by ana's Stop/);
    await slack.waitForEdit(card, "Stopping");
    expect(slack.findMessages("Stopped by")).toEqual([]);

    release();
    await slack.waitForMessage("Stopped by ana");
    await finish(world);
    expect(card.text).toContain("⏹️ Stopped");
    expect(request.text).toContain("Not run: cancelled by ana's Stop");
    expect(allows(session)).toEqual([]);
    await ana.command("/agent list");
    await ana.waitForPrivate(new RegExp(`Stopped.*${id}`));
  },
);

scenario("Close waits for a slow interrupt, and a reply meanwhile goes back", async (world) => {
  const { slack, ana, expect } = world;
  const { session, card } = await world.run();
  const release = session.holdInterrupts();
  await closeLiveRun(ana);
  await ana.say("one more thing", { thread: card });
  await ana.waitForPrivate(/being closed.*one more thing/s);
  await slack.waitForEdit(card, "Closing");
  await world.stop();
  await world.start();

  release();
  await slack.waitForEdit(card, "ana closed the run");
  expect(session.state.archived_at).not.toBeNull();
  expect(session.received.map(({ type }) => type)).toEqual(["user.message", "user.interrupt"]);
});

scenario("at the budget with a call open, Stop denies it and holds through a raise", async (world) => {
  const { slack, ana, expect } = world;
  const { session, card } = await world.run();
  const call = session.asks("bash", { command: "rm a.log" }, { idle: "never" });
  session.spends(1_000);
  await slack.waitForMessage({ button: "Raise budget" });
  await slack.waitForMessage({ button: "Allow" });

  await ana.click(card, "Stop");
  await expect(call.answer).resolves.toMatchObject({ result: "deny" });
  await slack.waitForEdit(card, "Paused at its budget");
  await raise(world, "20");
  await slack.waitForEdit(card, /Stopped.*of \$20/s);
  expect(session.status).toBe("idle");
  await slack.waitForMessage("not run, because of ana's Stop");
});

scenario("a stopped workflow's calls are denied until it has ended", async (world) => {
  const { slack, ana, expect } = world;
  const { session, card } = await world.run();
  const workflow = session.workflow("sweep", { outlastsInterrupts: true });
  const [first, second, broken] = ["a", "b", "c"].map((name) => workflow.agent(name));
  broken.fails("model_request_failed_error");
  const call = first.asks("bash", { command: "rm a.log" });
  await slack.waitForMessage({ button: "Allow" });

  await ana.click(card, "Stop");
  await expect(call.answer).resolves.toMatchObject({ result: "deny" });
  expect((await session.nextMessage()).text).toContain("End every open workflow run (sweep)");
  await expect(second.asks("bash", { command: "rm b.log" }).answer).resolves.toMatchObject({
    result: "deny",
  });
  await slack.waitForEdit(card, "Stopping");

  workflow.ends("completed");
  await finish(world, session);
  expect(card.text).toContain("⏹️ Stopped");
  expect(slack.findMessages(/sweep.*ended after a Stop.*1 failed/s)).toHaveLength(1);
});

for (const status of [500, 401]) {
  scenario(
    `while sends get ${status}, the cards say what has not arrived, and Close gets past a stuck raise`,
    async (world) => {
      const { slack, agents, ana, expect } = world;
      const { session, card } = await world.run();
      session.subagent("reviewer");
      session.asks("bash", { command: "rm a.log" }, { idle: "never" });
      session.spends(1_000);
      const request = await slack.waitForMessage({ button: "Allow" });
      agents.faults.onCall = ({ route }) =>
        ["events.send", "sessions.update"].includes(route) ? status : undefined;
      const why =
        status === 500
          ? "Anthropic answers with an error \\(500\\)"
          : "Anthropic does not accept the API key";

      await ana.click(request, "Allow");
      await slack.waitForEdit(request, new RegExp(`not delivered yet. ${why}`));
      await raise(world, "20");
      await slack.waitForEdit(card, new RegExp(`The raise is not delivered yet. ${why}`));

      await closeLiveRun(ana);
      await slack.waitForEdit(card, "ana closed the run");
      await finish(world);
      expect(slack.transcript()).not.toMatch(/not delivered yet|⏸️ paused|waiting for approval/);
      expect(allows(session)).toEqual([]);
    },
  );
}

for (const clockSkewMs of [10_000, -10_000]) {
  scenario(
    `with Slack's clock ${clockSkewMs} ms off, Stop cancels an earlier reply and no later one`,
    { slack: { clockSkewMs } },
    async (world) => {
      const { slack, ana, expect } = world;
      const { session, card } = await world.run();
      session.asks("bash", { command: "rm a.log" });
      await slack.waitForMessage({ button: "Allow" });
      await ana.say("before", { thread: card });
      await ana.waitForPrivate("Your reply is held");
      await ana.click(card, "Stop");
      await ana.say("after", { thread: card });
      await ana.waitForPrivate(/was stopped.*before/s);
      expect((await session.nextMessage()).text).toMatch(/after$/);
    },
  );
}

scenario("archiving a subagent in mid-task is confirmed, told, and erases no other's cost", async (world) => {
  const { slack, agents, ana, expect } = world;
  const { session } = await world.run();
  const [tester, reviewer] = [session.subagent("tester"), session.subagent("reviewer")];
  const costRead = agents.faults.hold(
    "threads.retrieve",
    "before",
    ({ threadId }) => threadId === reviewer.threadId,
  );
  const archived = agents.faults.hold("threads.archive", "after");
  reviewer.spends(1_000);
  await ana.click(await slack.waitForMessage({ text: /^tester.*paused/, thread: null }), "Archive");
  await ana.form("drops that task");
  await ana.submit();
  await archived.reached;
  costRead.release();
  const other = await slack.waitForMessage({ text: /^reviewer.*\$10/s, thread: null });
  archived.release();
  await slack.waitForMessage("ana archived tester before it had finished");
  await finish(world);
  expect(other.text).toContain("$10");

  await raise(world, "20");
  expect((await session.nextMessage()).text).toContain(
    `archived your subagent tester (thread ${tester.threadId})`,
  );
  reviewer.spends(150);
  reviewer.reports("Fine.");
  await slack.waitForEdit(other, "$11.50");
});

scenario("a key of another workspace does not end the run", async (world) => {
  const { slack, agents, ana, expect } = world;
  const { session, card } = await world.run();
  const call = session.asks("bash", { command: "rm a.log" });
  const request = await slack.waitForMessage({ button: "Allow" });
  agents.settings.keyOfAnotherWorkspace = true;
  agents.breakStreams("end");
  await slack.waitForMessage(/and the API key.*goes on once that is mended/);
  await ana.click(request, "Allow");

  agents.settings.keyOfAnotherWorkspace = false;
  await expect(call.answer).resolves.toMatchObject({ result: "allow" });
  await finish(world, session);
  expect(card.text).toContain("Done");
});

scenario("the thread is told what happens outside Slack", async (world) => {
  const { slack, agents, expect } = world;
  const { session, card } = await world.run();
  session.asks("bash", { command: "rm -r /" }, { permission: "deny", auto: "high_risk" });
  session.setBudgetInConsole(null);
  session.messageInConsole("look at <!channel> too");
  session.says("Looking.");
  session.backdate(31 * DAY_MS);
  agents.breakStreams("end");
  await finish(world, session);
  for (const text of [
    "denied automatically: high risk",
    "budget was removed",
    /Console.*look at <!channel> too/s,
    "over 30 days old",
  ])
    expect(slack.findMessages({ text, thread: card }), String(text)).toHaveLength(1);
  expect(card.text).toContain("$0, no budget");
});

const placeOfStop = ({ blocks }) => blocks.findIndex((block) => JSON.stringify(block).includes('"Stop"'));

scenario("Stop keeps its place, and a double click on it or on Transcript acts once", async (world) => {
  const { slack, ana, expect } = world;
  const { session, card } = await runThatAsks(world, "make one");
  session.asks("bash", { command: "make two" });
  await slack.waitForEdit(card, { button: "Review" });
  expect([placeOfStop(card), card.blocks[0].accessory.text.text]).toEqual([0, "Stop"]);

  const working = slack.snapshot(card);
  await Promise.all([ana.click(working, "Stop"), ana.click(working, "Stop")]);
  await slack.waitForEdit(card, { button: "Transcript" });
  await Promise.all([ana.click(card, "Transcript"), ana.click(card, "Transcript")]);
  await expect.poll(() => sharedFiles(world)).toHaveLength(1);
  expect([await audited(world, "stop"), await audited(world, "transcript")]).toEqual([
    ["U0ANA run"],
    ["U0ANA requested"],
  ]);
  expect(ana.privately()).toHaveLength(1);
});

scenario("a Stop at the budget hands a held reply back, and a raise then restarts nothing", async (world) => {
  const { slack, ana, expect } = world;
  const { session, card: thread } = await world.run();
  session.endsTurn("budget_reached");
  const notice = await slack.waitForMessage({ button: "Raise budget" });
  await ana.say("drop the table", { thread });
  await ana.waitForPrivate("Your reply is held");
  await ana.click(thread, "Stop");
  await ana.waitForPrivate(/not sent.*drop the table/s);

  await ana.click(notice, "Close");
  await ana.form("Closing stops its work");
  await ana.closeForm();
  await ana.click(notice, "Raise budget");
  await ana.form("This run has spent");
  await ana.submit({ "New budget in dollars": "20" });
  await slack.waitForEdit(thread, "Stopped");
  expect(session.accepted("user.message")).toHaveLength(1);
});

scenario(
  "a request's time starts once Slack shows it",
  { config: { defaults: { expire_after: "1s" } } },
  async (world) => {
    const { slack, redis, expect } = world;
    const { session } = await world.run();
    const mend = slack.fail("chat.postMessage", "500", { times: Infinity });
    const call = session.asks("bash", { command: "make deploy" });
    const openedAt = async () =>
      Number((await redis.zrange("switchboard:waiting", 0, 0, "WITHSCORES")).flat()[1]);
    await expect.poll(async () => Date.now() - (await openedAt())).toBeGreaterThan(1_500);
    expect(call.stage).toBe("confirmation");
    mend();
    const request = await slack.waitForMessage({ text: "make deploy", button: "Allow" });
    await slack.waitForEdit(request, "Expired");
  },
);
