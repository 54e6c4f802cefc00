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

const WRITES = ["sessions.create", "events.send"];
const quickToGiveUp = { timing: { requestMs: 2_000, doubtMs: 2_200 } };

for (const [fault, what] of [
  [429, "gets a 429"],
  [500, "gets a 500"],
  [529, "gets a 529"],
  ["hang", "times out"],
  ["drop", "takes effect and loses its reply"],
] as const) {
  scenario(
    `nothing is lost or doubled when the first try of each call ${what}`,
    quickToGiveUp,
    async (world) => {
      const tried = new Set();
      world.agents.faults.onCall = ({ route, body }) => {
        const call = JSON.stringify([route, body]);
        return tried.has(call) || !tried.add(call) ? undefined : fault;
      };
      await survive(world);
      const spoilt = world.agents.calls.filter(({ route, fault }) => fault && WRITES.includes(route));
      world.expect(spoilt).toHaveLength(4);
    },
  );
}

scenario("the same words said twice arrive twice, though a send is lost", quickToGiveUp, async (world) => {
  const { agents, ana, expect } = world;
  const run = await world.run();
  await ana.say("yes", { thread: run.card });
  await run.session.nextMessage();

  // The echo of the first must not be taken for proof of the second.
  agents.faults.next("events.send", "reset");
  await ana.say("yes", { thread: run.card });
  await run.session.nextMessage();
  await finish(world, run);
  expect(sentTo(run)).toEqual([PROMPT, REPLY, REPLY]);
});

scenario("a send whose reply and echo are both lost is found in history", async (world) => {
  const { agents, ana, expect } = world;
  const run = await world.run();
  run.session.endsTurn();
  agents.faults.next("events.send", "drop", { when: carrying("and the cache") });
  agents.faults.nextEvent("user.message", { unstreamed: true, listLateMs: 1_000 });
  await ana.say("and the cache", { thread: run.card });
  await run.session.nextMessage();
  await finish(world, run);
  expect(sentTo(run)).toEqual([PROMPT, REPLY]);
});

scenario(
  "a custom tool's result outlasts a restart, and one that comes second says that it had no effect",
  async (world) => {
    const { agents, slack, ana, expect } = world;
    const run = await world.run();
    async function respond(table: string) {
      const call = run.session.callsCustom("owner_of", { table });
      const request = await slack.waitForMessage({ text: table, button: "Respond" });
      await ana.click(request, "Respond");
      await ana.form();
      await ana.submit({ Result: "payments" });
      return { call, request };
    }

    agents.faults.next("events.send", 500, { times: Infinity });
    const kept = await respond("orders");
    await expect.poll(() => agents.calls.some(({ status }) => status === 500)).toBe(true);
    await world.stop();
    agents.faults.clear();
    await world.start();
    await expect(kept.call.result).resolves.toMatchObject({ text: "payments" });

    const ours = agents.faults.hold("events.send", "before");
    const late = await respond("invoices");
    await ours.reached;
    late.call.answerInConsole("billing");
    ours.release();
    await expect.poll(() => sentTo(run)).toContain("user.custom_tool_result ignored");

    await finish(world, run);
    expect(sentTo(run)).toEqual([
      PROMPT,
      "user.custom_tool_result accepted",
      "user.custom_tool_result ignored",
    ]);
    expect(timesShown(world, "Answered by @ana: payments")).toBe(1);
    expect(late.request.text).toMatch(/Already answered outside Slack.*had no effect/);
    expect(late.request.buttons).toEqual([]);
  },
);

scenario(
  "an Allow that comes too late is not shown as allowed, whether the API ignores or refuses it",
  async (world) => {
    const { agents, ana, expect } = world;
    const run = await world.run();
    const requests = [];
    for (const way of ["ignore", "refuse"] as const) {
      agents.settings.staleConfirmations = way;
      const { call, request } = await ask(world, run, `rm ${way}.log`);
      const ours = agents.faults.hold("events.send", "before");
      await ana.click(request, "Allow");
      await ours.reached;
      call.closeByServer();
      ours.release();
      requests.push(request);
      await expect.poll(() => sentTo(run)).toHaveLength(1 + requests.length);
    }

    await finish(world, run);
    expect(sentTo(run)).toEqual([PROMPT, "user.tool_confirmation ignored", "user.tool_confirmation refused"]);
    for (const { text, buttons } of requests) {
      expect(text).toContain("Closed by the session, so the decision of @ana had no effect");
      expect(buttons).toEqual([]);
    }
  },
);

