import { scenario } from "../../harness/scenario.js";
import {
  ask,
  carrying,
  DECISION,
  finish,
  PROMPT,
  REPLY,
  sentTo,
  survive,
  timesShown,
  untilAtRest,
} from "./story.js";

const quickToGiveUp = { timing: { requestMs: 2_000, doubtMs: 2_200 } };

for (const [fault, what] of [
  ["429", "gets a 429"],
  ["500", "gets a 500"],
  ["store-then-drop", "is stored and loses its reply"],
] as const) {
  scenario(
    `nothing is lost or doubled when every other post and edit ${what}`,
    quickToGiveUp,
    async (world) => {
      const counts: Record<string, number> = { "chat.postMessage": 0, "chat.update": 0 };
      world.slack.chaos(({ method }) => (method in counts && counts[method]++ % 2 === 0 ? fault : undefined));
      await survive(world);
    },
  );
}

scenario("a post that lands only after the first look for it is not sent again", async (world) => {
  const { slack, expect } = world;
  const run = await world.run();
  const when = carrying("Slow to land.");
  slack.fail("chat.postMessage", "drop", { when });
  const lookUp = slack.hold("conversations.replies", "after");
  run.session.says("Slow to land.");

  // Slack's front end has dropped the connection, and its back end stores the post after our first look.
  await lookUp.reached;
  const { args } = slack.calls.find((call) => call.fault && when(call)) ?? {};
  await fetch(`${slack.apiUrl}chat.postMessage`, {
    method: "POST",
    headers: { authorization: `Bearer ${slack.botToken}`, "content-type": "application/json" },
    body: JSON.stringify(args),
  });
  expect(timesShown(world, "Slow to land.")).toBe(1);
  lookUp.release();
  await finish(world, run);
  expect(timesShown(world, "Slow to land.")).toBe(1);
});

scenario("events that Slack delivers again, or never because the socket drops, count once", async (world) => {
  const { slack, agents, ana, expect } = world;
  const card = await ana.mention("tidy the logs");
  const run = { card, session: await agents.nextSession() };
  await ana.say("and the queue", { thread: card });
  await run.session.nextMessage();
  for (const event of [...slack.events]) await slack.redeliver(event);

  const reconnect = slack.hold("apps.connections.open", "before");
  slack.sockets.drop();
  await reconnect.reached;
  await ana.say("and the cache", { thread: card });
  expect(slack.events.at(-1)?.outcome).toBe("lost");
  reconnect.release();

  expect((await run.session.nextMessage()).text).toContain("and the cache");
  const { call, request } = await ask(world, run);
  await ana.click(request, "Allow");
  await call.answer;
  await finish(world, run);
  expect(agents.sessions).toHaveLength(1);
  expect(sentTo(run)).toEqual([PROMPT, REPLY, REPLY, DECISION]);
});

scenario(
  "a deleted request comes back while it is open, and a deleted answer stays deleted",
  async (world) => {
    const { slack, ana, expect } = world;
    const run = await world.run();
    run.session.says("Nobody wants to read this.");
    const answer = await slack.waitForMessage("Nobody wants to read this.");
    const { call, request } = await ask(world, run);
    slack.deleteMessage(answer);
    slack.deleteMessage(request);

    await ana.click(await slack.waitForMessage({ button: "Allow", thread: run.card }), "Allow");
    await call.answer;
    await finish(world, run);
    expect(timesShown(world, "Allowed by @ana")).toBe(1);
    expect(timesShown(world, "Nobody wants to read this.")).toBe(0);
  },
);

scenario("a request that is deleted before its post is recorded comes back", async (world) => {
  const { slack, ana, expect } = world;
  const run = await world.run();
  const analyst = run.session.subagent("db-analyst", "find the slow query");
  const analystCard = () => slack.waitForMessage({ text: /^db-analyst/, thread: null });
  const first = await analystCard();
  const hold = slack.hold("chat.postMessage", "after", { when: carrying("rm old.log") });
  const { call, request } = await ask(world, run);
  slack.deleteMessage(request);
  // Once this card is back, the owner has heard of the earlier deletion too.
  slack.deleteMessage(first);
  await analystCard();
  hold.release();

  await ana.click(await slack.waitForMessage({ button: "Allow", thread: run.card }), "Allow");
  await call.answer;
  analyst.reports("Found a lock.");
  await finish(world, run);
  expect(timesShown(world, "Allowed by @ana")).toBe(1);
});

