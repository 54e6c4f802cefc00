import { key } from "../../../src/store/keys.js";
import { clearOfMidnight } from "../../harness/midnight.js";
import { scenario } from "../../harness/scenario.js";
import type { World } from "../../harness/world.js";
import { ask, untilAtRest } from "../faults/story.js";

async function spend(world: World, cents: number, options?: Parameters<World["run"]>[1]) {
  const { session, card } = await world.run(`spend ${cents}.`, options);
  session.spends(cents);
  session.endsTurn();
  await world.slack.waitForEdit(card, /Done|Paused/);
}

scenario(
  "admins are warned once, and at the cap only an exempt channel goes on",
  { start: false },
  async (world) => {
    const { slack, ana, bob, people, expect } = world;
    await clearOfMidnight();
    const incident = slack.addChannel("incident");
    const admins = slack.addGroup("admins", [people.cat]);
    world.configure({
      admins: [admins.id, people.cat.id],
      monthly_budget_usd: 10,
      channels: { [incident.id]: { exempt_from_workspace_cap: true } },
    });
    await world.start();
    await world.start("worker");

    // Slack stores the first warning, and its reply is lost.
    slack.fail("chat.postMessage", "store-then-drop", { when: ({ text }) => String(text).includes("80%") });
    await spend(world, 800);
    const warning = await slack.waitForMessage({
      text: "has spent $8, which is 80% of its monthly cap of $10",
    });
    expect(warning.channel).toBe(slack.dmWith(people.cat).id);
    const isNoted = async (level: string) => (await world.redis.keys(`*:once:cap:*:${level}`)).length === 1;
    await expect.poll(() => isNoted("near"), { timeout: 20_000 }).toBe(true);
    await spend(world, 250);
    await expect.poll(() => isNoted("reached"), { timeout: 20_000 }).toBe(true);

    await ana.command("/agent run one more");
    const refusal = await ana.waitForPrivate("The workspace has reached its monthly cap of $10");
    const resetsAt = new Date(Number(/<!date\^(\d+)/.exec(refusal.fallback)?.[1]) * 1000);
    expect(resetsAt.toISOString()).toMatch(/-01T00:00:00/);
    await spend(world, 100, { by: people.bob, channel: incident });
    await bob.command("/agent usage", { channel: incident });
    await bob.waitForPrivate("exempt from the workspace's caps");
    expect(slack.log.filter(({ channel }) => channel === warning.channel).map(({ text }) => text)).toEqual([
      warning.text,
      expect.stringContaining("has reached its monthly cap of $10"),
    ]);
  },
);

scenario(
  "one person's cap leaves others free, and /agent usage shows each what they may see",
  { config: { admins: ["U0CAT"], person_daily_budget_usd: 2, defaults: { daily_budget_usd: 5 } } },
  async (world) => {
    const { slack, ana, bob, cat, people, expect } = world;
    await clearOfMidnight();
    await spend(world, 225);
    await ana.command("/agent run one more");
    await ana.waitForPrivate("daily cap of $2");
    await spend(world, 50, { by: people.bob });
    await spend(world, 10, { by: people.bob, channel: slack.addChannel("other") });

    await bob.command("/agent usage");
    const own = await bob.waitForPrivate("Spending in the last 14 days");
    expect(own.text).toMatch(/You:\W+\$0\.60 of \$2 today.*This channel:\W+\$2\.75 of \$5 today/s);
    expect(JSON.stringify(own)).not.toContain("Workspace");
    const { chart } = own.blocks.find(({ type }) => type === "data_visualization");
    expect(chart.series.map(({ data }) => [data.length, data[0].value, data[13].value])).toEqual([
      [14, 0, 0.6],
      [14, 0, 2.75],
    ]);

    const when = (args: object) => JSON.stringify(args).includes("data_visualization");
    for (const method of ["response_url", "chat.postEphemeral", "chat.postMessage"])
      slack.fail(method, { error: "invalid_blocks" }, { when });
    await cat.command("/agent usage");
    const all = await cat.waitForPrivate(/Workspace:\W+\$2\.85 today/);
    expect(all.text).toMatch(/\$0\.00 +\$2\.75 +\$2\.85/);
  },
);

const budgetOf = ({ session }) => Number(session.state.budget.max_list_cost.amount);

