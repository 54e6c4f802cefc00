import fc from "fast-check";
import { expect, test } from "vitest";
import type { SessionDriver } from "../../src/sandbox/agents/index.js";
import { parseEvent, type RunEvent } from "../../src/session/events.js";
import { fold } from "../../src/session/fold.js";
import { createState, MAIN } from "../../src/session/state.js";
import { setUp } from "../sandbox/agents-setup.js";
import { MOVES, type Stage } from "./moves.js";

type Delivery = [stream: string, event: RunEvent];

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
