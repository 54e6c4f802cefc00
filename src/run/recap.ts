import { finalAnswer } from "../session/answers.js";
import { threadStatus } from "../session/progress.js";
import { MAIN, type SessionState } from "../session/state.js";
import { timeSpent } from "../session/time-spent.js";
import { type CallRecord, cancelledBy, decisionOf, recordId, settledAs } from "./calls/call.js";
import type { Summary } from "./summary.js";

export type Recap = NonNullable<Summary["recap"]>;

const NAMED_FILES = 5;
const NAME_CHARS = 200;
const BLOCKED_CALLS = 20;

/** The mark that holds the hash of an output file's latest upload. */
export function contentMark(file: string): string {
  return `content:${file}`;
}

/** The marks that count the verdicts of sealed calls, which an owner does not load. */
export const SEALED_COUNT = { allowed: "sealed:allowed", denied: "sealed:denied" };

/** How many of the sealed calls and of these others have the verdict. */
export function verdictCount(
  verdict: keyof typeof SEALED_COUNT,
  marks: Map<string, string>,
  records: CallRecord[],
): number {
  const unsealed = records.filter((record) => !record.isSealed && verdictOn(record) === verdict);
  return Number(marks.get(SEALED_COUNT[verdict]) ?? 0) + unsealed.length;
}

interface RecapFacts {
  state: SessionState;
  marks: Map<string, string>;
  settled: Map<string, CallRecord>;
}

/** The totals of a run that has finished. Time is added to what `before` has, so no earlier turn is needed. */
export function recapOf(before: Recap | undefined, { state, marks, settled }: RecapFacts): Recap {
  const through = before?.through ?? 0;
  const until = Math.max(through, threadStatus(state, MAIN)?.at ?? 0);
  const { workedMs, waitedMs } = timeSpent(state, through, until);
  const prefix = contentMark("");
  const files = [...marks.keys()].filter((mark) => mark.startsWith(prefix)).sort();
  const answer = finalAnswer(state);
  return {
    workedMs: (before?.workedMs ?? 0) + Math.round(workedMs),
    waitedMs: (before?.waitedMs ?? 0) + Math.round(waitedMs),
    through: until,
    allowed: verdictCount("allowed", marks, [...settled.values()]),
    denied: verdictCount("denied", marks, [...settled.values()]),
    files: files.length,
    fileNames: files.slice(0, NAMED_FILES).map((mark) => mark.slice(prefix.length).slice(0, NAME_CHARS)),
    answer: answer && answer.at > state.promptedAt ? answer.key : undefined,
    blocked: blockedCalls(before?.blocked, state, settled),
  };
}

/** A woken run has not read its older calls again, so those that are known are kept. */
function blockedCalls(
  known: Recap["blocked"] = [],
  { calls, confirmations }: SessionState,
  settled: RecapFacts["settled"],
): Recap["blocked"] {
  // A denial has no record if the Console was quicker than the owner, or Redis has lost it.
  const isUnrecorded = (id: string): boolean =>
    confirmations.get(id)?.result === "deny" && !settled.has(recordId("confirm", id));
  const added = [...calls.values()]
    .filter(({ id, permission }) => permission === "deny" || isUnrecorded(id))
    .filter(({ id }) => !known.some((each) => each.id === id))
    .map(({ id, at, tool, reason }) => ({ id, at, tool, reason: reason?.slice(0, NAME_CHARS) }));
  const all = [...known, ...added].sort((a, b) => a.at - b.at).slice(-BLOCKED_CALLS);
  return all.length > 0 ? all : undefined;
}

/** The last request that had a card, and was allowed or denied. */
export function lastVerdict(settled: Map<string, CallRecord>): CallRecord | undefined {
  const requests = [...settled.values()].filter(
    (record) => !record.silent && ["allowed", "denied"].includes(verdictOn(record) ?? ""),
  );
  return requests.sort((a, b) => a.openedAt - b.openedAt).at(-1);
}

/** An expiry is a result of its own. */
export function endsInDenial(settled: Map<string, CallRecord>): boolean {
  const last = lastVerdict(settled);
  return !!last && verdictOn(last) === "denied" && decisionOf(last)?.via !== "expiry";
}

/** A call that a Stop cancelled was neither. The session never hears of a gate, so there our decision counts. */
export function verdictOn(record: CallRecord): string | undefined {
  if (cancelledBy(record)) return undefined;
  if (record.step === "confirm") return settledAs(record);
  const result = decisionOf(record)?.result;
  if (result === "deny") return "denied";
  return result === "allow" ? "allowed" : undefined;
}
