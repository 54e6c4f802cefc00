import type { UserEvent } from "../../session/events.js";
import {
  isAnyRunning,
  isAtBudget,
  isBlocked,
  isBusy,
  isExpecting,
  isRunning,
  openWorkflows,
  threadStatus,
} from "../../session/progress.js";
import { ADVISOR, MAIN, type SessionState } from "../../session/state.js";
import type { SessionTime } from "../../session/timeline.js";
import { type Change, mergeChanges, type Snapshot } from "../change.js";
import { ASIDE, echoMark } from "../echoes.js";
import { isControl, isUnsent } from "../inbox.js";
import { heldReplies } from "../messages/held.js";
import { automaticMessage } from "../messages/message.js";
import { hasEnded, type NoWorkCause, withSubagent } from "../run.js";
import { roughlyShared, type SharedMs } from "../time.js";
import { type Control, type ControlOf, type ControlStage, newControl } from "./control.js";
import { isClosing, pendingStop, requestStop, stopCalls, stopsOf, stopWorkflowCalls } from "./stopping.js";

export interface ControlFacts {
  /** Undefined until the session's history has been read. */
  state: SessionState | undefined;
  /** Whether the run has been checked against the config in force, and what that found. */
  configChecked: boolean;
  noWork?: NoWorkCause;
  /** Whether a look at the session began late enough to show all that happened up to this time. */
  hasSeen(at: SharedMs): boolean;
  /** Whether something that was sent has yet to show in the session's events. */
  isAwaiting: boolean;
  /** Whether attempts to carry out this control have failed. */
  isFailing(id: string): boolean;
  /** A subagent's name, as its card shows it. */
  nameOf(thread: string): string;
}

/** What people are told of a control. Each says only what the session has confirmed. */
export type Report =
  | { kind: "stopped"; wasIdle: boolean; handedBack: number; endsWorkflows: boolean; mayGoOn: boolean }
  | { kind: "at-budget" | "deferred" | "not-working" | "subagent-stopped" | "unconfirmed" | "discarded" }
  | { kind: "raised"; cents: number }
  | { kind: "no-work"; cause: NoWorkCause }
  | { kind: "refused"; cause: string };

export interface Progress {
  change: Change;
  report?: Report;
}

export type ControlStep =
  | ({ do: "change" } & Progress)
  | { do: "interrupt"; event: UserEvent; attemptAt?: SharedMs }
  /** Reads the session again, once what happened at `after` must be listable. */
  | { do: "look"; after: number }
  | { do: "cancel-start" | "archive" }
  | { do: "raise"; control: ControlOf<"raise"> }
  | { do: "archive-thread"; control: ControlOf<"archive-thread"> };

/** Once the session's history has been read. */
type ReadFacts = ControlFacts & { state: SessionState };
type Stop = ControlOf<"stop" | "stop-thread">;

/** What to do next about one control. Undefined while it waits for news. */
export function nextForControl(
  snapshot: Snapshot,
  control: Control,
  facts: ControlFacts,
): ControlStep | undefined {
  if (hasEnded(snapshot.run)) return { do: "change", ...finish(control) };
  if (snapshot.run.phase.kind === "starting")
    return control.type === "stop" ? { do: "cancel-start" } : undefined;
  switch (control.type) {
    case "stop":
    case "stop-thread":
      return nextForStop(snapshot, control, facts);
    case "close":
      return nextForClose(snapshot, control, facts);
    case "raise":
      if (!facts.configChecked) return undefined;
      if (facts.noWork) return { do: "change", ...finish(control, { kind: "no-work", cause: facts.noWork }) };
      // One at a time, or the lower could land last.
      return snapshot.inbox.find(({ type }) => type === "raise")?.id === control.id
        ? { do: "raise", control }
        : undefined;
    case "archive-thread":
      if (!facts.state) return undefined;
      return isMidTask(facts.state, control.thread) && !control.confirmed
        ? { do: "change", ...finish(control, { kind: "unconfirmed" }) }
        : { do: "archive-thread", control };
  }
}

export function finish({ id }: Control, report?: Report, ...changes: Change[]): Progress {
  return { change: mergeChanges([...changes, { done: [id] }]), report };
}

/** What changed nothing is said only where it was asked for: in the subagent's Slack thread, if it has one. */
export function subagentToTell(state: SessionState, control: Control, { kind }: Report): string | undefined {
  const hadNoEffect = kind === "not-working" || kind === "unconfirmed" || kind === "refused";
  const thread = hadNoEffect && "thread" in control ? control.thread : undefined;
  return state.subagents.find(({ id }) => id === thread)?.id;
}

