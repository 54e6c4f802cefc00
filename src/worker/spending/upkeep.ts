import { applyRetention } from "../../store/usage.js";
import { catchUpUsage } from "../../store/usage-catch-up.js";
import { sleep } from "../../support/async.js";
import { type SpendingServices, warnAdmins } from "./warnings.js";

const CAP_LOOKS_PER_MINUTE = 10;

/** Keeps the ledger whole and the admins warned, until the returned function is called. */
export function startSpendingUpkeep(services: SpendingServices): () => void {
  const { store, timing, log } = services;
  const stop = new AbortController();
  const { signal } = stop;

  async function repeat(everyMs: number, work: () => Promise<void>): Promise<void> {
    while (!signal.aborted) {
      await work().catch((err) => signal.aborted || log.warn({ err }, "spending upkeep failed"));
      await sleep(everyMs, signal).catch(() => {});
    }
  }

  void repeat(timing.minuteMs, async () => {
    await catchUpUsage(store, signal);
    await applyRetention(store.redis, services.config.audit_retention_ms);
  });
  void repeat(timing.minuteMs / CAP_LOOKS_PER_MINUTE, () => warnAdmins(services, signal));
  return () => stop.abort();
}
