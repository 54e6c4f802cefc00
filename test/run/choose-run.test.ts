import { expect, test } from "vitest";
import { chooseRun, hasLiveWork, type RunVerb } from "../../src/run/choose-run.js";
import { ANA, aCall, aMessage, aRun, aSnapshot, BOB } from "./records.js";

const done = { summary: { ...aRun().summary, status: "done" as const } };
const STATES = { live: {}, done, ended: { ...done, phase: { kind: "ended" as const, reason: "Closed." } } };
const OWNERS = { ana: ANA.id, bob: BOB.id, nobody: undefined };

/** Ana types the verb. Each run is written as its owner and its state. */
function choiceAmong(names: string[], verb: RunVerb) {
  const runs = names.map((id) => {
    const [owner, state] = id.split(" ") as [keyof typeof OWNERS, keyof typeof STATES];
    return aSnapshot({ id, requester: OWNERS[owner], ...STATES[state] });
  });
  const choice = chooseRun(runs, verb, ANA.id);
  if (choice.kind === "none") return undefined;
  return choice.kind === "one" ? choice.snapshot.run.id : choice.candidates.map(({ run }) => run.id);
}

test.each<[RunVerb, string[], string | string[] | undefined]>([
  ["close", ["bob live", "ana done"], ["ana done", "bob live"]],
  ["close", ["bob live", "ana ended"], ["bob live"]],
  ["close", ["bob done"], ["bob done"]],
  ["close", ["nobody live"], ["nobody live"]],
  ["close", ["ana live", "ana done"], ["ana live", "ana done"]],
  ["close", ["ana done", "bob ended"], "ana done"],
  ["close", ["ana ended"], undefined],
  ["stop", ["bob live", "ana done"], ["bob live"]],
  ["stop", ["bob live", "ana ended"], ["bob live"]],
  ["stop", ["bob live", "ana live"], ["ana live", "bob live"]],
  ["stop", ["ana live", "bob done", "ana done"], "ana live"],
  ["stop", ["nobody live"], "nobody live"],
  ["takeover", ["bob live", "bob done"], ["bob live", "bob done"]],
  ["takeover", ["bob done", "ana ended"], "bob done"],
  ["status", ["bob live", "ana done"], "bob live"],
])("%s among %j means %j", (verb, runs, meant) => {
  expect(choiceAmong(runs, verb)).toEqual(meant);
});

test("a run that is done still has live work while a call or a reply waits", () => {
  const snapshots = [aSnapshot(done), aSnapshot(done, [aCall()]), aSnapshot(done, [], [aMessage()])];
  expect(snapshots.map(hasLiveWork)).toEqual([false, true, true]);
});
