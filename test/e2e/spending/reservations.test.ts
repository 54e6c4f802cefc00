import { key } from "../../../src/store/keys.js";
import { clearOfMidnight } from "../../harness/midnight.js";
import { scenario } from "../../harness/scenario.js";
import { ask, untilAtRest } from "../faults/story.js";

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
