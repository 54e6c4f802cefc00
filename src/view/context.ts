import type { CallRecord } from "../run/calls/call.js";
import type { Needs } from "../run/calls/ruling.js";
import type { Snapshot } from "../run/change.js";
import type { Posted, Where } from "../run/delivery.js";
import { channelOf } from "../run/run.js";
import { labelOf } from "../session/progress.js";
import { keyOf, MAIN, type SessionState } from "../session/state.js";

/** Everything that the view of a run is a function of. */
export interface ViewContext {
  readonly snapshot: Snapshot;
  state: SessionState;
  consoleUrl: string;
  /** Whom to mention when the budget is reached. */
  readonly raisers: string[];
  /** Whom to mention when a turn fails, if there is no requester. */
  readonly toldOfFailure: string[];
  record(id: string): CallRecord | undefined;
  needs(record: CallRecord): Needs;
  locate(key: string): Posted | undefined;
}

/** The Slack thread that shows one of the session's threads. */
export function whereIs({ snapshot: { run } }: ViewContext, thread: string): Where {
  if (thread !== MAIN) return { channel: channelOf(run, thread), underKey: keyOf.subagent(thread) };
  return run.startedIn
    ? { channel: run.channel, underTs: run.startedIn }
    : { channel: run.channel, underKey: keyOf.runCard };
}

/** Not escaped. */
export function nameOf({ state, snapshot: { run } }: ViewContext, thread: string): string {
  return labelOf(state, thread, run.agentName ?? run.agent);
}
