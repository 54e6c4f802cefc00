import { retrieveSession } from "../agents/sessions.js";
import type { Snapshot } from "../run/change.js";
import { PRIORITY } from "../run/delivery.js";
import { within } from "../support/async.js";
import type { Services } from "./services.js";

const PATIENCE_MS = 2_000;

/**
 * Nobody watches a run that has come to rest, and it may have been continued in the Console. This has its owner
 * look again, and returns the run as it stands now, as far as the session itself tells.
 */
export async function recheckRun(services: Services, snapshot: Snapshot): Promise<Snapshot> {
  const { agents, transactions } = services;
  const { run } = snapshot;
  if (run.phase.kind !== "open" || run.summary.status === "working") return snapshot;
  await transactions.update(run.id, () => ({ change: {} }));

  const reading = retrieveSession(agents, run.phase.session, { priority: PRIORITY.answer });
  const session = await within(PATIENCE_MS, reading).catch(() => undefined);
  if (!session) return snapshot;
  const isWorking = ["running", "rescheduling"].includes(session.status) && snapshot.calls.size === 0;
  const summary = {
    ...run.summary,
    ...(isWorking && { status: "working" as const, detail: undefined }),
    costCents: Math.max(run.summary.costCents, session.costCents),
  };
  return { ...snapshot, run: { ...run, summary } };
}
