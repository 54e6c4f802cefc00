import type { UserEvent } from "../session/events.js";
import type { SessionState } from "../session/state.js";
import type { CallRecord, Decision } from "./records.js";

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
export function isOvertaken(state: SessionState, record: CallRecord): boolean {
  const { decision, step, sent, attemptAt } = record;
  if (!decision || (step === "gate" && decision.result === "allow")) return false;
  if (!sent && !attemptAt) return true;
  const result = state.results.get(record.call);
  if (step === "confirm" || !result?.fromUser) return false;
  const { text, omitted } = result.output;
  const ours = resultText(decision);
  return (omitted > 0 ? ours.slice(0, text.length) : ours).trim() !== text.trim();
}
