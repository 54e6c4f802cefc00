import { type Call, MAIN, type SessionState, type Status } from "./state.js";
import { countUntil } from "./timeline.js";

/** What a call can wait for from us: an Allow or Deny, or a custom tool's result. */
export type Need = "confirm" | "respond";
export type Outcome = "allowed" | "denied" | "answered" | "closed";

/** Whether the session wants a `user.tool_confirmation` for this call. */
export function asks(state: SessionState, call: Call): boolean {
  return call.permission === "ask" || (!call.permission && !call.custom && state.listedAt.has(call.id));
}

/** What the call waits for from us, if anything. */
export function needOf(state: SessionState, call: Call): Need | undefined {
  if (closedAt(state, call) !== undefined) return undefined;
  const confirmation = state.confirmations.get(call.id)?.result;
  if (asks(state, call) && !confirmation) return "confirm";
  const runs = confirmation ? confirmation === "allow" : call.permission === "allow";
  const listed = !call.permission && !confirmation && state.listedAt.has(call.id);
  return call.custom && (runs || listed) ? "respond" : undefined;
}

/** How the session's own events say that a need ended; undefined while it has not. */
export function outcomeOf(state: SessionState, call: Call, need: Need): Outcome | undefined {
  const closed = closedAt(state, call);
  const confirmation = state.confirmations.get(call.id);
  // A confirmation that comes after the call closed gets a 200 and has no effect.
  if (need === "confirm" && confirmation && (confirmation.at ?? 0) <= (closed ?? Infinity)) {
    return confirmation.result === "allow" ? "allowed" : "denied";
  }
  if (closed === undefined) return undefined;
  return state.results.get(call.id)?.fromUser ? "answered" : "closed";
}

/** When the call got its result, or its thread moved on without one. */
export function closedAt(state: SessionState, call: Call): number | undefined {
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