scenario(
  "a run that does not fit gets what is left, says so, and pauses there",
  { config: { daily_budget_usd: 14 } },
  async (world) => {
    const { slack, ana, expect } = world;
    await clearOfMidnight();
    const first = await world.run("first");
    const second = await world.run("second");
    const thread = second.card;
    expect(budgetOf(second)).toBe(400);
    await slack.waitForMessage({ text: /is \$4 and not \$10.*the workspace's daily cap of \$14/, thread });

    second.session.spends(400);
    const notice = await slack.waitForMessage({
      text: /left under the workspace's daily cap.*paused/,
      thread,
    });
    await ana.click(notice, "Raise budget");
    await ana.waitForPrivate("is reserved by runs that are working");

    first.session.spends(300);
    first.session.endsTurn();
    await slack.waitForEdit(first.card, "Done");
    await ana.click(notice, "Raise budget");
    await ana.form("This run has spent");
    await ana.submit({ "New budget in dollars": "20" });
    await slack.waitForMessage({ text: "ana raised the budget to $11", thread });
    await slack.waitForMessage({ text: "is $11 and not $20", thread });
    expect(budgetOf(second)).toBe(1_100);
  },
);

scenario(
  "a long wait keeps nobody out, and its Deny needs no room",
  { config: { daily_budget_usd: 10, limits: { live_runs: 1 } }, timing: { lingerMs: 500 } },
  async (world) => {
    const { slack, ana, expect } = world;
    await clearOfMidnight();
    const waiting = await world.run("first");
    waiting.session.spends(100);
    const { call, request } = await ask(world, waiting);
    await untilAtRest(world);
    expect(budgetOf(await world.run("second"))).toBe(900);

    await ana.click(request, "Deny");
    await expect(call.answer).resolves.toMatchObject({ result: "deny" });
    expect(budgetOf(waiting)).toBe(101);
    waiting.session.spends(5);
    await slack.waitForMessage({ text: /daily cap of \$10, and is paused/, thread: waiting.card });
  },
);

scenario(
  "a reply to a resting run keeps its room while the owner reads the session",
  { config: { limits: { live_runs: 1 } } },
  async (world) => {
    const { agents, ana, expect } = world;
    const { session, card } = await world.run("first");
    session.endsTurn();
    await untilAtRest(world);
    const reading = agents.faults.hold("events.list", "before");
    await ana.say("go on", { thread: card });
    await reading.reached;
    await ana.command("/agent run second");
    await ana.waitForPrivate("1 live run");
    reading.release();
    expect((await session.nextMessage()).text).toContain("go on");
    expect(agents.sessions).toHaveLength(1);
  },
);

scenario("a new cap, or a raise in the Console, lowers the budgets that no longer fit", async (world) => {
  const { expect } = world;
  await clearOfMidnight();
  const runs = [await world.run("first"), await world.run("second"), await world.run("third")];
  const budgets = () => runs.map(budgetOf).sort((a, b) => a - b);
  world.configure({ daily_budget_usd: 20 });
  await world.app.reload();
  // A budget must be above its cost, so a run with nothing left keeps a cent.
  await expect.poll(budgets).toEqual([1, 999, 1_000]);

  const raised = runs.find((run) => budgetOf(run) === 1_000);
  raised.session.setBudgetInConsole(5_000);
  await expect.poll(() => budgetOf(raised)).toBeLessThanOrEqual(1_000);
  await world.slack.waitForMessage({ text: "and not $50", thread: raised.card });
});

scenario(
  "a session with no budget is stopped when nothing is left",
  { config: { daily_budget_usd: 25 }, timing: { costMs: 200 } },
  async ({ run, slack, redis, expect }) => {
    await clearOfMidnight();
    const { session, card } = await run();
    session.setBudgetInConsole(null);
    session.spends(1_200);
    session.says("Still going.");
    await expect.poll(() => redis.hget(key.reserved, "cents:workspace")).toBe("1000");
    await slack.waitForEdit(card, "$12, no budget");
    expect(session.interrupted).toBe(false);

    session.spends(1_300);
    session.says("And going.");
    await session.nextInterrupt();
    await slack.waitForMessage({
      text: "Nothing is left under the workspace's daily cap of $25",
      thread: card,
    });
  },
);
