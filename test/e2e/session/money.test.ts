import { clearOfMidnight } from "../../harness/midnight.js";
import { scenario } from "../../harness/scenario.js";
import { callsTo, finish, heardBy, type Scene } from "./support.js";

const BUDGET = "New budget in dollars";

/** A run that has spent `cents` of its $10, and the message that says so. */
async function pausedRun(world: Scene, cents = 1_000) {
  const run = await world.run();
  run.session.spends(cents);
  const notice = await world.slack.waitForMessage({ button: "Raise budget", thread: run.card });
  return { ...run, notice };
}

async function raise(person: Scene["ana"], notice: Parameters<Scene["ana"]["click"]>[0], dollars: string) {
  await person.click(notice, "Raise budget");
  await person.form("This run has spent");
  return person.submit({ [BUDGET]: dollars });
}

scenario(
  "--budget takes dollars, within the channel's maximum",
  { config: { channels: { C0CHEAP: { budget_usd: 2, max_budget_usd: 5 } } } },
  async (world) => {
    const { slack, agents, ana, expect } = world;
    const cheap = slack.addChannel("cheap");
    await ana.command("/agent run --budget 5.01 too dear", { channel: cheap });
    expect((await ana.waitForPrivate("The most that a run may have here is $5")).text).toContain("too dear");
    for (const amount of ["lots", "0", "-3", "1.234"]) {
      await ana.command(`/agent run --budget ${amount} no good`);
      await ana.waitForPrivate(`${amount} is not an amount`);
    }

    const runs = await Promise.all([
      world.run("first", { flags: "--budget 25" }),
      world.run("second", { flags: "--budget $25" }),
      world.run("third", { flags: "--budget 12.50" }),
      world.run("fourth", { channel: cheap }),
    ]);
    const amounts = runs.map(({ session }) => session.params.budget?.max_list_cost.amount);
    expect(amounts).toEqual(["2500", "2500", "1250", "200"]);
    expect(runs[2].card.text).toContain("budget $12.50");
    expect(agents.sessions).toHaveLength(4);
  },
);

scenario("at the cap Stop says that it did nothing and a reply is held; a raise goes on", async (world) => {
  const { slack, ana, expect } = world;
  const { session, card: thread } = await world.run();
  const team = [session.subagent("reviewer"), session.subagent("tester")];
  session.spends(1_030);
  const notice = await slack.waitForMessage({ button: "Raise budget", thread });
  expect(notice).toMatchObject({ buttons: ["Raise budget", "Close"], notified: ["U0ANA"] });
  await slack.waitForEdit(thread, /Paused at its budget.*\$10\.30 of \$10/s);

  await ana.click(thread, "Stop");
  await slack.waitForMessage({ text: "there was nothing to stop", thread });
  const reply = await ana.say("skip the tests", { thread });
  await ana.waitForPrivate("Your reply is held: the run is paused at its budget");
  await ana.say("and the docs", { thread });
  const reviewer = await slack.waitForMessage({ text: /^reviewer.*paused.*\$/s, thread: null });
  await finish(world);
  expect(heardBy(session)).toHaveLength(1);
  expect(reply.reactions).toEqual([]);
  expect(slack.findMessages(/stopped/i)).toEqual([]);

  expect((await raise(ana, notice, "10.30")).errors[BUDGET]).toContain("must be more than $10.30");
  expect((await ana.submit({ [BUDGET]: "101" })).errors[BUDGET]).toContain("$100");
  expect((await ana.submit({ [BUDGET]: "$20" })).errors).toEqual({});
  expect((await session.nextMessage()).text).toContain("skip the tests");
  expect((await session.nextMessage()).text).toContain("and the docs");
  expect(team.map(({ status }) => status)).toEqual(["running", "running"]);
  await slack.waitForMessage({ text: "ana raised the budget to $20", thread });
  await slack.waitForEdit(notice, "was raised to $20");
  await slack.waitForEdit(thread, /Working.*of \$20/s);
  expect(notice.buttons).toEqual([]);
  expect(slack.findMessages("reached its budget")).toEqual([notice]);

  // Its cost is as of the pause, and no longer holds.
  const call = team[0].asks("bash", { command: "make" });
  await slack.waitForEdit(reviewer, "waiting for approval");
  expect(reviewer.text).not.toContain("$");
  await ana.click(await slack.waitForMessage({ button: "Deny", thread }), "Deny");
  await call.answer;

  session.spends(970);
  await slack.waitForMessage({ text: "reached its budget of $20", button: "Raise budget", after: notice });
});

