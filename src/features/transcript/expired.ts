/** Redis forgets a run after 30 days, but its audit entries and its session last longer. */
import { createdSince, pagesOfSessions } from "../../agents/listing.js";
import { CLOCK_SKEW_MS } from "../../agents/sessions.js";
import type { Services } from "../../operations/services.js";
import { PRIORITY } from "../../run/delivery.js";
import { type Run, sessionOf, withSession } from "../../run/run.js";
import { type AuditRow, auditStore } from "../../store/audit.js";
import { DAY_MS, RUN_LIFETIME_MS } from "../../store/keys.js";
import { createMutex } from "../../support/async.js";
import { type Recorded, runFromAudit } from "./model.js";

const RUN_ID = /^[0-9a-f]{10}$/;

/** The log has no index by run, and anyone can mistype an id. */
const oneScanAtATime = createMutex();

/** Undefined unless the log still has the run's start, and that is old enough for the run to have expired. */
export async function expiredRun(services: Services, id: string): Promise<Recorded | undefined> {
  if (!RUN_ID.test(id)) return undefined;
  const now = Date.now();
  const fromMs = Math.max(0, now - services.config.audit_retention_ms);
  const rows: AuditRow[] = [];
  await oneScanAtATime(async () => {
    for await (const row of auditStore(services).rows(fromMs)) {
      if (rows.length === 0 && Date.parse(row.at ?? "") > now - RUN_LIFETIME_MS) break;
      if (row.run === id) rows.push(row);
    }
  });
  const run = runFromAudit(rows);
  if (!run) return undefined;
  return {
    run: await withItsSession(services, run),
    revision: 0,
    inbox: [],
    calls: new Map(),
    isExpired: true,
  };
}

/** A start is audited before its session exists. If nothing else was, the session is found by its metadata. */
async function withItsSession({ agents }: Services, run: Run): Promise<Run> {
  if (sessionOf(run)) return run;
  const filter = {
    ...createdSince(run.createdAt - CLOCK_SKEW_MS),
    "created_at[lte]": new Date(run.createdAt + DAY_MS).toISOString(),
    order: "asc" as const,
  };
  for await (const page of pagesOfSessions(agents, filter, { priority: PRIORITY.result }, () => {})) {
    const found = page.find(({ labels }) => labels.run === run.id && labels.channel === run.channel);
    if (found) return { ...run, phase: withSession(run.phase, found.id) };
  }
  return run;
}
