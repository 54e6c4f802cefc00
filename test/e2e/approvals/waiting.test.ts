import { scenario } from "../../harness/scenario.js";
import { audited, codeIn, confirmations, ruled, runThatAsks } from "./support.js";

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

const RULES = [{ tool: "bash", commands: ["make deploy"], approvers: ["S0SRE"], allowance: true }];
const DEFAULTS = { approvers: ["requester", "U0BOB"], remind_after: "2s" };

scenario(
  "a request from a DM goes to the approvers that it needs, with nothing else of the conversation",
  { ...ruled(RULES, { defaults: DEFAULTS }), start: false },
  async (world) => {
    const { slack, agents, people, ana, bob, cat, expect } = world;
    const guest = slack.addPerson("gus", { kind: "guest" });
    slack.addGroup("sre", [people.bob, people.cat, guest]);
    await world.start();
    const thread = await ana.dm("my secret plan");
    const session = await agents.nextSession("my secret plan");
    const own = session.subagent("helper").asks("bash", { command: "make clean" });
    const call = session.asks("bash", { command: "make deploy" });
    const original = await slack.waitForMessage({ text: "goes to @bob, @cat by DM", thread });
    await ana.say("a secret reply", { thread });
    await slack.waitForEdit(original, "a secret reply");

    await world.stop();
    await world.start();
    const elsewhere = () => slack.log.filter(({ channel }) => channel !== thread.channel);
    await expect.poll(() => elsewhere().filter(({ text }) => text.includes("Reminder"))).toHaveLength(2);
    const [bobs, cats] = [people.bob, people.cat].map((person) =>
      elsewhere().find((each) => each.buttons.length > 0 && slack.dmWith(person).id === each.channel),
    );
    expect(bobs.buttons).toEqual(["Allow", "Deny", "Deny with reason"]);
    const home = await bob.openHome("make deploy");
    expect(codeIn(home)).toEqual(["make deploy"]);

    await cat.click(cats, "Deny with reason");
    await cat.form("make deploy");
    await cat.submit({ Reason: "a secret reason" });
    await expect(call.answer).resolves.toMatchObject({ result: "deny" });
    await slack.waitForEdit(bobs, "Denied by @cat");
    await expect.poll(() => home.text).toContain("Denied by @cat");

    const again = session.asks("bash", { command: "make deploy now" });
    await expect.poll(() => home.text).toContain("make deploy now");
    await bob.click(home, "Allow");
    await expect(again.answer).resolves.toMatchObject({ result: "allow" });
    expect(own.stage).toBe("confirmation");
    expect(JSON.stringify([elsewhere(), home])).not.toMatch(/secret|make clean/);
    expect(new Set(elsewhere().map(({ channel }) => channel)).size).toBe(2);
  },
);
