import { scenario } from "../../harness/scenario.js";
import { audited, auditRows, confirmations, ruled, runThatAsks, targetOfButton } from "./support.js";

scenario("a channel says which agents run there and who starts them", { start: false }, async (world) => {
  const { slack, agents, ana, bob, people, expect } = world;
  const channel = slack.addChannel("incident");
  slack.addGroup("sre", [people.bob]);
  world.configure({
    agents: { deployer: { id: agents.addAgent({ name: "Deployer" }).id, environment: world.environment.id } },
    channels: { [channel.id]: { agents: ["lead"], starters: ["S0SRE"] } },
  });
  await world.start();

  await ana.command("/agent run look around", { channel });
  await ana.waitForPrivate("Only @sre can start a run here");
  await bob.command("/agent run --agent deployer ship it", { channel });
  await bob.waitForPrivate("There is no agent deployer here");

  await world.run("look around", { by: people.bob, channel });
  await world.run("ship it", { flags: "--agent deployer" });
  expect(agents.sessions.map(({ state }) => state.agent.name)).toEqual(["Lead", "Deployer"]);
  expect(await auditRows(world, "refusal")).toMatchObject([
    { who: "U0ANA", channel: channel.id },
    { who: "U0BOB", channel: channel.id },
  ]);
});

const threeLists = { steerers: ["U0BOB"], approvers: ["S0SRE"], stoppers: ["requester"] };

scenario(
  "steering, approving and stopping each have a list, and an admin may only stop",
  { config: { admins: ["S0OPS"], channels: { C0GENERAL: threeLists } } },
  async (world) => {
    const { slack, ana, bob, cat, people, expect } = world;
    const admin = slack.addPerson("dan");
    const dan = slack.as(admin);
    slack.addGroup("ops", [admin]);
    slack.addGroup("sre", [people.cat]);
    const { session, card, call, request } = await runThatAsks(world, "make deploy");
    expect(request.notified).toEqual(["S0SRE"]);

    for (const other of [ana, bob, dan]) {
      await other.click(request, "Allow");
      await other.waitForPrivate("Only @sre can decide this");
    }
    await cat.click(request, "Allow");
    await call.answer;
    await slack.waitForEdit(request, "Allowed by @cat");

    for (const other of [ana, cat, dan]) {
      await other.mention("roll back", { thread: card });
      await other.waitForPrivate("Only @bob can steer this run");
    }
    await bob.mention("carry on", { thread: card });
    expect((await session.nextMessage()).text).toMatch(/carry on$/);

    for (const other of [bob, cat]) {
      await other.click(card, "Stop");
      await other.waitForPrivate("Only @ana, @ops can stop this run");
    }
    await dan.click(card, "Stop");
    await session.nextInterrupt();
    expect(await audited(world, "stop")).toEqual(["U0DAN run"]);
    expect(session.accepted("user.message")).toHaveLength(2);
  },
);

const visitors = { approvers: ["U0GUS", "U0OLA"] };
const admitting = { allow_guests: true, allow_outsiders: true, allow_shared_channels: true };

scenario(
  "guests, outsiders and shared channels are refused, even when listed, until a channel admits them",
  { config: { defaults: visitors, channels: { C0OPEN: admitting } } },
  async (world) => {
    const { slack, agents, ana, expect } = world;
    const guest = slack.addPerson("gus", { kind: "guest" });
    const [gus, ola] = [slack.as(guest), slack.as(slack.addPerson("ola", { kind: "outsider" }))];
    const shared = slack.addChannel("shared", { extShared: true });
    const open = slack.addChannel("open", { extShared: true });

    await gus.command("/agent run look around");
    await gus.waitForPrivate(/Guests cannot.*start a run/);
    await ola.mention("look around");
    await ola.waitForPrivate(/outside this workspace cannot.*start a run/);
    await ana.command("/agent run look around", { channel: shared });
    await ana.waitForPrivate("shared with another organisation");

    const [closed, admitted] = await Promise.all([
      runThatAsks(world, "make clean"),
      runThatAsks(world, "make docs", { by: guest, channel: open }),
    ]);
    await gus.click(closed.request, "Allow");
    await gus.waitForPrivate(/Guests cannot.*decide this/);
    await ola.click(closed.request, "Allow");
    await ola.waitForPrivate(/outside this workspace cannot.*decide this/);
    await ola.click(admitted.request, "Allow");
    await expect(admitted.call.answer).resolves.toMatchObject({ result: "allow" });

    expect(agents.sessions).toHaveLength(2);
    expect(await auditRows(world, "vote")).toMatchObject([{ who: "U0OLA", run: admitted.id }]);

    // In Slack Connect, a form names the workspace of the person who fills it in.
    const next = admitted.session.asks("bash", { command: "rm old.log" });
    await ola.click(await slack.waitForMessage({ text: "rm old.log", button: "Allow" }), "Deny with reason");
    await ola.form();
    await ola.submit({ Reason: "We still need it." });
    await expect(next.answer).resolves.toMatchObject({ result: "deny" });
    expect(confirmations(closed.session)).toEqual([]);
  },
);

