import { scenario } from "../../harness/scenario.js";
import { audited, confirmations, runThatAsks } from "./support.js";

const timers = { remind_after: "2s", escalate_after: "4s", escalate_to: ["S0OPS", "U0BOB"] };

scenario(
  "a reminder and then an escalation come once each, across restarts, and nothing is allowed",
  // The run lets go of its session at once, so only a timer in Redis can bring it back.
  { config: { defaults: timers }, timing: { lingerMs: 0 } },
  async (world) => {
    const { slack, ana, people, expect } = world;
    slack.addGroup("ops", [people.bob, people.cat]);
    const { session, card, call, request } = await runThatAsks(world, "make deploy");
    const restart = async () => {
      await expect.poll(world.isAtRest).toBe(true);
      await world.stop();
      await world.start();
    };

    await restart();
    const reminder = await slack.waitForMessage({ text: "Reminder", thread: card });
    expect(reminder.notified).toEqual(["U0ANA"]);
    for (const person of [people.bob, people.cat]) {
      const dm = await slack.waitForMessage({
        text: /#general.*waited.*bash.*Only @ana can decide/,
        channel: slack.dmWith(person),
      });
      expect(dm.text).not.toContain("make deploy");
      expect(dm.postedAtMs - (session.received[0]?.atMs ?? 0)).toBeGreaterThanOrEqual(4_000);
    }

    await restart();
    await ana.click(request, "Deny");
    await slack.waitForEdit(request, "Denied by @ana");
    await call.answer;
    session.endsTurn();
    await expect.poll(world.isAtRest).toBe(true);
    expect(slack.findMessages("has waited")).toHaveLength(3);
    expect(confirmations(session)).toEqual([[call.id, "deny"]]);
  },
);

scenario(
  "expiry denies with a reason, once, though its time came while the app was down",
  { config: { defaults: { expire_after: "4s" } }, timing: { lingerMs: 0 } },
  async (world) => {
    const { slack, expect } = world;
    const { session, call, request } = await runThatAsks(world, "make deploy");
    const dueAt = Date.now() + 4_000;
    await world.stop();
    await expect.poll(Date.now).toBeGreaterThan(dueAt);
    await Promise.all([world.start(), world.start("worker")]);

    await expect(call.answer).resolves.toMatchObject({
      result: "deny",
      deny_message: expect.stringContaining("expired"),
    });
    await slack.waitForEdit(request, "Expired and denied");
    expect(request.buttons).toEqual([]);
    expect(await audited(world, "expiry")).toEqual(["switchboard deny"]);
    expect(confirmations(session)).toEqual([[call.id, "deny"]]);
  },
);

scenario(
  "Home lists what waits for a person, then their runs, and nothing from a channel that they cannot see",
  { config: { defaults: { approvers: ["U0BOB"] } } },
  async (world) => {
    const { slack, ana, bob, cat, people, expect } = world;
    const hidden = slack.addChannel("hidden", { kind: "private", members: [people.ana, people.bob] });
    const [open, secret] = await Promise.all([
      runThatAsks(world, "make docs"),
      runThatAsks(world, "make payroll", { channel: hidden }),
      world.run("my own errand", { by: people.bob, channel: slack.addChannel("errands") }),
    ]);
    slack.removeFrom(hidden, people.bob);

    expect((await cat.openHome()).text).not.toContain("make");
    expect((await ana.openHome()).text).toMatch(/Nothing waits for you.*Your runs.*make payroll/s);
    const home = await bob.openHome();
    expect(home.text).toMatch(/make docs.*Waiting for you.*Your runs.*my own errand/s);
    expect(home.text).not.toContain("payroll");

    // A Home that was drawn before he left would have had this button.
    const value = `${secret.id}|confirm-${secret.call.id}|`;
    await bob.click(home, "Allow", { override: { value } });
    await bob.form("You are not in this run's channel");
    await bob.closeForm();

    await bob.click(await bob.openHome(), "Allow");
    await expect(open.call.answer).resolves.toMatchObject({ result: "allow" });
    await slack.waitForEdit(open.request, "Allowed by @bob");
    await expect.poll(() => bob.currentHome()?.text).toContain("Nothing waits for you");
    expect(confirmations(secret.session)).toEqual([]);
  },
);
