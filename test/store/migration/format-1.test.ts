import { expect, test } from "vitest";
import { SWITCHBOARD } from "../../../src/run/author.js";
import { callSchema } from "../../../src/run/calls/call.js";
import { commandSchema } from "../../../src/run/inbox.js";
import { isCrowded } from "../../../src/run/messages/talk.js";
import { endingOf, runSchema } from "../../../src/run/run.js";
import {
  asOldStop,
  oldCallSchema,
  oldCommandSchema,
  oldRunSchema,
} from "../../../src/store/migration/format-1.js";
import { endingLine } from "../../../src/view/notes.js";
import { ANA, aCall, aMessage, aRun } from "../../run/records.js";

const OLD_ANA = { id: ANA.id, name: ANA.name };
const allow = { result: "allow", via: "people", by: [ANA.id], at: 5 } as const;
const throughJson = (value: unknown) => JSON.parse(JSON.stringify(value));
const oldRun = (fields: object) =>
  oldRunSchema.parse(throughJson({ ...aRun(), phase: undefined, ...fields }));

test.each([
  [{ createAttemptAt: 3 }, { kind: "starting", attemptAt: 3 }],
  [{ session: "s" }, { kind: "open", session: "s" }],
  [
    { session: "s", ended: "The session has been deleted. Start a new run to go on." },
    { kind: "ended", ending: { code: "deleted" }, session: "s" },
  ],
])("a run with %j", (fields, phase) => {
  expect(oldRun(fields)).toEqual(aRun({ phase }));
  expect(runSchema.parse(throughJson(oldRun(fields)))).toEqual(aRun({ phase }));
});

test.each([
  ["archived", "The session has been archived. Start a new run to go on."],
  ["terminated", "The session has ended. Start a new run to go on."],
  ["closed", "R&amp;D &lt;deleted&gt; closed the run. Start a new one to go on."],
  ["stopped", "the operator stopped the run before it started."],
  ["not-started", "The run did not start. I cannot post in <#C1>:\nana closed the run."],
])("the ending %s is said as it was stored", (code, ended) => {
  const ending = endingOf(oldRun({ ended }));
  expect([ending.code, endingLine(ending)]).toEqual([code, ended]);
});

test("what the earliest runs left out is filled in", () => {
  const allowance = { id: "a", caller: "Lead", tool: "read", by: ANA.id };
  const run = oldRun({
    origin: undefined,
    crowded: true,
    subagents: { sthr_1: {} },
    allowances: [allowance],
  });
  expect(run).toMatchObject({ origin: { kind: "person" }, allowances: [allowance] });
  expect([isCrowded(run, "main"), isCrowded(run, "sthr_1")]).toEqual([true, true]);
});

test.each([
  [OLD_ANA, ANA],
  [{ id: "", name: "Switchboard" }, SWITCHBOARD],
  [
    { id: "", name: "the operator" },
    { kind: "operator", name: "the operator" },
  ],
  [
    { id: "", name: "trigger:pages" },
    { kind: "origin", name: "trigger:pages" },
  ],
  [
    { id: "U0EVE", name: "the operator" },
    { kind: "person", id: "U0EVE", name: "the operator" },
  ],
])("the author %j", (old, by) => {
  expect(oldRun({ stops: { main: { by: old, through: 1 } } }).stops.main.by).toEqual(by);
  expect(asOldStop({ type: "stop", id: "s", at: 1, by, stage: { kind: "pending" } })).toEqual({
    type: "stop",
    id: "s",
    at: 1,
    by: old,
  });
});

test.each([
  [{}, { kind: "open" }],
  [
    { decision: allow, attemptAt: 6 },
    { kind: "decided", decision: allow, attemptAt: 6 },
  ],
  [
    { decision: allow, sent: true },
    { kind: "sent", decision: allow },
  ],
  [
    { decision: allow, outcome: "denied", sent: true, overtaken: true },
    { kind: "settled", outcome: "denied", decision: allow, wentOut: true, overtaken: true },
  ],
  [{ outcome: "closed" }, { kind: "settled", outcome: "closed", wentOut: false }],
])("a call with %j", (fields, stage) => {
  const call = oldCallSchema.parse(throughJson({ ...aCall(), stage: undefined, ...fields }));
  expect(callSchema.parse(throughJson(call))).toEqual(aCall({ stage }));
});

const message = { ...aMessage(), author: OLD_ANA, stage: undefined };
const stop = { type: "stop", id: "s", at: 1, by: OLD_ANA };

test.each([
  [{ ...message, along: { subject: "1.0" } }, aMessage({ quoted: { subject: "1.0" } })],
  [{ ...message, held: "budget" }, aMessage({ stage: { kind: "held", by: "budget" } })],
  [{ ...message, attemptAt: 2 }, aMessage({ stage: { kind: "sending", attemptAt: 2 } })],
  [{ ...message, carriedBy: "c" }, aMessage({ stage: { kind: "carried", by: "c" } })],
  [{ ...message, sent: true }, aMessage({ stage: { kind: "sent" } })],
  [stop, { ...stop, by: ANA, stage: { kind: "pending" } }],
  [
    { ...stop, attemptAt: 2 },
    { ...stop, by: ANA, stage: { kind: "sending", attemptAt: 2 } },
  ],
  [
    { ...stop, accepted: { echo: "e", at: 2 } },
    { ...stop, by: ANA, stage: { kind: "accepted", echo: "e", at: 2 } },
  ],
  [
    { ...stop, deferred: true },
    { ...stop, by: ANA, stage: { kind: "deferred" } },
  ],
  [
    { type: "note", id: "n", at: 1, text: "Hi" },
    { type: "note", id: "n", at: 1, text: "Hi" },
  ],
])("a command, as %#", (old, command) => {
  expect(commandSchema.parse(throughJson(oldCommandSchema.parse(throughJson(old))))).toEqual(command);
});

test("format 2 has no person's run without a requester, and no expiry that allows", () => {
  expect(runSchema.safeParse(aRun({ requester: undefined })).success).toBe(false);
  const stage = { kind: "sent", decision: { ...allow, via: "expiry" } };
  expect(callSchema.safeParse(aCall({ stage })).success).toBe(false);
});
