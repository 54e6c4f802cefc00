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

scenario("a custom tool's result that could not be sent is sent after a restart", async (world) => {
  const { agents, slack, ana, expect } = world;
  const run = await world.run();
  const call = run.session.callsCustom("owner_of", { table: "orders" });
  await ana.click(await slack.waitForMessage({ button: "Respond" }), "Respond");
  await ana.form();
  agents.faults.next("events.send", 500, { times: Infinity });
  await ana.submit({ Result: "payments" });
  await expect.poll(() => agents.calls.some(({ status }) => status === 500)).toBe(true);

  await world.stop();
  agents.faults.clear();
  await world.start();
  await expect(call.result).resolves.toMatchObject({ text: "payments" });
  await finish(world, run);
  expect(sentTo(run)).toEqual([PROMPT, "user.custom_tool_result accepted"]);
  expect(timesShown(world, "Answered by @ana: payments")).toBe(1);
});

scenario(
  "a result that comes second gets an empty 200, and its card says that it had no effect",
  async (world) => {
    const { agents, slack, ana, expect } = world;
    const run = await world.run();
    const call = run.session.callsCustom("owner_of", { table: "orders" });
    const request = await slack.waitForMessage({ button: "Respond" });
    await ana.click(request, "Respond");
    await ana.form();
    const ours = agents.faults.hold("events.send", "before");
    await ana.submit({ Result: "payments" });
    await ours.reached;
    call.answerInConsole("billing");
    ours.release();
    await expect.poll(() => sentTo(run)).toContain("user.custom_tool_result ignored");

    await finish(world, run);
    expect(sentTo(run)).toEqual([PROMPT, "user.custom_tool_result ignored"]);
    expect(request.text).toMatch(/Already answered outside Slack.*had no effect/);
    expect(request.buttons).toEqual([]);
  },
);

for (const staleConfirmations of ["ignore", "refuse"] as const) {
  const name = `an Allow that comes too late, which the API will ${staleConfirmations}, is not shown as allowed`;
  scenario(name, { agents: { staleConfirmations } }, async (world) => {
    const { agents, ana, expect } = world;
    const run = await world.run();
    const { call, request } = await ask(world, run);
    const ours = agents.faults.hold("events.send", "before");
    await ana.click(request, "Allow");
    await ours.reached;
    call.closeByServer();
    ours.release();

    await finish(world, run);
    expect(sentTo(run)).toEqual([PROMPT, `user.tool_confirmation ${staleConfirmations.replace(/e$/, "ed")}`]);
    expect(request.text).toContain("Closed by the session, so the decision of @ana had no effect");
    expect(request.buttons).toEqual([]);
  });
}

for (const [ending, said] of [
  ["archive", "The session has been archived"],
  ["delete", "The session has been deleted"],
] as const) {
  scenario(`a session that someone ${ending}s behind our back ends its run`, async (world) => {
    const { slack, ana, expect } = world;
    const run = await world.run();
    const { request } = await ask(world, run);
    run.session[ending]();

    await slack.waitForEdit(run.card, said);
    await untilAtRest(world);
    expect([run.card.buttons, request.buttons]).toEqual([said.includes("deleted") ? [] : ["Transcript"], []]);
    await ana.say("hello?", { thread: run.card });
    await ana.waitForPrivate(`Your message was not sent. ${said}`);
    expect(sentTo(run)).toEqual([PROMPT]);
  });
}

scenario("a click on a session that was archived without a sign says what became of it", async (world) => {
  const { slack, ana, expect } = world;
  const run = await world.run();
  const { request } = await ask(world, run);
  run.session.archive({ keepStreams: true });
  await ana.click(request, "Allow");

  await slack.waitForEdit(run.card, "The session has been archived");
  await untilAtRest(world);
  expect(request.text).toContain("had no effect");
  expect(sentTo(run)).not.toContain(DECISION);
});

scenario("a reply to a resting run whose session was deleted is handed back", async (world) => {
  const { slack, ana, expect } = world;
  const run = await world.run();
  await finish(world, run);
  run.session.delete();

  await ana.say("one more thing", { thread: run.card });
  await ana.waitForPrivate(/not sent.*deleted.*one more thing/s);
  await slack.waitForEdit(run.card, "The session has been deleted");
  await untilAtRest(world);
  expect(timesShown(world, "It is fixed.")).toBe(1);
});
