import { needOf, outcomeOf } from "../../session/calls.js";
import type { UserEvent } from "../../session/events.js";
import type { SessionState } from "../../session/state.js";
import type { Change, Snapshot } from "../change.js";
import { pendingStop, stopCall } from "../controls/stopping.js";
import { hasEnded, type Run } from "../run.js";
import type { SharedMs } from "../time.js";
import {
  asSent,
  asSettled,
  type CallRecord,
  type Decision,
  decisionOf,
  reopened,
  settledAs,
  wentOut,
  withDecision,
  yieldsToStop,
} from "./call.js";

export type DecisionStep =
  { do: "change"; change: Change } | { do: "send"; event: UserEvent; attemptAt?: SharedMs };

/** What to do about a call's decision. `state` is undefined until the history has been read, which few must wait for. */
export function nextForDecision(
  snapshot: Snapshot,
  record: CallRecord,
  state: SessionState | undefined,
  now: SharedMs,
): DecisionStep | undefined {
  const { stage, stoppedBy } = record;
  if (stage.kind !== "decided" || hasEnded(snapshot.run) || isPassedGate(record)) return undefined;
  const { decision, attemptAt } = stage;
  if (attemptAt === undefined) {
    if (stoppedBy && yieldsToStop(decision))
      return { do: "change", change: stopCall(record, stoppedBy, now) };
    if (pendingStop(snapshot, record.thread)) return undefined;
    // The interrupt usually closes the call. Only if it does not is the denial sent.
    const call = state?.calls.get(record.call);
    if (decision.via === "stop" && !(state && call && needOf(state, call))) return undefined;
  }
  return { do: "send", event: eventFor(record, decision), attemptAt };
}

/** The last check before a send, made in the same step that records the attempt. */
export function maySendDecision(snapshot: Snapshot, record: CallRecord, event: UserEvent): boolean {
  const { stage, stoppedBy, thread } = record;
  if (stage.kind !== "decided" || pendingStop(snapshot, thread)) return false;
  if (stoppedBy && yieldsToStop(stage.decision)) return false;
  return JSON.stringify(eventFor(record, stage.decision)) === JSON.stringify(event);
}

/** What becomes of a decision that the session keeps refusing. */
export function givenUpOn(record: CallRecord, now: SharedMs): CallRecord {
  const { via, result } = decisionOf(record) ?? {};
  if (via === "people") return reopened(record);
  if (via !== "backend" || result !== "answer") return asSent(record);
  const text = "The tool's result was refused by the session, perhaps for its size.";
  return withDecision(record, { result: "error", via, by: [], at: now, text });
}

/** The record as the session's events settle it. Undefined if they change nothing. */
export function settleCall(state: SessionState, run: Run, record: CallRecord): CallRecord | undefined {
  const call = state.calls.get(record.call);
  const reported = call && outcomeOf(state, call, record.step === "confirm" ? "confirm" : "respond");
  const outcome = isPassedGate(record) ? "allowed" : (reported ?? (hasEnded(run) ? "closed" : undefined));
  if (!outcome || outcome === settledAs(record)) return undefined;
  return asSettled(record, outcome, isOvertaken(state, record) || undefined);
}

/** The session is told nothing of it: the call's result follows, as a step of its own. */
function isPassedGate(record: CallRecord): boolean {
  return record.step === "gate" && decisionOf(record)?.result === "allow";
}

/** The event that takes a decision to the session. */
function eventFor({ call, step }: CallRecord, decision: Decision): UserEvent {
  const { result, text } = decision;
  if (step !== "confirm") {
    return {
      type: "user.custom_tool_result",
      custom_tool_use_id: call,
      content: [{ type: "text", text: resultText(decision) }],
      ...(result !== "answer" && { is_error: true }),
    };
  }
  if (result === "allow") return { type: "user.tool_confirmation", tool_use_id: call, result };
  return {
    type: "user.tool_confirmation",
    tool_use_id: call,
    result: "deny",
    ...(text && { deny_message: text }),
  };
}

function resultText({ result, text = "" }: Decision): string {
  if (result === "deny") return `This call was denied. ${text}`.trim();
  return text.trim() ? text : "(empty)";
}

/** Whether a settled call took someone else's word. The API answers a second one with 200 and drops it. */
function isOvertaken(state: SessionState, record: CallRecord): boolean {
  const decision = decisionOf(record);
  if (!decision || isPassedGate(record) || record.isRecalled) return false;
  const result = state.results.get(record.call);
  // An interrupt closes a custom tool's call with an error, in the shape of a client's result.
  if (decision.via === "stop" && record.step !== "confirm" && result?.isError) return false;
  if (!wentOut(record)) return true;
  if (record.step === "confirm" || !result?.fromUser) return false;
  const { text, omitted } = result.output;
  const ours = resultText(decision);
  return (omitted > 0 ? ours.slice(0, text.length) : ours).trim() !== text.trim();
}
