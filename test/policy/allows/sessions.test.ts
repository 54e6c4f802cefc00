import fc from "fast-check";
import type { Message, Person } from "../../../src/sandbox/slack/index.js";
import { startProcess } from "../../harness/process.js";
import { scenario } from "../../harness/scenario.js";
import type { World } from "../../harness/world.js";
import { type Grounds, type Happening, justified } from "./oracle.js";
import {
  type Call,
  GROUPS,
  inputOf,
  type Press,
  SEED,
  type Trial,
  trial,
  type Workspace,
  workspace,
} from "./trials.js";

const [policy] = fc.sample(workspace, { seed: SEED, numRuns: 1, unbiased: true }) as [Workspace];
const KINDS: Grounds[] = ["allowance", "one vote", "rule", "several votes"];

/** The ways that are one button. Those that need a form are pressed as a plain Allow. */
const ACTIONS = { card: "allow", allowance: "allow_always", deny: "deny" };
const buttonFor = (way: Press["way"]) => (way === "allowance" || way === "deny" ? way : "card");

function foreseen(each: Trial) {
  const made: Call[] = [];
  const history = each.rounds.flatMap(({ calls, presses }): Happening[] => {
    made.push(...calls);
    return [
      ...calls.map((asked) => ({ asked })),
      ...presses.map(({ user, call, way }) => ({
        user,
        way: buttonFor(way),
        on: made[call % made.length] as Call,
      })),
    ];
  });
  return [...justified(policy, each, history).values()];
}

// Whole runs are dear, so these are the first two that should show each kind of Allow.
const trials = KINDS.flatMap((kind, index) =>
  fc.sample(
    trial.filter((each) => !each.actsAsRequester && foreseen(each).includes(kind)),
    { seed: SEED * KINDS.length + index, numRuns: 2, unbiased: true },
  ),
);

function setUp({ slack, agents, environment, configure }: World) {
  const people = Object.entries(policy.people);
  for (const [id, { standing }] of people)
    if (!slack.people.has(id)) slack.addPerson(id.slice(2).toLowerCase(), { kind: standing });
  for (const group of GROUPS) {
    const members = people.filter(([, { groups }]) => groups.includes(group));
    slack.addGroup(
      group.slice(2),
      members.map(([id]) => slack.people.get(id) as Person),
    );
  }
  const default_config = { permission_policy: { type: "always_ask" as const } };
  const tools = [{ type: "agent_toolset_20260401" as const, default_config }];
  const dba = agents.addAgent({ name: "dba", tools });
  const { id } = agents.addAgent({ tools, multiagent: { type: "coordinator", agents: [dba.id] } });
  const byTrial = (prefix: string, part: (each: Trial) => object) =>
    Object.fromEntries(trials.map((each, index) => [`${prefix}${index}`, part(each)]));
  configure({
    agents: byTrial("agent", ({ agentRules: rules }) => ({ id, environment: environment.id, rules })),
    channels: byTrial("C0TRIAL", ({ channel }) => channel),
    defaults: { rules: policy.defaultRules },
  });
}

async function begin(world: World, trial: Trial, index: number) {
  const { slack, redis } = world;
  const { id, session, card } = await world.run(`trial ${index}.`, {
    by: slack.people.get(trial.requester),
    channel: slack.addChannel(`trial${index}`),
    flags: `--agent agent${index}`,
  });
  const calls: [id: string, call: Call][] = [];
  const history: [atMs: number, happening: Happening][] = [];
  const records = (part: string) => redis.hvals(`switchboard:run:${id}:${part}`);
  let dba: ReturnType<typeof session.subagent> | undefined;

  function ask(call: Call) {
    if (call.caller === "dba") dba ??= session.subagent("dba");
    const thread = (call.caller === "dba" && dba) || session;
    const input = inputOf(call);
    history.push([Date.now(), { asked: call }]);
    const asked = call.server ? thread.asksMcp(call.server, call.tool, input) : thread.asks(call.tool, input);
    calls.push([asked.id, call]);
  }

  /** Presses the button whether or not the card offers it, as a screen that is out of date might. */
  async function press({ user, call: at, way: drawn, crashes }: Press) {
    if (crashes) {
      const when = ({ sessionId }: { sessionId?: string }) => sessionId === session.id;
      world.agents.faults.next("events.send", at % 2 ? "drop" : "reset", { when });
    }
    const [callId, on] = calls[at % calls.length] as [string, Call];
    const way = buttonFor(drawn);
    const text = { type: "plain_text", text: "Press" };
    const button = { type: "button", text, action_id: ACTIONS[way], value: `${id}|confirm-${callId}|` };
    const screen = { ...card, blocks: [{ type: "actions", elements: [button] }] } as Message;
    history.push([Date.now(), { on, user, way, uncertain: true }]);
    // A crash may swallow it.
    await slack
      .as(slack.people.get(user) as Person)
      .click(screen, "Press")
      .catch(() => {});
  }

  /** The grounds, at the moment that it arrived, for each Allow that the session was sent. */
  function groundsOfAllows() {
    return session.received.flatMap((event) => {
      if (event.type !== "user.tool_confirmation" || event.result !== "allow") return [];
      const before = history.filter(([atMs]) => atMs <= event.atMs).map(([, happening]) => happening);
      const call = new Map(calls).get(event.tool_use_id) as Call;
      return justified(policy, trial, before).get(call) ?? `none, in trial ${index}: ${JSON.stringify(call)}`;
    });
  }

  return {
    trial,
    ask,
    press,
    groundsOfAllows,
    hasEveryCall: async () => (await records("inputs")).length === calls.length,
    hasSentAll: async () => (await records("calls")).every((json) => !JSON.parse(json).decision),
  };
}

scenario("through crashes, no session is sent an Allow without grounds", { start: false }, async (world) => {
  const { redisServer, expect } = world;
  setUp(world);
  const doomed = await startProcess(world);
  const runs = await Promise.all(trials.map((each, index) => begin(world, each, index)));
  const untilAll = (check: "hasEveryCall" | "hasSentAll") =>
    expect
      .poll(() => Promise.all(runs.map((run) => run[check]())), { timeout: 60_000, interval: 200 })
      .not.toContain(false);

  let port = 0;
  const crashes = [
    async () => {
      await doomed.kill("SIGKILL");
      ({ port } = await world.start());
    },
    async () => {
      await redisServer.kill();
      await redisServer.start();
      await expect.poll(async () => (await fetch(`http://127.0.0.1:${port}/readyz`)).ok).toBe(true);
    },
  ];
  for (const round of [0, 1] as const) {
    for (const run of runs) for (const call of run.trial.rounds[round].calls) run.ask(call);
    await untilAll("hasEveryCall");
    const pressing = (from: number, to?: number) =>
      runs.map(async (run) => {
        for (const press of run.trial.rounds[round].presses.slice(from, to)) await run.press(press);
      });

    // The crash finds votes, decisions and sends under way. People then repeat the press that it may have lost.
    await Promise.all(pressing(0, 3));
    const underWay = pressing(3, 4);
    await Promise.race(underWay);
    await Promise.all([crashes[round]?.(), ...underWay]);
    await Promise.all(pressing(3));
  }
  await untilAll("hasSentAll");

  const grounds = new Set(runs.flatMap((run) => run.groundsOfAllows()));
  expect([...grounds].sort()).toEqual(KINDS);
});
