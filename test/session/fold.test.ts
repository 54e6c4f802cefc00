import fc from "fast-check";
import { expect, test } from "vitest";
import type { SessionDriver } from "../../src/sandbox/agents/index.js";
import { parseEvent, type RunEvent } from "../../src/session/events.js";
import { fold } from "../../src/session/fold.js";
import { createState, MAIN } from "../../src/session/state.js";
import { setUp } from "../sandbox/agents-setup.js";

type Subagent = ReturnType<SessionDriver["subagent"]>;
type Agent = SessionDriver | Subagent;
type Delivery = [stream: string, event: RunEvent];

interface Stage {
  session: SessionDriver;
  subagents: Subagent[];
  open: ReturnType<SessionDriver["asks"]>[];
}

/** What a model, or a person in the Console, can do next. The stand-in turns each into a legal run of events. */
const MOVES: Record<string, (agent: Agent, stage: Stage) => unknown> = {
  say: (agent) => agent.says("Found it."),
  use: (agent) => agent.uses("read", { file_path: "a.log" }, "ok"),
  ask: (agent, { open }) => open.push(agent.asks("bash", { command: "ls" })),
  askIdleFirst: (agent, { open }) => open.push(agent.asks("bash", { command: "ls" }, { idle: "before" })),
  callCustom: (agent, { open }) => open.push(agent.callsCustom("owner_of")),
  allow: (_, { open }) => open.shift()?.answerInConsole("allow"),
  deny: (_, { open }) => open.shift()?.answerInConsole("deny"),
  close: (_, { open }) => open.pop()?.closeByServer(),
  struggle: (agent) => agent.fails("model_overloaded_error", "retrying"),
  spend: (agent) => agent.spends(7),
  endTurn: (agent) => agent.endsTurn(),
  delegate: (_, { session, subagents }) => subagents.push(session.subagent("helper")),
  report: (agent) => "reports" in agent && agent.reports("Found it."),
  consult: (_, { session }) => session.consults().advise("Look at the locks."),
  runWorkflow(_, { session }) {
    const workflow = session.workflow("Audit", { phases: ["Scan"] });
    workflow.phase("Scan");
    for (const scanner of [workflow.agent("scanner"), workflow.agent("scanner")]) scanner.reports("Clean.");
    workflow.ends();
  },
};

const scripts = fc.array(fc.tuple(fc.constantFrom(...Object.keys(MOVES)), fc.nat(3)), {
  minLength: 10,
  maxLength: 50,
  size: "max",
});
const dice = fc.infiniteStream(fc.noBias(fc.nat()));

/** Each thread's history, the session's own first. */
function play(session: SessionDriver, script: [string, number][]): Delivery[][] {
  const stage: Stage = { session, subagents: [session.subagent("helper")], open: [] };
  for (const [move, who] of script) MOVES[move]?.(stage.subagents[who] ?? session, stage);
  return [session, ...stage.subagents].map((agent) =>
    agent.events
      .flatMap((raw) => parseEvent(raw) ?? [])
      .map((event): Delivery => [agent === session ? MAIN : agent.threadId, event]),
  );
}

function folded(deliveries: Delivery[]) {
  const state = createState(1_000);
  const news = deliveries.filter(([stream, event]) => fold(state, stream, event)).length;
  return { ...state, changed: undefined, news };
}

/** Keeps each thread's order, but now and then a thread's stream starts again from an earlier event. */
function interleave(threads: Delivery[][], roll: (sides: number) => number): Delivery[] {
  const readers = threads.map((events) => ({ events, at: 0, rewinds: 3 }));
  const deliveries: Delivery[] = [];
  for (;;) {
    const unfinished = readers.filter(({ events, at }) => at < events.length);
    const reader = unfinished[roll(unfinished.length)];
    if (!reader) return deliveries;
    const burst = reader.events.slice(reader.at, reader.at + 1 + roll(20));
    deliveries.push(...burst);
    reader.at += burst.length;
    if (roll(4) === 0 && reader.rewinds-- > 0) reader.at = roll(reader.at);
  }
}

function shuffle(threads: Delivery[][], roll: (sides: number) => number): Delivery[] {
  const left = threads.flat();
  return threads.flat().flatMap(() => left.splice(roll(left.length), 1));
}

test.each([
  ["any interleaving of threads, with any repeats", interleave],
  ["any order of arrival", shuffle],
])("the fold gives one result under %s", async (_, deliver) => {
  const { start } = await setUp();
  await fc.assert(
    fc.asyncProperty(scripts, dice, async (script, rolls) => {
      const threads = play((await start()).session, script);
      const roll = (sides: number) => rolls.next().value % sides;
      expect(folded(deliver(threads, roll))).toEqual(folded(threads.flat()));
    }),
    { seed: 3, numRuns: 40 },
  );
});
