import { expect, test } from "vitest";
import { parseConfig } from "../../src/config/settings.js";
import type { AlertUpdate } from "../../src/run/alert.js";
import { asSent, asSettled, withDecision } from "../../src/run/calls/call.js";
import { applyChange, type Snapshot } from "../../src/run/change.js";
import { hasLiveWork } from "../../src/run/choose-run.js";
import { newControl } from "../../src/run/controls/control.js";
import { requestClose, requestStop } from "../../src/run/controls/stopping.js";
import type { Command } from "../../src/run/inbox.js";
import { alertTurn, takeUpdates } from "../../src/run/messages/alert-turn.js";
import { takeIntoDecision } from "../../src/run/messages/held.js";
import type { Run } from "../../src/run/run.js";
import { canBeStopped, runStateOf } from "../../src/run/run-state.js";
import { isDoneSpending } from "../../src/run/spending/reservation.js";
import type { Update } from "../../src/run/waiting/wait.js";
import {
  addingUpdates,
  MOST_UNREAD_UPDATES,
  nextLookForWake,
  nextWake,
  settlingUpdates,
  tidying,
  unreadUpdates,
  waking,
} from "../../src/run/waiting/wait-steps.js";
import { backendOf } from "../../src/worker/approvals/backends.js";
import { ANA, aCall, aMessage, aRun, aSnapshot } from "./records.js";

const wait = { id: "c1", calledAt: 1, note: "CI", since: 1_000, until: 9_000 };
const withStatus = (status: Run["summary"]["status"]) => ({ summary: { ...aRun().summary, status } });
const asleep = (run: Partial<Run> = {}, inbox: Command[] = []) =>
  aSnapshot({ ...withStatus("asleep"), wait, watch: { pulls: [], channelSince: 1 }, ...run }, [], inbox);
const anUpdate = (fields: Partial<Update> = {}): Update => ({
  type: "update",
  id: `u${fields.at ?? 1}`,
  at: 1,
  source: "thread",
  heading: "A reply.",
  ...fields,
});

test("a sleeping run is waiting, can be stopped, and holds no budget", () => {
  expect(runStateOf(asleep())).toEqual({ kind: "waiting", requests: 0, wait });
  expect([hasLiveWork, canBeStopped, isDoneSpending].map((is) => is(asleep()))).toEqual([true, true, true]);
});

test.each<[string, Snapshot, object | undefined]>([
  ["its time", asleep(), { at: 9_000, cause: "time" }],
  ["an update that is due sooner", asleep({}, [anUpdate({ dueAt: 2_000 })]), { at: 2_000, cause: "thread" }],
  ["its time, before a late batch", asleep({}, [anUpdate({ dueAt: 9_001 })]), { at: 9_000, cause: "time" }],
  ["its time, despite a quiet update", asleep({}, [anUpdate()]), { at: 9_000, cause: "time" }],
  ["Wake now", asleep({ wait: { ...wait, wokenBy: "ana" } }), { at: 0, cause: "person" }],
  ["nothing until its turn has ended", asleep(withStatus("working"), [anUpdate({ dueAt: 2 })]), undefined],
  ["nothing at its budget", asleep(withStatus("paused")), undefined],
  ["nothing but the reply that is on its way", asleep({}, [aMessage()]), undefined],
  ["nothing while a call is open", { ...asleep(), calls: new Map([["c", aCall()]]) }, undefined],
])("a run is woken by %s", (_, snapshot, expected) => {
  expect(nextWake(snapshot)).toEqual(expected);
});

test("a wake is made once, and an update that is left unread makes no other", () => {
  const before = asleep({ wakes: 2, stoppedAt: 7_000 }, [anUpdate({ dueAt: 2_000 })]);
  const after = applyChange(before, waking(before, 5_000));
  expect([nextWake(after), after.run.wakes, runStateOf(after).kind]).toEqual([undefined, 3, "working"]);
  expect(after.inbox.filter(({ type }) => type === "message")).toMatchObject([{ at: 7_001 }]);
  expect(nextWake(asleep({}, unreadUpdates(after)))).toEqual({ at: 9_000, cause: "time" });
});

test.each([
  ["Stop", (snapshot: Snapshot) => requestStop(snapshot, newControl({ type: "stop" }, ANA, 5))],
  ["Close", (snapshot: Snapshot) => requestClose(snapshot, ANA, 5)],
])("%s ends the wait in the step that records it", (_, request) => {
  const { run } = applyChange(asleep(), request(asleep()));
  expect([run.wait, run.watch]).toEqual([undefined, undefined]);
});

