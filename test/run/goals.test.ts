import { describe, expect, it } from "vitest";
import { nextHeld } from "../../src/run/messages/held.js";
import { runStateOf, summarise } from "../../src/run/run-state.js";
import { parseEvent, type RunEvent } from "../../src/session/events.js";
import { fold } from "../../src/session/fold.js";
import { goalStanding } from "../../src/session/goals.js";
import { createState, MAIN } from "../../src/session/state.js";
import { aMessage, aSnapshot } from "./records.js";

const EVENTS: Record<string, object> = {
  reply: { type: "user.message", content: [] },
  stop: { type: "user.interrupt" },
  run: { type: "session.status_running" },
  end: { type: "session.status_idle", stop_reason: { type: "end_turn" } },
  fail: { type: "session.status_idle", stop_reason: { type: "retries_exhausted" } },
  cap: { type: "session.status_idle", stop_reason: { type: "budget_reached" } },
};

/** Any other word than `goal` and those above is a grading's result. */
function history(story: string): RunEvent[] {
  let goals = 0;
  return story.split(" ").map((word, index) => {
    if (word === "goal") goals++;
    const type = word === "goal" ? "user.define_outcome" : "span.outcome_evaluation_end";
    const event = EVENTS[word] ?? { type, outcome_id: `outc_${goals}`, result: word };
    return parseEvent({
      ...event,
      id: `e${index}`,
      processed_at: new Date(1_000 + index).toISOString(),
    }) as RunEvent;
  });
}

describe("a run with a goal, in whichever order its events arrive", () => {
  it.each([
    ["goal", "working", true],
    ["goal run needs_revision", "working", true],
    ["goal run needs_revision cap", "paused", true],
    ["goal run needs_revision satisfied end", "met", false],
    ["goal run max_iterations_reached", "working", false],
    ["goal run max_iterations_reached end", "not-met", false],
    ["goal run max_iterations_reached end reply run end", "not-met", false],
    ["goal run max_iterations_reached end goal run satisfied end", "met", false],
    ["goal run satisfied end reply run end", "done", false],
    ["goal run failed end", "ungraded", false],
    ["goal run a_newer_result end", "ungraded", false],
    ["goal run end", "ungraded", true],
    ["goal run fail", "failed", true],
    ["goal run stop end", "stopped", false],
    ["goal run stop interrupted end reply run end", "ungraded", false],
    ["goal run needs_revision stop interrupted end reply run end", "not-met", false],
    ["reply run stop end goal run satisfied end", "met", false],
  ])("%s: %s", (story, kind, isOpen) => {
    for (const events of [history(story), history(story).toReversed()]) {
      const state = createState(1000);
      for (const event of [...events, ...events]) fold(state, MAIN, event);
      const summary = summarise(aSnapshot(), {
        state,
        isAwaiting: false,
        marks: new Map(),
        settled: new Map(),
      });
      expect(runStateOf(aSnapshot({ summary }))).toEqual({ kind });
      expect(goalStanding(state)?.isOpen).toBe(isOpen);
    }
  });
});

it("a held goal is not offered as a denial's reason, which would drop its rubric", () => {
  const stage = { kind: "held", by: "call" } as const;
  const words = aMessage({ at: 1, stage });
  const goal = aMessage({ at: 2, stage, rubric: { text: "all tests pass" } });
  expect(nextHeld([words, goal, aMessage({ at: 3, stage })])).toEqual([words]);
});
