import { scenario } from "../../harness/scenario.js";
import { ask, carrying, DECISION, finish, PROMPT, REPLY, sentTo, untilAtRest } from "./story.js";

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