scenario("a session that someone archives or deletes behind our back ends its run", async (world) => {
  const { slack, ana, expect } = world;
  const endings = [
    ["archive", "The session has been archived", ["Transcript"]],
    ["delete", "The session has been deleted", []],
  ] as const;
  await Promise.all(
    endings.map(async ([ending, said, buttons]) => {
      const run = await world.run(`${ending} it`);
      const { request } = await ask(world, run);
      run.session[ending]();

      await slack.waitForEdit(run.card, said);
      await untilAtRest(world);
      expect([run.card.buttons, request.buttons]).toEqual([buttons, []]);
      await ana.say("hello?", { thread: run.card });
      await ana.waitForPrivate(`Your message was not sent. ${said}`);
      expect(sentTo(run)).toEqual([PROMPT]);
    }),
  );
});

scenario(
  "a click or a reply that finds its session gone, with no sign before, says what became of it",
  async (world) => {
    const { slack, ana, expect } = world;
    const resting = await world.run("count the orders");
    await finish(world, resting);
    resting.session.delete();
    await ana.say("one more thing", { thread: resting.card });
    await ana.waitForPrivate(/not sent.*deleted.*one more thing/s);
    await slack.waitForEdit(resting.card, "The session has been deleted");

    const waiting = await world.run();
    const { request } = await ask(world, waiting);
    waiting.session.archive({ keepStreams: true });
    await ana.click(request, "Allow");
    await slack.waitForEdit(waiting.card, "The session has been archived");

    await untilAtRest(world);
    expect(timesShown(world, "It is fixed.")).toBe(1);
    expect(request.text).toContain("had no effect");
    expect(sentTo(waiting)).not.toContain(DECISION);
  },
);

const ODD = { resources: null, vault_ids: null, created_at: 17, usage: "none" };
const withRules = { lead: { rules: [{ tool: "bash" }] }, timing: { doubtMs: 300 } };
const ASKS = {
  type: "agent_toolset_20260401",
  default_config: { permission_policy: { type: "always_ask" } },
};

for (const isAnswerLost of [false, true]) {
  const name = `a session with fields that we do not expect is created once, ${isAnswerLost ? "when it is looked up" : "and works"}`;
  scenario(name, { ...withRules, agent: { tools: [ASKS] } }, async (world) => {
    const { agents, expect } = world;
    agents.faults.sessionFields = ODD;
    if (isAnswerLost) agents.faults.next("sessions.create", "drop");
    const run = await world.run();
    await finish(world, run);
    expect(agents.sessions).toHaveLength(1);
    expect(sentTo(run)).toEqual([PROMPT]);
    expect(run.card.text).toContain("Done");
  });
}

const quickToDoubt = { timing: { doubtMs: 100 } };

scenario(
  "a creation that is never confirmed is given up, whoever owns the run",
  quickToDoubt,
  async (world) => {
    const { agents, ana, expect } = world;
    agents.faults.sessionFields = { metadata: null };
    agents.faults.next("sessions.create", "drop", { times: Infinity });
    await ana.command("/agent run tidy the logs");
    await expect.poll(() => agents.sessions.length, { interval: 10 }).toBeGreaterThanOrEqual(3);
    await world.stop();
    await world.start();

    await ana.waitForPrivate(/did not start.*confirmed none of 5 attempts.*tidy the logs/s);
    await untilAtRest(world);
    expect(agents.sessions.length).toBeLessThanOrEqual(5);
    expect(agents.sessions.flatMap(({ received }) => received)).toEqual([]);
  },
);

scenario(
  "a reply that is never confirmed is handed back and the next goes, but a decision is never given up",
  quickToDoubt,
  async (world) => {
    const { agents, ana, expect } = world;
    const run = await world.run();
    agents.faults.next("events.send", "reset", { times: Infinity, when: carrying("and the cache") });
    await ana.say("and the cache", { thread: run.card });
    await ana.say("and the queue", { thread: run.card });

    await ana.waitForPrivate(/confirmed none of 5 attempts.*and the cache/s);
    await run.session.nextMessage();

    // No repeat can double a decision, so it outlasts that bound.
    const { call, request } = await ask(world, run);
    agents.faults.next("events.send", "reset", { times: 7 });
    await ana.click(request, "Allow");
    await expect(call.answer).resolves.toMatchObject({ result: "allow" });
    await finish(world, run);
    expect(agents.calls.filter(carrying("and the cache"))).toHaveLength(5);
    expect(sentTo(run)).toEqual([PROMPT, REPLY, DECISION]);
  },
);
