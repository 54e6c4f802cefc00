import { readAudit } from "../../../src/store/audit.js";
import { scenario } from "../../harness/scenario.js";
import { finish, heardBy } from "../session/support.js";

scenario(
  "one press lets a colleague in and sends their replies, and the run can be handed on",
  async (world) => {
    const { slack, ana, bob, cat, redis, expect } = world;
    const { id, session, card: thread } = await world.run();
    await bob.mention("restart db-2", { thread });
    await bob.waitForPrivate(/can steer this run.*I have asked/s);
    const second = await bob.mention("no, wait: db-1", { thread });
    bob.edit(second, "<@U0SWITCHBOARD> no, wait: db-3");
    await expect.poll(() => slack.transcript().match(/I have asked/g)).toHaveLength(3);
    const offer = await slack.waitForMessage({ button: "Let them in and send it", thread });
    await bob.click(offer, "Let them in and send it");
    await bob.waitForPrivate(/can share this run/);
    expect(heardBy(session)).toHaveLength(1);

    await Promise.all([1, 2].map(() => ana.click(offer, "Let them in and send it")));
    await slack.waitForMessage({ text: /ana has added .*who can now steer/, thread });
    expect((await session.nextMessage()).text).toMatch(/bob writes.*restart db-2/s);
    expect((await session.nextMessage()).text).toMatch(/no, wait: db-3/);
    await bob.command(`/agent transcript ${id}`);
    await slack.waitForMessage({ channel: slack.dmWith(world.people.bob) });

    await ana.mention("hand to <@U0CAT>", { thread });
    await slack.waitForMessage({ text: /ana has handed this run to/, thread });
    const call = session.asks("bash", { command: "rm old.log" });
    const request = await slack.waitForMessage({ button: "Allow", thread });
    await ana.click(request, "Deny");
    await cat.click(request, "Allow");
    expect((await call.answer).result).toBe("allow");
    await finish(world, session);

    expect(heardBy(session)).toHaveLength(3);
    await slack.waitForEdit(offer, "has since been let in");
    expect(slack.findMessages({ button: "Let them in and send it" })).toEqual([]);
    const shares = [];
    for await (const { action, who, outcome } of readAudit(redis))
      if (action === "share") shares.push(`${who} ${outcome}`);
    expect(shares).toEqual(["U0ANA adds U0BOB", "U0ANA hands the run from U0ANA to U0CAT"]);
  },
);

scenario(
  "the person who is woken can decide what the channel's approvers could",
  { config: { defaults: { escalate_after: "1s", escalate_to: ["U0CAT"], escalation_may_approve: true } } },
  async ({ run, slack, cat, people, expect }) => {
    const { session, card: thread } = await run();
    const call = session.asks("bash", { command: "rm old.log" });
    const woken = await slack.waitForMessage({ text: /has waited/, channel: slack.dmWith(people.cat) });
    expect(woken.fallback).toContain("<@U0CAT> can decide");
    await cat.click(await slack.waitForMessage({ button: "Allow", thread }), "Allow");
    expect((await call.answer).result).toBe("allow");
  },
);

scenario("a DM knows what went before, and is asked about while a run waits for an answer", async (world) => {
  const { slack, agents, ana, expect } = world;
  const opening = await ana.dm("why is checkout slow?");
  const first = await agents.nextSession("why is checkout slow?");
  first.says("The index is missing.");
  const call = first.callsCustom("ask_human", { question: "Which region?" });
  await slack.waitForMessage({ button: "Respond", thread: opening });

  await ana.dm("and what about search?");
  await ana.click(await ana.waitForPrivate({ button: "Start a new run" }), "Start a new run");
  const second = await agents.nextSession("and what about search?");
  expect(heardBy(second)[0]).toMatch(/checkout slow.*The index is missing.*what about search/s);
  await ana.waitForPrivate(/has started a new run/);

  await ana.dm("eu-west");
  const question = await ana.waitForPrivate({ button: "Send as the answer", text: /Which region/ });
  // Slack is slow, so she tries the other button, which then comes first.
  const onScreen = slack.snapshot(question);
  const reading = slack.hold("conversations.history", "after");
  const slowPress = ana.click(onScreen, "Start a new run");
  await reading.reached;
  await ana.click(onScreen, "Send as the answer");
  expect((await call.result).text).toBe("eu-west");
  reading.release();
  await slowPress;
  await expect.poll(() => question.history).toHaveLength(3);
  expect(question.text).toContain("Your message is with the run that asked");
  await finish(world, first, second);
  expect([first, second].map((session) => heardBy(session).length)).toEqual([1, 1]);
  expect(agents.calls.filter(({ route }) => route === "sessions.create")).toHaveLength(2);
});
