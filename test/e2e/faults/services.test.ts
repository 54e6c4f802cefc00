import { scenario } from "../../harness/scenario.js";

scenario("a run whose mention is deleted before its card is posted lives under the card", async (world) => {
  const { slack, agents, ana, bob, expect } = world;
  const hold = slack.hold("chat.postMessage", "before");
  const mention = await ana.mention("tidy the logs");
  await hold.reached;
  slack.deleteMessage(mention);
  hold.release();

  const session = await agents.nextSession("tidy the logs");
  const card = await slack.waitForMessage({ button: "Stop", thread: null });
  session.says("Looking.");
  await slack.waitForMessage({ text: "Looking.", thread: card });
  await ana.say("only the old ones", { thread: card });
  await session.nextMessage();
  expect(slack.messages(slack.general)).toEqual([card]);

  // The card has replies now, but Bob is looking at the channel.
  await bob.click(card, "Stop");
  expect((await bob.waitForPrivate("can stop this run")).threadTs).toBeUndefined();
});

scenario("a channel that turns read-only stops its run", async ({ slack, run, people, expect }) => {
  const { session } = await run();
  const when = ({ channel }) => channel === slack.general.id;
  slack.fail("chat.postMessage", { error: "restricted_action_read_only_channel" }, { times: Infinity, when });
  session.says("Is anybody there?");
  await session.nextInterrupt();
  const told = await slack.waitForMessage({ text: "no longer post", channel: slack.dmWith(people.ana) });
  expect(told.text).toContain("restricted_action_read_only_channel");
});

scenario(
  "a model that refuses the carried effort starts without it, and its late output is uploaded",
  {
    lead: { overrides: { model: "claude-haiku-4-5" } },
    env: { ANTHROPIC_WORKSPACE_ID: "wrkspc_1" },
    // 13 s, where a pause is 5 s.
    agents: { workspaceId: "wrkspc_1", outputLagMs: 1_300 },
    timing: { settleMs: 500 },
  },
  async ({ slack, agents, run, expect }) => {
    const { session } = await run();
    const creates = agents.calls.filter(({ route }) => route === "sessions.create");
    expect(creates.map(({ body, status }) => [status, body.agent.model.effort])).toEqual([
      [400, { type: "high" }],
      [200, undefined],
    ]);
    session.writesOutput("report.md", "All tidy.");
    session.endsTurn();
    await expect
      .poll(() => slack.log.flatMap(({ files }) => files), { timeout: 20_000 })
      .toMatchObject([{ name: "report.md" }]);
  },
);

scenario("an error in the queue is a warning", async ({ redis, logs, expect }) => {
  await redis.set("switchboard:queue:timers:stalled", "not a set");
  await expect
    .poll(() => logs.find((line) => line.includes("queue error")), { timeout: 20_000 })
    .toContain('"warn"');
});