scenario(
  "a run whose card is deleted goes on under a new one, and its request stays in reach",
  async (world) => {
    const { slack, ana, expect } = world;
    const run = await world.run();
    await slack.waitForEdit(run.card, "Working");
    slack.deleteMessage(run.card);

    const card = await slack.waitForMessage({ text: `run ${run.id}`, thread: null });
    await ana.say("still there?", { thread: card });
    await run.session.nextMessage();
    expect(slack.messages(slack.general)).toEqual([card]);

    const { call, request } = await ask(world, { ...run, card });
    slack.deleteMessage(card);
    const third = await slack.waitForMessage({ text: `run ${run.id}`, thread: null });
    await ana.click(request, "Allow");
    await call.answer;
    await finish(world, { ...run, card: third });
    expect(slack.messages(slack.general)).toEqual([third]);
    expect(third.text).toContain("Done");
    expect(timesShown(world, "Allowed by @ana")).toBe(1);
    expect(timesShown(world, "It is fixed.")).toBe(1);
  },
);

for (const what of ["the channel is archived", "the bot is removed"]) {
  scenario(`when ${what}, the run is interrupted and its requester is told once`, async (world) => {
    const { slack, people, expect } = world;
    const channel = slack.addChannel("incident");
    const run = await world.run("tidy the logs", { channel });
    if (what.endsWith("archived")) slack.archive(channel);
    else slack.removeFrom(channel, slack.bot);
    run.session.says("Is anybody there?");
    run.session.asks("bash", { command: "rm old.log" });

    await run.session.nextInterrupt();
    await untilAtRest(world);
    const told = slack.messages(slack.dmWith(people.ana)).map(({ text }) => text);
    expect(told).toEqual([
      expect.stringMatching(/no longer post in #incident.*stopped your run.*tidy the logs/),
    ]);
    expect(sentTo(run)).toEqual([PROMPT, "user.interrupt accepted"]);
    if (channel.archived) return;

    slack.addTo(channel, slack.bot);
    await world.ana.say("go on", { thread: run.card });
    await run.session.nextMessage();
    await finish(world, run);
    expect(timesShown(world, "Is anybody there?")).toBe(1);
    expect(slack.findMessages({ button: "Allow" })).toEqual([]);
  });
}

scenario(
  "an item that Slack will not take holds up no other, not even those packed with it",
  async (world) => {
    const { slack, expect } = world;
    const run = await world.run();
    slack.fail(
      "chat.postMessage",
      { error: "access_denied" },
      { when: carrying("Forbidden."), times: Infinity },
    );
    for (const text of ["First.", "Before.", "Forbidden.", "After."]) run.session.says(text);
    await finish(world, run);
    const shown = slack
      .thread(run.card)
      .flatMap(({ text }) => text.match(/First|Before|Forbidden|After/g) ?? []);
    expect(shown).toEqual(["First", "Before", "After"]);
  },
);

scenario(
  "what Slack refuses as blocks arrives whole as text, and a request can then be decided at Home",
  async (world) => {
    const { slack, ana, expect } = world;
    const run = await world.run();
    const when = (args) => "blocks" in args && /Row 1 |wants to run/.test(JSON.stringify(args));
    slack.fail("chat.postMessage", { error: "invalid_blocks" }, { when, times: Infinity });
    const rows = Array.from({ length: 150 }, (_, row) => `Row ${row + 1} of the report, for <!channel>`);
    run.session.says(rows.join("\n\n"));
    await slack.waitForMessage("Row 150 ");

    const call = run.session.asks("bash", { command: "rm old.log" });
    const request = await slack.waitForMessage({ text: /rm old\.log.*Home/s, thread: run.card });
    await ana.click(await ana.openHome({ button: "Allow" }), "Allow");
    await expect(call.answer).resolves.toMatchObject({ result: "allow" });
    await slack.waitForEdit(request, "Allowed by @ana");
    await finish(world, run);

    const shown = slack.thread(run.card).flatMap(({ text }) => text.match(/Row \d+ .*/g) ?? []);
    expect(shown).toEqual(rows);
    expect((await slack.waitForMessage("Row 1 ")).blocks).toEqual([]);
    expect(request.notified).toEqual(["U0ANA"]);
    expect(slack.findMessages().flatMap(({ notified }) => notified)).toEqual(["U0ANA"]);
  },
);

const onCall = { start: false, config: { defaults: { approvers: ["S0ONCALL"] } } };

scenario("a run is not shown as done while Slack is slow to say who may approve", onCall, async (world) => {
  const { slack, people, expect } = world;
  slack.addGroup("oncall", [people.bob]);
  await world.start();
  const { session, card } = await world.run();
  const lookUp = slack.hold("usergroups.users.list", "before");
  session.spends(50);
  session.asks("bash", { command: "rm old.log" });

  await slack.waitForEdit(card, "$0.50");
  expect(card.text).not.toContain("Done");
  expect(card.buttons).toContain("Stop");
  lookUp.release();
  await slack.waitForMessage({ button: "Allow", thread: card });
});