test("stopping a subagent leaves the wait", () => {
  const stop = newControl({ type: "stop-thread", thread: "t1" }, ANA, 5);
  expect(applyChange(asleep(), requestStop(asleep(), stop)).run.wait).toEqual(wait);
});

test("a wake that is held is tried after a minute, and at least every ten", () => {
  const held = asleep({ wait: { ...wait, held: { why: "", since: 10_000 } } });
  expect([10_000, 10_300, 99_000].map((now) => nextLookForWake(held, now, 100))).toEqual([
    10_100, 10_600, 100_000,
  ]);
});

test("too many updates push out the channel's oldest talk first, and are counted", () => {
  const talk = Array.from({ length: MOST_UNREAD_UPDATES - 1 }, (_, at) =>
    anUpdate({ at: at + 2, source: "channel" }),
  );
  const before = asleep({}, [anUpdate({ at: 1 }), ...talk]);
  const after = applyChange(before, addingUpdates(before, [anUpdate({ at: 500 }), anUpdate({ at: 501 })]));
  expect(after.inbox.map(({ at }) => at).slice(0, 2)).toEqual([1, 4]);
  expect([after.inbox.length, after.run.droppedUpdates]).toEqual([MOST_UNREAD_UPDATES, 2]);
});

test("a run watches until it is done, and keeps no update once it has ended", () => {
  const woken = (run: Partial<Run>) => asleep({ wait: undefined, ...run }, [anUpdate()]);
  expect(tidying(woken(withStatus("working")))).toBeUndefined();
  expect(tidying(woken(withStatus("done")))).toEqual({ run: { watch: undefined } });
  expect(tidying(woken({ phase: { kind: "ended", ending: { code: "archived" } } }))?.done).toEqual(["u1"]);
});

test("a reply that goes as an answer starts the count of wakes anew", () => {
  const before = asleep({ wakes: 25 }, [aMessage()]);
  expect(applyChange(before, takeIntoDecision([aMessage()], "c")).run.wakes).toBeUndefined();
});

test("a run can still read its updates once the config no longer lets it wait", () => {
  const config = parseConfig("agents: { lead: { id: agent_1, environment: env_1 } }");
  const backends = ["read_updates", "wait"].map((tool) => backendOf(config, aRun({ canWait: true }), tool));
  expect(backends).toEqual(["read_updates", undefined]);
  expect(backendOf(config, aRun(), "read_updates")).toBeUndefined();
});

test("a message that is both a listed bot's reply and its alert's update wakes a run once, in either order", () => {
  const content = { author: "Pager", text: "FIRING", files: [] };
  const change: AlertUpdate = { id: "5", kind: "changed", at: 5, content, needsTurn: true };
  const reply = anUpdate({ at: 5, dueAt: 2_000 });
  const turn = alertTurn(aRun(), change, "The alert has changed.", "5");
  const wokenBy = (before: Snapshot) => ({ canWait: true, wokenFor: waking(before, 6).run?.wokenFor });
  const [byReply, byAlert] = [asleep({}, [reply]), asleep({ alert: { unheard: [change] } })].map(wokenBy);

  const later = (run: Partial<Run>) => asleep({ ...run, alert: { unheard: [change] } }, [turn]);
  expect(takeUpdates(later(byReply), turn.id)).toEqual({ done: [turn.id] });
  expect(takeUpdates(later({ canWait: true, wokenFor: [4] }), turn.id)?.run?.wakes).toBe(1);
  const resolved = { resolvedAt: 5, unheard: [{ ...change, kind: "resolved" as const, needsTurn: false }] };
  expect(nextWake(asleep({ ...byReply, alert: resolved }))?.cause).toBe("time");
  expect(nextWake(asleep(byAlert, [reply]))?.cause).toBe("time");
});

test.each([
  ["that the session took are gone", "answer", "answered", undefined, 0],
  ["that an interrupt overtook are unread", "answer", "answered", true, 1],
  ["of a call that was closed are unread", "answer", "closed", undefined, 1],
  ["that the session refused are unread", "error", "answered", undefined, 1],
] as const)("the updates in a result %s", (_, result, outcome, overtaken, left) => {
  const call = asSent(withDecision(aCall({ step: "respond" }), { via: "backend", result, by: [], at: 1 }));
  const before = aSnapshot({}, [call], [anUpdate({ readIn: call.id })]);
  const after = applyChange(before, settlingUpdates(before, asSettled(call, outcome, overtaken)));
  expect([unreadUpdates(before).length, unreadUpdates(after).length, after.inbox.length]).toEqual([
    0,
    left,
    left,
  ]);
});
