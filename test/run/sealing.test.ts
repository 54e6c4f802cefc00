import { expect, test } from "vitest";
import type { CallRecord } from "../../src/run/calls/call.js";
import { ASIDE, CLAIMED, echoMark, FOREIGN } from "../../src/run/echoes.js";
import { endsInDenial, recapOf } from "../../src/run/recap.js";
import { markOfEcho, sealingOf } from "../../src/run/sealing.js";
import { createState } from "../../src/session/state.js";
import { aCall, aMessage, aRun, aSnapshot } from "./records.js";

const bookmark = { fromMs: 100, anchor: "" };
const byId = (records: CallRecord[]) => new Map(records.map((record) => [record.id, record]));
const facts = () => ({
  state: createState(1_000),
  marks: new Map<string, string>(),
  settled: new Map<string, CallRecord>(),
  isShownForGood: ({ call }: CallRecord) => call !== "unshown",
});

test("sealing calls changes neither a run's totals nor its result", () => {
  const outcomes = {
    a: "allowed",
    b: "denied",
    unshown: "allowed",
    recent: "allowed",
    c: "closed",
    d: "denied",
  };
  const records = Object.entries(outcomes).map(([call, outcome], openedAt) =>
    aCall({ call, openedAt, stage: { kind: "settled", outcome, wentOut: true } }),
  );
  const before = { ...facts(), settled: byId(records) };
  before.state.calls.set("recent", { id: "recent", at: 100_000 });
  const sealing = sealingOf(aSnapshot(), bookmark, before);
  expect(sealing.calls.map(({ call }) => call)).toEqual(["a", "b"]);

  const marks = new Map(Object.entries(sealing.marks));
  const left = records.slice(2);
  for (const settled of [byId(left), byId([...left, ...sealing.calls])]) {
    const after = { ...before, marks, settled };
    expect(recapOf(undefined, after)).toMatchObject({ allowed: 3, denied: 2 });
    expect(endsInDenial(settled)).toBe(true);
    expect(sealingOf(aSnapshot(), bookmark, after).calls).toEqual([]);
  }
});

test("every echo reads the same once it is sealed", () => {
  const run = aRun({ recalledAt: 10 });
  const echoes: [number, string | undefined][] = [
    [5, undefined],
    [6, CLAIMED],
    [20, CLAIMED],
    [30, ASIDE],
    [40, FOREIGN],
    [110, CLAIMED],
    [120, undefined],
  ];
  const { state, marks, ...rest } = facts();
  for (const [ms, mark] of echoes) {
    state.messages.push({ id: `m${ms}`, at: ms * 1000, text: "" });
    if (mark) marks.set(echoMark(`m${ms}`), mark);
  }
  const sealing = sealingOf(aSnapshot(run), bookmark, { ...rest, state, marks });
  expect(sealing.unmark).toEqual([echoMark("m20")]);

  const after = new Map([...marks, ...Object.entries(sealing.marks)]);
  after.delete(echoMark("m20"));
  expect(echoes.map(([ms]) => [ms, markOfEcho(run, after, `m${ms}`, ms * 1000)])).toEqual(echoes);
});

test("nothing is sealed while the channel is out of reach, or a message waits", () => {
  for (const snapshot of [aSnapshot({ unseen: true }), aSnapshot({}, [], [aMessage()])])
    expect(sealingOf(snapshot, bookmark, facts())).toBeUndefined();
});
