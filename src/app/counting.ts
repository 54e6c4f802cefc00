import { awaitsPerson, type CallRecord, cancelledBy, isOpen } from "../run/calls/call.js";
import type { Change, Snapshot } from "../run/change.js";
import { type Run, sessionOf } from "../run/run.js";
import type { DecisionLabels, Metrics } from "../support/metrics.js";

/** Only one process commits each change, so the counts of all processes add up, and a replay adds nothing. */
export function countChange(metrics: Metrics, before: Snapshot, change: Change, run: Run, now: number): void {
  const origin = run.origin.kind;
  if (before.revision === 0) metrics.runsStarted.inc({ origin });
  const outcome = outcomeOf(run);
  if (outcome && !outcomeOf(before.run)) metrics.runsFinished.inc({ origin, outcome });

  for (const record of new Map(change.calls?.map((each) => [each.id, each])).values()) {
    const earlier = before.calls.get(record.id);
    if (!earlier) continue;
    if (awaitsPerson(earlier) && !isOpen(record))
      metrics.approvalWait.observe(Math.max(0, now - record.openedAt) / 1000);
    const decision = settledBy(record);
    if (decision) metrics.decisions.inc(decision);
  }
}

/** Undefined while it has work in hand. */
function outcomeOf(run: Run): string | undefined {
  const { status, detail, result } = run.summary;
  if (status === "done") return detail ?? status;
  if (status === "ended") return result ?? (sessionOf(run) ? status : "not-started");
}

const RESULTS = { allowed: "allow", denied: "deny", answered: "answer" } as const;

/** Until a call is settled, a Stop or a new rule can still replace its decision. */
function settledBy(record: CallRecord): DecisionLabels | undefined {
  const { stage } = record;
  if (stage.kind !== "settled") return undefined;
  if (cancelledBy(record)) return { via: "stop", result: "deny" };
  const { decision, overtaken, outcome } = stage;
  if (decision && !overtaken) return { via: decision.via, result: decision.result };
  return outcome === "closed" ? undefined : { via: "console", result: RESULTS[outcome] };
}
