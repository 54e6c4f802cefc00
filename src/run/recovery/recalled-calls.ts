/** Calls whose cards Slack has, and of which a loss has taken the record or the decision. */

import { needOf } from "../../session/calls.js";
import type { Call, SessionState } from "../../session/state.js";
import { type CallRecord, isOpen, recordId, STEPS, type Step } from "../calls/call.js";
import { recallMark, requestMemoSchema } from "./memos.js";

/** The steps of a call that have a card in Slack, and that the session waits for no more. */
export function recalledSteps(state: SessionState, marks: Map<string, string>, call: Call): Step[] {
  return STEPS.filter(
    (step) => marks.has(recallMark.request(recordId(step, call.id))) && isPast(state, call, step),
  );
}

function isPast(state: SessionState, call: Call, step: Step): boolean {
  const need = needOf(state, call);
  return !need || (step === "confirm" && need === "respond");
}

/** The record with the decision that its card shows, once it is too late for that to be sent. */
export function asRecalled(state: SessionState, marks: Map<string, string>, record: CallRecord): CallRecord {
  const [memo, call] = [marks.get(recallMark.request(record.id)), state.calls.get(record.call)];
  if (!memo || !call || !isOpen(record) || !isPast(state, call, record.step)) return record;
  const { decision } = requestMemoSchema.parse(JSON.parse(memo));
  return { ...record, isRecalled: true, stage: decision ? { kind: "sent", decision } : record.stage };
}
