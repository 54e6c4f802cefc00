import type { UserEvent } from "./events.js";
import type { CallRecord, Decision, Outcome, Step } from "./records.js";
import { type Call, MAIN, type RunState, type Status } from "./state.js";
import { countUntil } from "./timeline.js";

/** Whether the session wants a `user.tool_confirmation` for this call. */
export function asks(state: RunState, call: Call): boolean {
  return call.permission === "ask" || (!call.permission && !call.custom && state.listedAt.has(call.id));
}

/** What the call waits for from us, if anything. */
export function needOf(state: RunState, call: Call): Step | undefined {
  if (closedAt(state, call) !== undefined) return undefined;
  const confirmation = state.confirmations.get(call.id)?.result;
  if (asks(state, call) && !confirmation) return "confirm";
  const runs = confirmation ? confirmation === "allow" : call.permission === "allow";
  const listed = !call.permission && !confirmation && state.listedAt.has(call.id);
  return call.custom && (runs || listed) ? "respond" : undefined;
}

/** How the session's own events say that a step ended; undefined while it has not. */
export function outcomeOf(state: RunState, call: Call, step: Step): Outcome | undefined {
  const closed = closedAt(state, call);
  const confirmation = state.confirmations.get(call.id);
  // A confirmation that comes after the call closed gets a 200 and has no effect.
  if (step === "confirm" && confirmation && (confirmation.at ?? 0) <= (closed ?? Infinity)) {
    return confirmation.result === "allow" ? "allowed" : "denied";
  }
  if (closed === undefined) return undefined;
  return state.results.get(call.id)?.fromUser ? "answered" : "closed";
}

/** When the call got its result, or its thread moved on without one. */
export function closedAt(state: RunState, call: Call): number | undefined {
  const result = state.results.get(call.id);
  if (result) return result.at;

  const own = state.threads.get(call.thread)?.statuses ?? [];
  const isChild = call.thread !== MAIN && own.length > 0;
  const statuses = isChild ? own : (state.threads.get(MAIN)?.statuses ?? []);
  const listedAt = state.listedAt.get(call.id) ?? Infinity;
  for (let index = countUntil(statuses, call.at); index < statuses.length; index++) {
    const status = statuses[index] as Status;
    if (status.status === "terminated" || status.reason === "end_turn" || status.reason === "refusal") {
      return status.at;
    }
    // Ids can surface one at a time, so being left out counts only for a call that was once listed.
    const dropped = status.reason === "requires_action" && !status.waitsOn.includes(call.id);
    if (isChild && dropped && listedAt < status.at) return status.at;
  }
  return undefined;
}

/** The event that takes a decision to the session. */
export function eventFor({ call, step }: CallRecord, decision: Decision): UserEvent {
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
export function isOvertaken(state: RunState, record: CallRecord): boolean {
  const { decision, step, sent, attemptAt } = record;
  if (!decision || (step === "gate" && decision.result === "allow")) return false;
  if (!sent && !attemptAt) return true;
  const result = state.results.get(record.call);
  if (step === "confirm" || !result?.fromUser) return false;
  const { text, omitted } = result.output;
  const ours = resultText(decision);
  return (omitted > 0 ? ours.slice(0, text.length) : ours).trim() !== text.trim();
}
