import {
  type Call,
  keyOf,
  MAIN,
  type SessionState,
  type Status,
  type Thread,
  type Workflow,
} from "./state.js";
import { countUntil, firstAfter, latestAt, type SessionTime } from "./timeline.js";

export function threadStatus(state: SessionState, thread: string): Status | undefined {
  return state.threads.get(thread)?.statuses.at(-1);
}

export function isRunning(status: Status | undefined): boolean {
  return status?.status === "running" || status?.status === "rescheduled";
}

/** Whether a subagent has work in hand. One with no status yet has just been created for a task. */
export function isBusy(status: Status | undefined): boolean {
  return !status || isRunning(status) || status.reason === "requires_action";
}

export function isAtBudget(state: SessionState): boolean {
  return state.entries.has(keyOf.budget(budgetCents(state))) && !isRunning(threadStatus(state, MAIN));
}

export function budgetCents(state: SessionState): number {
  return state.budgets.at(-1)?.cents ?? 0;
}

export function openWorkflows(state: SessionState): Workflow[] {
  return [...state.workflows.values()].filter((workflow) => !workflow.end);
}

export function isPaused({ pauses }: Workflow): boolean {
  return pauses.at(-1)?.isPaused ?? false;
}

/** The coordinator can be idle while its subagents are not. */
export function isAnyRunning(state: SessionState): boolean {
  return (
    isRunning(threadStatus(state, MAIN)) ||
    state.subagents.some(({ id }) => isRunning(threadStatus(state, id)))
  );
}

/** Whether anything may happen without a person's help. */
export function isWorking(state: SessionState): boolean {
  return !isAtBudget(state) && (isAnyRunning(state) || openWorkflows(state).length > 0);
}

/** Whether any agent has stopped in mid-turn for a call. */
export function isBlocked(state: SessionState): boolean {
  const threads = [MAIN, ...state.subagents.map(({ id }) => id)];
  return threads.some((id) => threadStatus(state, id)?.reason === "requires_action");
}

/** Whether events must still come: the coordinator was prompted, or an idle lists a call we have not seen. */
export function isExpecting(state: SessionState): boolean {
  const status = threadStatus(state, MAIN);
  if (isAtBudget(state)) return false;
  return (
    state.promptedAt > (status?.at ?? 0) || (status?.waitsOn.some((id) => !state.calls.has(id)) ?? false)
  );
}

/** Copies of one agent are numbered from the second on, the coordinator being the first of its name. */
export function labelOf(state: SessionState, thread: string, coordinator: string): string {
  if (thread === MAIN) return coordinator;
  const name = state.threads.get(thread)?.origin?.name ?? "An agent";
  const index = state.subagents.filter((other) => other.name === name).findIndex(({ id }) => id === thread);
  const copy = index + (name === coordinator ? 2 : 1);
  return index >= 0 && copy > 1 ? `${name} #${copy}` : name;
}

/** The newest `limit` calls of the turn that began after `since`. */
export function turnCalls(
  thread: Thread,
  since: number,
  limit: number,
): { recent: Call[]; total: number; ended: boolean } {
  const end = firstAfter(thread.turnEnds, since);
  const from = countUntil(thread.calls, since);
  const to = countUntil(thread.calls, end?.at ?? Infinity);
  return { recent: thread.calls.slice(Math.max(from, to - limit), to), total: to - from, ended: !!end };
}

/**
 * How long the requester has waited for this end of the coordinator's turn. Zero if others were still at
 * work then, or if somebody stopped it.
 */
export function waitedMs(state: SessionState, end: Status): number {
  const startedAt = workStartedAt(state, end);
  const stopped = state.interrupts.some(({ at, thread }) => !thread && at >= startedAt && at <= end.at);
  return stopped ? 0 : (end.at - startedAt) / 1000;
}

function workStartedAt(state: SessionState, end: Status): number {
  const main = state.threads.get(MAIN);
  if (!main || othersWorkAt(state, end.at)) return end.at;
  let previous = latestAt(main.turnEnds, end.at - 1);
  while (previous && othersWorkAt(state, previous.at)) previous = latestAt(main.turnEnds, previous.at - 1);
  return firstAfter(main.statuses, previous?.at ?? 0)?.at ?? end.at;
}

/** Whether an error has already said why this turn failed. An MCP server's does not end a turn. */
export function isExplained(state: SessionState, thread: string, end: Status): boolean {
  const { errors = [], turnEnds = [] } = state.threads.get(thread) ?? {};
  const { at = 0, error } = latestAt(errors, end.at) ?? {};
  const isFatal = error?.retry_status?.type === "exhausted" && !error.type.startsWith("mcp_");
  return end.reason === "retries_exhausted" && isFatal && at > (latestAt(turnEnds, end.at - 1)?.at ?? 0);
}

/** Whether an interrupt ended the thread's latest work. */
export function wasInterrupted(state: SessionState, thread: string): boolean {
  const { statuses = [], origin } = state.threads.get(thread) ?? {};
  const startedAt = statuses.findLast(isRunning)?.at ?? origin?.at ?? 0;
  const endedAt = statuses.at(-1)?.at ?? 0;
  return state.interrupts.some(
    (each) => (each.thread ?? thread) === thread && each.at > startedAt && each.at <= endedAt,
  );
}

function othersWorkAt(state: SessionState, at: SessionTime): boolean {
  const inWorkflow = [...state.workflows.values()].some(
    ({ threads, end }) => (threads[0]?.at ?? Infinity) < at && (end?.at ?? Infinity) > at,
  );
  return (
    inWorkflow ||
    state.subagents.some(({ id }) => isRunning(latestAt(state.threads.get(id)?.statuses ?? [], at)))
  );
}
