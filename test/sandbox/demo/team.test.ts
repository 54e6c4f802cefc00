import { expect, test } from "vitest";
import { installDemoTeam } from "../../../src/sandbox/demo/team/team.js";
import { all, budget, confirm, message, respond, setUp } from "../agents-setup.js";

async function startDemo(params = {}) {
  const { agents, api, start } = await setUp({ outputLagMs: 0 });
  const team = installDemoTeam(agents, { paceMs: 0 });
  const { id, session, send } = await start({
    agent: team.agentId,
    environment_id: team.environmentId,
    metadata: { slack_user: "U0ANA" },
    ...params,
  });
  const stop = () =>
    session.status === "idle" &&
    session.events.findLast(({ type }) => type === "session.status_idle").stop_reason;

  async function waiting(count: number) {
    await expect.poll(() => stop().event_ids?.length).toBe(count);
    return stop().event_ids;
  }

  async function answer(reply, value?: string) {
    const [callId] = await waiting(1);
    await send(reply(callId, value));
  }

  async function report() {
    await expect.poll(stop).toEqual({ type: "end_turn" });
    const [file] = await all(api.files.list({ scope_id: id, betas: ["managed-agents-2026-04-01"] }));
    return (await api.files.download(file.id)).text();
  }

  return { api, id, session, send, stop, waiting, answer, report };
}

test("with everything allowed, the chosen fix is applied and reported", async () => {
  const { session, send, waiting, answer, report } = await startDemo();
  for (const id of await waiting(3)) await send(confirm(id));
  await answer(respond, "Roll back the release");
  await answer(confirm);
  await answer(respond, "0.1%");
  expect(await report()).toMatch(/The cause is .*rolled checkout back.*0\.1%/s);
  expect(session.events).toContainEqual(expect.objectContaining({ from_agent_name: "anthropic.advisor" }));
  expect(Number(session.state.usage.list_cost.amount)).toBeGreaterThan(0);
});

test("denials and a stopped subagent change the ending", async () => {
  const { session, send, waiting, answer, report } = await startDemo();
  const [first, second, third] = await waiting(3);
  const { session_thread_id } = session.events.find(({ id }) => id === third);
  await send(confirm(first), confirm(second, "deny"), { type: "user.interrupt", session_thread_id });
  await answer(respond, "Whatever is quickest");
  await answer(confirm, "deny");
  const text = await report();
  for (const part of ["command was denied", "was stopped", "best guess", "still failing"])
    expect(text).toContain(part);
});

test("an interrupt ends the story, and a later reply gets an honest line", async () => {
  const { session, send, stop, waiting } = await startDemo();
  await waiting(3);
  await send({ type: "user.interrupt" });
  const before = session.events.length;
  await send(message("Carry on"));
  await expect.poll(stop).toEqual({ type: "end_turn" });
  expect(session.events.slice(before).filter(({ type }) => type.startsWith("agent."))).toMatchObject([
    { content: [{ text: expect.stringContaining("scripted") }] },
  ]);
});

test("the story waits at each cap, and carries on after a raise", async () => {
  const { api, id, session, stop, waiting } = await startDemo({ budget: budget(13) });
  for (const raiseCents of [1, 1, 1000]) {
    await expect.poll(stop).toEqual({ type: "budget_reached" });
    await api.sessions.update(id, {
      budget: budget(Number(session.state.usage.list_cost.amount) + raiseCents),
    });
  }
  await waiting(3);
});

test.each([
  [3, ["needs_revision", "satisfied"]],
  [1, ["max_iterations_reached"]],
])(
  "with %i attempts at a rubric the gradings are %j, and another try meets it",
  async (attempts, results) => {
    const { session, send, stop, waiting } = await startDemo();
    const rubric = { type: "text", content: "It names the cause" };
    const outcome = {
      type: "user.define_outcome",
      description: "Write it up",
      rubric,
      max_iterations: attempts,
    };
    const gradings = () =>
      session.events.flatMap(({ type, result }) => (type === "span.outcome_evaluation_end" ? result : []));
    await waiting(3);
    await send({ type: "user.interrupt" });
    for (const expected of [results, [...results, "satisfied"]]) {
      await send(outcome);
      await expect.poll(stop).toEqual({ type: "end_turn" });
      expect(gradings()).toEqual(expected);
    }
  },
);