/** Nothing, if the control has left the inbox. */
export function restageControl(
  { inbox }: Snapshot,
  { id }: Control,
  stage: ControlStage,
): Change | undefined {
  const now = inbox.filter(isControl).find((each) => each.id === id);
  return now && { put: [{ ...now, stage }] };
}

export function afterInterrupt(snapshot: Snapshot, stop: Control, echo: string, now: SharedMs): Change {
  return mergeChanges([
    restageControl(snapshot, stop, { kind: "accepted", echo, at: now }) ?? {},
    stop.type === "stop" ? { run: { interrupted: stop.id } } : {},
  ]);
}

/** What was typed before a Stop stays unsent even if the session will not have the interrupt. */
export function afterRefusal(snapshot: Snapshot, control: Control, cause: string): Progress {
  return finish(control, { kind: "refused", cause }, cancelMessages(snapshot, control));
}

export function afterArchivingThread(
  { run }: Snapshot,
  control: ControlOf<"archive-thread">,
  name: string,
): Progress {
  const { by, thread, confirmed, at } = control;
  const archived = { run: withSubagent(run, thread, { archived: true }) };
  if (!confirmed) return finish(control, undefined, archived);
  const text = `${by.name} archived your subagent ${name} (thread ${thread}) before it had finished. It will send no report, so do not wait for one.`;
  return finish(control, { kind: "discarded" }, archived, { put: [automaticMessage(by, text, at)] });
}

/** Idle, but with work that archiving would discard. */
function isMidTask(state: SessionState, thread: string): boolean {
  return ["budget_reached", "requires_action"].includes(threadStatus(state, thread)?.reason ?? "");
}

function nextForStop(snapshot: Snapshot, stop: Stop, facts: ControlFacts): ControlStep | undefined {
  const { stage } = stop;
  const { state } = facts;
  const thread = stop.type === "stop-thread" ? stop.thread : undefined;
  const event: UserEvent = { type: "user.interrupt", ...(thread && { session_thread_id: thread }) };
  const cancelled = stopCalls(snapshot, stop);
  if (stage.kind === "pending" && cancelled.calls?.length) return { do: "change", change: cancelled };
  if (stage.kind === "sending") return { do: "interrupt", event, attemptAt: stage.attemptAt };
  if (!state) {
    // Stopping a run cannot wait for a long history to be read.
    const isUrgent = stage.kind === "pending" && !thread && snapshot.run.summary.status !== "paused";
    return isUrgent ? { do: "interrupt", event } : undefined;
  }
  if (thread && stage.kind === "pending" && !isBusy(threadStatus(state, thread)) && !isMidTask(state, thread))
    return { do: "change", ...finish(stop, { kind: "not-working" }) };
  if (isAtBudget(state))
    return stage.kind === "deferred" ? undefined : { do: "change", ...atBudget(snapshot, stop) };
  if (stage.kind === "accepted") return confirmStop(snapshot, stop, stage, { ...facts, state });
  return { do: "interrupt", event };
}

/** At its budget a session ignores an interrupt, and a raise sets it going again. So the Stop waits for that. */
function atBudget(snapshot: Snapshot, stop: Stop): Progress {
  const cancelledCalls = [...snapshot.calls.values()].some(
    ({ stoppedBy, thread }) => stoppedBy && (stop.type === "stop" || thread === stop.thread),
  );
  const wasPaused = (stop.statusThen ?? "paused") === "paused";
  const mayResume = snapshot.inbox.some(({ type }) => type === "raise" || type === "close");
  const cancelsReplies =
    stop.type === "stop" && snapshot.inbox.some((each) => isUnsent(each) && each.at <= stop.at);
  if (stop.stage.kind === "pending" && wasPaused && !cancelledCalls && !cancelsReplies && !mayResume)
    return finish(stop, { kind: stop.type === "stop" ? "at-budget" : "not-working" });
  const deferred = restageControl(snapshot, stop, { kind: "deferred" }) ?? {};
  return {
    change: mergeChanges([deferred, cancelMessages(snapshot, stop)]),
    report: isClosing(snapshot) ? undefined : { kind: "deferred" },
  };
}

