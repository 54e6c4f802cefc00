import { MAIN } from "../session/state.js";
import { asStopped, type CallRecord, decisionOf } from "./call.js";
import { type Change, mergeChanges, type Snapshot } from "./change.js";
import type { Control } from "./control.js";
import { isControl } from "./inbox.js";
import type { Author } from "./stored.js";

function covers(control: Control, thread: string | undefined): boolean {
  return control.type === "stop" || (control.type === "stop-thread" && control.thread === thread);
}

/** A Stop of the run, or of this thread, that has yet to be carried out. */
export function pendingStop({ inbox }: Snapshot, thread?: string): Control | undefined {
  return inbox.filter(isControl).find((control) => covers(control, thread));
}

/** Whose Stop covers a call that the session made at `at`. An interrupt does not always close such a call. */
export function stopperOf(
  snapshot: Snapshot,
  { thread, at }: { thread: string; at: number },
): Author | undefined {
  const past = [MAIN, thread].map((scope) => snapshot.run.stops?.[scope]);
  return (pendingStop(snapshot, thread) ?? past.find((stop) => stop && at <= stop.through))?.by;
}

export function stopCall(record: CallRecord, by: Author, now: number): Change {
  const stopped = asStopped(record, by, now);
  const cancelsAllow = decisionOf(record)?.result === "allow" && decisionOf(stopped)?.result !== "allow";
  const outcome = "deny (stopped before the allow was sent)";
  return {
    calls: [stopped],
    audit: cancelsAllow ? [{ action: "decision", who: "switchboard", outcome, record }] : [],
  };
}

/** Queues a Stop, and in the same step puts the calls that it covers beyond anyone's Allow. */
export function requestStop({ calls }: Snapshot, stop: Control, now: number): Change {
  const covered = [...calls.values()].filter(({ thread }) => covers(stop, thread));
  return mergeChanges([{ put: [stop] }, ...covered.map((record) => stopCall(record, stop.by, now))]);
}