scenario(
  "a failed group lookup refuses with its reason, and the card stays live",
  { config: { defaults: { approvers: ["S0SRE"] } } },
  async (world) => {
    const { slack, bob, people, expect } = world;
    slack.addGroup("sre", [people.bob]);
    const mend = slack.fail("usergroups.users.list", { error: "missing_scope" }, { times: Infinity });
    const { session, call, request } = await runThatAsks(world, "make deploy");

    await bob.click(request, "Allow");
    await bob.waitForPrivate(/could not look up your permissions.*missing_scope.*nothing was done/);
    expect(await auditRows(world, "refusal")).toMatchObject([
      { who: "U0BOB", call: call.id, outcome: "lookup failed (missing_scope)" },
    ]);

    mend();
    await bob.click(request, "Deny");
    await call.answer;
    expect(confirmations(session)).toEqual([[call.id, "deny"]]);
  },
);

scenario("a payload that names another run, channel or workspace is refused and recorded", async (world) => {
  const { slack, ana, people, expect } = world;
  const [mine, other, bobs] = await Promise.all([
    runThatAsks(world, "make docs"),
    runThatAsks(world, "make clean"),
    runThatAsks(world, "make deploy", { by: people.bob, channel: slack.addChannel("release") }),
  ]);
  const bobsTarget = targetOfButton(bobs.request, "Allow");
  const payloads = [
    [{ value: bobsTarget?.replace(bobs.id, mine.id) }, "not this run's"],
    [{ value: targetOfButton(other.request, "Allow") }, "another run's thread"],
    [{ value: bobsTarget }, "another channel"],
    [{ channel: slack.addChannel("random").id }, "another channel"],
    [{ team: "T0ELSEWHERE" }, "another workspace"],
  ] as const;

  for (const [override] of payloads) await ana.click(mine.request, "Allow", { override });
  await expect.poll(() => ana.privately()).toHaveLength(payloads.length);
  expect(await audited(world, "refusal")).toEqual(payloads.map(([, why]) => expect.stringContaining(why)));

  await ana.click(mine.request, "Deny");
  await mine.call.answer;
  expect(await audited(world, "vote")).toEqual([]);
  expect([mine, other, bobs].flatMap(({ session }) => confirmations(session))).toEqual([
    [mine.call.id, "deny"],
  ]);
});

scenario(
  "unsigned, stale and replayed HTTP requests change nothing",
  { transport: "http" },
  async (world) => {
    const { slack, agents, ana, expect } = world;
    const { session, call, request } = await runThatAsks(world, "make deploy");

    // A click that the app has never seen: it goes to a path where nothing answers it.
    const url = `http://127.0.0.1:${world.app?.port}/slack/events`;
    slack.deliverTo(`${url}-elsewhere`);
    await expect(ana.click(request, "Allow")).rejects.toThrow("did not acknowledge");
    const [command, click] = slack.requests.filter(({ body }) => /^(command|payload)=/.test(body));
    if (!command || !click) throw new Error("Slack kept no requests");
    slack.deliverTo(url);

    for (const spoilt of [{ secret: null }, { secret: "another secret" }, { ageSeconds: 360 }])
      expect(await slack.replay(click, { url, ...spoilt })).toBe(401);
    expect(await audited(world, "vote")).toEqual([]);

    expect(await slack.replay(click, { url })).toBe(200);
    await call.answer;
    const before = await auditRows(world);
    await slack.replay(click, { url });
    await slack.replay(command);
    expect(await auditRows(world)).toEqual(before);
    await slack.waitForEdit(request, "Allowed by @ana");
    expect(confirmations(session)).toEqual([[call.id, "allow"]]);
    expect(agents.sessions).toHaveLength(1);

    // A form whose answer is lost stays open, and each press of its button has a trigger of its own.
    await ana.command("/agent run");
    await ana.form();
    await ana.submit({ Prompt: "only once" });
    const form = slack.requests.findLast(({ body }) => body.includes("view_submission"));
    const body = form.body.replace(/trigger_id%22%3A%22/, "$&again");
    expect([
      body === form.body,
      await slack.replay({ ...form, body }, { secret: slack.signingSecret }),
    ]).toEqual([false, 200]);
    expect(await audited(world, "start")).toHaveLength(2);
  },
);

scenario(
  "a standing allowance ends when its giver may no longer approve, or when its rules change",
  ruled([], { defaults: { approvers: ["U0BOB", "U0CAT"] } }),
  async (world) => {
    const { slack, bob, expect } = world;
    const { session, card } = await world.run();
    const first = session.asks("read", { file_path: "a.log" });
    await bob.click(await slack.waitForMessage({ button: "Allow for this run" }), "Allow for this run");
    await first.answer;
    first.finish("a");
    const second = session.asks("read", { file_path: "b.log" });
    await expect(second.answer).resolves.toMatchObject({ result: "allow" });
    second.finish("b");

    world.configure({ defaults: { approvers: ["U0CAT"] } });
    await world.app?.reload();
    session.asks("read", { file_path: "c.log" });
    const request = await slack.waitForMessage({ text: "c.log", button: "Allow" });
    await slack.waitForMessage("bob, who allowed it for this run, can no longer approve it alone");
    await expect.poll(() => card.buttons).not.toContain("Revoke");
    expect(confirmations(session)).toHaveLength(2);
    expect(await audited(world, "revoke")).toEqual([expect.stringContaining("U0BOB may no longer")]);

    await world.cat.click(request, "Allow for this run");
    await expect.poll(() => card.buttons).toContain("Revoke");
    world.configure({ defaults: { approvers: ["U0CAT"], rules: [{ tool: "read", batch: false }] } });
    await world.app?.reload();
    await slack.waitForMessage("to run read has ended, since the rules that it was given under have changed");
    await expect.poll(() => card.buttons).not.toContain("Revoke");
  },
);
