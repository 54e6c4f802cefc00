/** What a run that comes to rest puts aside, so that its next owner's reads do not grow with its age. */
import type { SessionState } from "../session/state.js";
import type { Bookmark } from "./bookmark.js";
import { type CallRecord, settledAs } from "./calls/call.js";
import type { Snapshot } from "./change.js";
import { CLAIMED, echoMark } from "./echoes.js";
import { isUnsent } from "./inbox.js";
import { lastVerdict, SEALED_COUNT, verdictCount } from "./recap.js";
import type { Run } from "./run.js";

/** The mark with the session's time before which every turn's end has been shown, and every message accounted for. */
const SEALED_BEFORE = "sealed:before";

export interface Sealing {
  /** Records that move to where they are read only by id. */
  calls: CallRecord[];
  marks: Record<string, string>;
  /** Marks that `markOfEcho` can do without. */
  unmark: string[];
}

export interface SealingFacts {
  state: SessionState;
  marks: Map<string, string>;
  settled: Map<string, CallRecord>;
  /** Whether every card that the record has in Slack is sealed. */
  isShownForGood(record: CallRecord): boolean;
}

export function sealedBefore(marks: Map<string, string>): number {
  return Number(marks.get(SEALED_BEFORE) ?? 0);
}

/** From this time on the session's clock, each message gets a mark. Which earlier ones were ours is unknown. */
export function markedSince({ createdAt, recalledAt = 0 }: Run): number {
  return Math.max(createdAt, recalledAt) * 1000;
}

/** Nearly every message is ours, so among the sealed ones only the exceptions keep their marks. */
export function markOfEcho(run: Run, marks: Map<string, string>, id: string, at: number): string | undefined {
  return marks.get(echoMark(id)) ?? (at > markedSince(run) && at < sealedBefore(marks) ? CLAIMED : undefined);
}

/** Nothing while Slack may be owed an old item, or a message that waits may need an old mark or record. */
export function sealingOf(
  { run, inbox }: Snapshot,
  bookmark: Bookmark,
  facts: SealingFacts,
): Sealing | undefined {
  if (run.unseen || inbox.some(isUnsent)) return undefined;
  const { state, marks, settled } = facts;
  const before = Math.max(sealedBefore(marks), bookmark.fromMs * 1000);
  const last = lastVerdict(settled);
  const calls = [...settled.values()]
    // The last verdict is the run's result, and a late event may yet correct a call that looks closed.
    .filter((record) => !record.isSealed && record !== last && settledAs(record) !== "closed")
    .filter((record) => (state.calls.get(record.call)?.at ?? 0) < before && facts.isShownForGood(record));
  const counts = {
    [SEALED_COUNT.allowed]: String(verdictCount("allowed", marks, calls)),
    [SEALED_COUNT.denied]: String(verdictCount("denied", marks, calls)),
  };
  return {
    calls: calls.map((record) => ({ ...record, isSealed: true })),
    marks: { [SEALED_BEFORE]: String(before), ...(calls.length > 0 && counts) },
    unmark: state.messages
      .filter(({ at }) => at > markedSince(run) && at < before)
      .map(({ id }) => echoMark(id))
      .filter((mark) => marks.get(mark) === CLAIMED),
  };
}

export function hasSealedCalls(marks: Map<string, string>): boolean {
  return marks.has(SEALED_COUNT.allowed);
}
