import { MAIN } from "../../session/state.js";
import type { SessionTime } from "../../session/timeline.js";
import type { Author, Stopper } from "../author.js";
import { asStopped, type CallRecord, decisionOf } from "../calls/call.js";
import { type Change, mergeChanges, type Snapshot } from "../change.js";
import { isControl, isUnsent } from "../inbox.js";
import { roughlyShared, type SharedMs, type SlackMs } from "../time.js";
import { NOT_WAITING } from "../waiting/wait-steps.js";
import { type Control, newControl } from "./control.js";

/** A stopped workflow's calls are denied until it has ended. */
const UNTIL_IT_ENDS = Number.MAX_SAFE_INTEGER;

function covers(control: Control, thread: string | undefined): boolean {
  return control.type === "stop" || (control.type === "stop-thread" && control.thread === thread);
}

/** The Stops of the run, and of this thread, that the session has yet to confirm. */
export function stopsOf({ inbox }: Snapshot, thread?: string): Control[] {
  return inbox.filter(isControl).filter((control) => covers(control, thread));
}

/** One of those that is under way, rather than waiting for a raise. */
export function pendingStop(snapshot: Snapshot, thread?: string): Control | undefined {
  return stopsOf(snapshot, thread).find(({ stage }) => stage.kind !== "deferred");
}

export function isClosing({ inbox }: Snapshot): boolean {
  return inbox.some(({ type }) => type === "close");
}

/** Whose Stop covers a call that the session made at `at`. An interrupt does not always close such a call. */
export function stopperOf(
  snapshot: Snapshot,
  { thread, workflow }: CallRecord,
  at: SessionTime,
): Stopper | undefined {
  const closing = snapshot.inbox.filter(isControl).find(({ type }) => type === "close");
  const past = [MAIN, thread, workflow ?? ""].map((scope) => snapshot.run.stops?.[scope]);
  return (stopsOf(snapshot, thread)[0] ?? closing ?? past.find((stop) => stop && at <= stop.through))?.by;
}

export function stopCall(record: CallRecord, by: Stopper, now: SharedMs): Change {
  const stopped = asStopped(record, by, now);
  const cancelsAllow = decisionOf(record)?.result === "allow" && decisionOf(stopped)?.result !== "allow";
  const outcome = "deny (stopped before the allow was sent)";
  return {
    calls: [stopped],
    audit: cancelsAllow ? [{ action: "decision", who: "switchboard", outcome, record }] : [],
  };
}

/**
 * Queues a Stop, and in the same step puts the calls that it covers beyond anyone's Allow. It comes after every
 * message in the inbox, whatever the clocks say.
 */
export function requestStop(snapshot: Snapshot, request: Control): Change {
  const at = Math.max(request.at, ...snapshot.inbox.filter(isUnsent).map((message) => message.at));
  const stop = { ...request, at, statusThen: snapshot.run.summary.status };
  return mergeChanges([
    { put: [stop], run: stop.type === "stop" ? NOT_WAITING : {} },
    stopCalls(snapshot, stop),
  ]);
}

/** Does nothing to a call twice, so it is safe to repeat. */
export function stopCalls({ calls }: Snapshot, stop: Control): Change {
  const covered = [...calls.values()].filter(({ thread, stoppedBy }) => !stoppedBy && covers(stop, thread));
  return mergeChanges(covered.map((record) => stopCall(record, stop.by, roughlyShared(stop.at))));
}

/** A second press adds nothing, unless something was typed since the first. */
export function isRepeatedStop({ inbox }: Snapshot): boolean {
  return inbox.findLast((command) => command.type === "stop" || isUnsent(command))?.type === "stop";
}

export function requestClose(snapshot: Snapshot, author: Author, at: SlackMs): Change {
  const by = { ...author, isClosing: true };
  const stop = requestStop(snapshot, newControl({ type: "stop" }, by, at));
  return mergeChanges([stop, { put: [newControl({ type: "close" }, by, at)] }]);
}

export function stopWorkflowCalls(
  { run, calls }: Snapshot,
  workflows: string[],
  by: Stopper,
  now: SharedMs,
): Change {
  const stops = Object.fromEntries(workflows.map((id) => [id, { by, through: UNTIL_IT_ENDS }]));
  const covered = [...calls.values()].filter(({ workflow }) => workflow && workflows.includes(workflow));
  return mergeChanges([
    { run: { stops: { ...run.stops, ...stops } } },
    ...covered.map((record) => stopCall(record, by, now)),
  ]);
}