/** An accepted interrupt can wait behind a long tool, and a queued message can start a turn right after it. */
function confirmStop(
  snapshot: Snapshot,
  stop: Stop,
  accepted: Extract<ControlStage, { kind: "accepted" }>,
  facts: ReadFacts,
): ControlStep | undefined {
  const { state } = facts;
  const processedAt = state.echoes.get(accepted.echo)?.at;
  const done = (): ControlStep => ({ do: "change", ...stopped(snapshot, stop, facts) });
  const again = (): ControlStep => ({
    do: "change",
    change: restageControl(snapshot, stop, { kind: "pending" }) ?? {},
  });
  const afterLook = (step: () => ControlStep): ControlStep =>
    facts.hasSeen(accepted.at) ? step() : { do: "look", after: accepted.at };
  const thread = stop.type === "stop" ? MAIN : stop.thread;
  const hasRested = !!processedAt && hasRestedSince(state, thread, processedAt);

  if (!(thread === MAIN ? isAnyRunning(state) : isRunning(threadStatus(state, thread)))) {
    const isQuiet =
      thread === MAIN
        ? processedAt && !isBlocked(state) && !isExpecting(state) && !facts.isAwaiting
        : !isBusy(threadStatus(state, thread));
    return isQuiet ? done() : afterLook(done);
  }
  // One that came at the budget, just ahead of a raise, was dropped without a trace.
  if (accepted.echo && !state.echoes.has(accepted.echo)) return afterLook(again);
  // The coordinator may give a stopped subagent new work, but a stopped run gets none.
  if (hasRested) return thread === MAIN ? again() : done();
  // A workflow can keep its session running, and ends only once the coordinator has been asked.
  return processedAt && thread === MAIN && openWorkflows(state).length > 0 ? afterLook(done) : undefined;
}

function hasRestedSince(state: SessionState, thread: string, at: SessionTime): boolean {
  return (state.threads.get(thread)?.turnEnds.at(-1)?.at ?? 0) >= at;
}

function stopped(snapshot: Snapshot, stop: Stop, facts: ReadFacts): Progress {
  const { run, inbox } = snapshot;
  const { by, at } = stop;
  const { state } = facts;
  const scope = stop.type === "stop" ? MAIN : stop.thread;
  const stops = { ...run.stops, [scope]: { by, through: state.latestAt } };

  if (stop.type === "stop-thread") {
    const recorded = { run: { stops, ...withSubagent(run, scope, { stoppedAt: at }) } };
    const name = facts.nameOf(scope);
    if (name === ADVISOR) return finish(stop, undefined, recorded);
    // An interrupted subagent sends no report, and the coordinator would wait for one.
    const text = `${by.name} stopped your subagent ${name} (thread ${scope}). It will send no report, so do not wait for one.`;
    return finish(stop, { kind: "subagent-stopped" }, recorded, { put: [automaticMessage(by, text, at)] });
  }

  const workflows = openWorkflows(state);
  const text = `${by.name} stopped this run. End every open workflow run (${workflows.map(({ name }) => name).join(", ")}) now, and start no other work.`;
  const report: Report = {
    kind: "stopped",
    wasIdle: stop.statusThen === "done" && !endedWork(state, stop),
    handedBack: heldReplies(inbox).filter((reply) => reply.at <= at).length,
    endsWorkflows: workflows.length > 0,
    mayGoOn: facts.configChecked && !facts.noWork,
  };
  return finish(
    stop,
    isClosing(snapshot) ? undefined : report,
    cancelMessages(snapshot, stop),
    stopWorkflowCalls(
      { ...snapshot, run: { ...run, stops } },
      workflows.map(({ id }) => id),
      by,
      roughlyShared(at),
    ),
    workflows.length > 0 ? { put: [automaticMessage(by, text, at + 0.001)] } : {},
    report.wasIdle && stop.stage.kind === "accepted" ? { marks: { [echoMark(stop.stage.echo)]: ASIDE } } : {},
  );
}

/** The run may have been set going from the Console, unknown to whoever thought it idle. */
function endedWork(state: SessionState, { stage }: Stop): boolean {
  const processedAt = stage.kind === "accepted" ? state.echoes.get(stage.echo)?.at : undefined;
  return !!processedAt && hasRestedSince(state, MAIN, processedAt);
}

function cancelMessages({ run }: Snapshot, { type, at }: Control): Change {
  return type === "stop" ? { run: { stoppedAt: Math.max(at, run.stoppedAt ?? 0) } } : {};
}

/** Only an idle session can be archived, so Close stops whatever runs, for as long as that takes. */
function nextForClose(
  snapshot: Snapshot,
  close: Control,
  { state, isFailing }: ControlFacts,
): ControlStep | undefined {
  const stop = pendingStop(snapshot);
  if (!state || (stop && !isFailing(stop.id))) return undefined;
  if (!isAnyRunning(state)) return { do: "archive" };
  if (stopsOf(snapshot).length > 0 || openWorkflows(state).length > 0) return undefined;
  return { do: "change", change: requestStop(snapshot, newControl({ type: "stop" }, close.by, close.at)) };
}