scenario(
  "a refused raise is not claimed; the next passes what was really spent, and happens once if its answer is lost",
  async (world) => {
    const { slack, agents, ana, expect } = world;
    const { session, notice } = await pausedRun(world);
    agents.faults.next("sessions.update", { status: 400, message: "over the plan's limit" });
    await raise(ana, notice, "20");
    await slack.waitForMessage(/raise the budget, but that did not happen.*over the plan's limit/s);
    await finish(world);
    expect(slack.findMessages("raised")).toEqual([]);

    const looking = agents.faults.hold("sessions.retrieve", "before");
    agents.faults.next("sessions.update", "drop");
    await raise(ana, notice, "11");
    await looking.reached;
    // A request that was under way at the cap is still charged.
    session.spends(250);
    looking.release();
    await slack.waitForMessage("ana raised the budget to $12.51");
    expect(session.state.budget?.max_list_cost.amount).toBe("1251");
    expect(session.status).toBe("running");
    await slack.waitForEdit(notice, "was raised to $12.51");
    expect(callsTo(world, "sessions.update")).toHaveLength(2);
  },
);

scenario(
  "only those who may raise are called and get the form, and nobody does at the channel's maximum",
  { config: { defaults: { budget_raisers: ["U0BOB"], max_budget_usd: 20 } } },
  async (world) => {
    const { slack, ana, bob, expect } = world;
    const { session, notice } = await pausedRun(world);
    await ana.click(notice, "Raise budget");
    await ana.waitForPrivate("Only @bob can raise this run's budget");
    expect(ana.currentForm()).toBeUndefined();
    await raise(bob, notice, "20");
    await slack.waitForMessage("bob raised the budget to $20");
    expect(notice.notified).toContain("U0BOB");

    session.spends(1_000);
    await bob.click(await slack.waitForMessage({ button: "Raise budget", after: notice }), "Raise budget");
    await bob.waitForPrivate(/most.*\$20/);
    expect(bob.currentForm()).toBeUndefined();
  },
);

scenario("Close at the cap archives the session and hands a held reply back", async (world) => {
  const { slack, ana, expect } = world;
  const { session, card: thread, notice } = await pausedRun(world);
  await ana.say("one more thing", { thread });
  await ana.waitForPrivate("is held");
  await ana.click(notice, "Close");
  await ana.form("Closing stops its work");
  await ana.submit();
  await ana.waitForPrivate(/was not sent.*one more thing/s);
  await slack.waitForEdit(notice, "and has ended");
  expect(notice.buttons).toEqual([]);
  expect(session.state.archived_at).toBeTruthy();
  expect(heardBy(session)).toHaveLength(1);
});

scenario(
  "the daily cap counts every run, refuses new runs and raises, and says when it resets",
  { config: { daily_budget_usd: 12 } },
  async (world) => {
    const { slack, agents, ana, bob, people, expect } = world;
    await clearOfMidnight();
    const { notice } = await pausedRun(world);
    await finish(world);
    await ana.click(notice, "Raise budget");
    await ana.form();

    const second = await world.run("under the cap", { by: people.bob });
    second.session.spends(200);
    second.session.endsTurn();
    await slack.waitForEdit(second.card, "$2 of $2");

    const CAP = "reached its daily cap of $12";
    await bob.command("/agent run over the cap");
    const refusal = await bob.waitForPrivate(CAP);
    const resetsAtMs = Number(/It resets at <!date\^(\d+)/.exec(refusal.fallback)?.[1]) * 1000;
    expect(resetsAtMs).toBe(new Date(refusal.postedAtMs).setUTCHours(24, 0, 0, 0));
    expect((await ana.submit({ [BUDGET]: "20" })).errors[BUDGET]).toMatch(/daily cap.*resets at 00:00 UTC/);
    await ana.closeForm();
    await ana.click(notice, "Raise budget");
    await ana.waitForPrivate(CAP);
    expect(agents.sessions).toHaveLength(2);
    expect(callsTo(world, "sessions.update")).toEqual([]);
  },
);
