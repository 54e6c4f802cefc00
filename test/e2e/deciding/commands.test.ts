import { scenario } from "../../harness/scenario.js";
import { auditRows, runThatAsks } from "../approvals/support.js";

const admin = { config: { admins: ["U0ANA"] } };

scenario(
  "a bare close never ends a colleague's run, and live work is closed only once confirmed",
  admin,
  async (world) => {
    const { slack, ana, cat, people, expect } = world;
    const [own, bobs] = await Promise.all([world.run("tidy up"), world.run("migrate", { by: people.bob })]);
    own.session.endsTurn();
    await slack.waitForEdit(own.card, "Done");

    await ana.command("/agent close");
    await ana.waitForPrivate(/nothing was done.*tidy up.*ana.*migrate.*bob/s);
    await cat.command(`/agent close ${bobs.id}`);
    await cat.waitForPrivate("can stop this run");
    expect(cat.currentForm()).toBeUndefined();

    await ana.command(`/agent close ${bobs.id}`);
    await ana.form(/migrate.*bob.*has not finished/s);
    expect(await auditRows(world, "close")).toEqual([]);
    await ana.submit();
    await ana.command(`/agent close ${own.id}`);
    await expect.poll(() => [own, bobs].every(({ session }) => session.state.archived_at)).toBe(true);
  },
);

scenario("an admin outside a private channel sees a run's state and cost only", admin, async (world) => {
  const { slack, ana, people, expect } = world;
  const channel = slack.addChannel("hr", { kind: "private", members: [people.bob] });
  const { id, card } = await runThatAsks(world, "cat salaries", { by: people.bob, channel });
  await slack.waitForEdit(card, "1 waiting");

  await ana.command(`/agent status ${id}`);
  const { text } = await ana.waitForPrivate(id);
  expect(text).toMatch(/waiting.*\$0 of \$10/i);
  await ana.command(`/agent close ${id}`);
  expect(text + (await ana.form(id)).text).not.toMatch(/salaries|bash|bob/);
});

scenario("nothing is said to someone who closes Details while it loads", async (world) => {
  const { slack, agents, ana, expect } = world;
  const { session } = await world.run();
  session.uses("bash", { command: "ls" });
  const activity = await slack.waitForMessage({ button: "Details" });
  session.endsTurn();
  await expect.poll(world.isAtRest).toBe(true);

  const reading = agents.faults.hold("events.list", "before");
  await ana.click(activity, "Details");
  await ana.form("Loading");
  await ana.closeForm();
  reading.release();
  await expect.poll(() => slack.calls.at(-1)).toMatchObject({ method: "views.update", outcome: "not_found" });
  await ana.command("/agent list");
  await ana.waitForPrivate("tidy the logs");
  expect(ana.privately()).toHaveLength(1);
});
