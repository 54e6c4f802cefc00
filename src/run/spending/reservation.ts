/** A run that can spend has the rest of its budget set aside under its caps, so that no other run is given it. */
import type { Snapshot } from "../change.js";
import { isUnsent } from "../inbox.js";
import type { Run } from "../run.js";
import { type Holder, spendersOf } from "./spending.js";

export interface Reservation {
  holders: Holder[];
  cents: number;
}

export function holdersOf(run: Pick<Run, "channel" | "requester"> & Partial<Pick<Run, "origin">>): Holder[] {
  const { channel, requester, origin } = run;
  const client: Holder[] =
    origin?.kind === "client" && !requester ? [{ kind: "client", id: origin.name }] : [];
  return [...spendersOf(channel, requester), ...client];
}

export function reservationOf(run: Run): Reservation | undefined {
  const { reservedToCents, summary } = run;
  if (reservedToCents === undefined) return undefined;
  return { holders: holdersOf(run), cents: Math.max(0, reservedToCents - summary.costCents) };
}

/** The session's budget, or that of a raise which is on its way to it. */
export function wantedBudgetCents({ inbox }: Snapshot, sessionBudgetCents: number): number {
  return Math.max(sessionBudgetCents, ...inbox.map((each) => (each.type === "raise" ? each.cents : 0)));
}

/**
 * Whether the run has finished its work, and so need not wait for its rest to give up its reservation. The summary
 * knows of no new command until the owner has read the session.
 */
export function isDoneSpending({ run, inbox }: Snapshot): boolean {
  const { status } = run.summary;
  const isIdle = status === "done" || status === "asleep";
  return status === "ended" || (isIdle && !inbox.some((each) => each.type === "raise" || isUnsent(each)));
}

/** Whether a message would set the run going. One that waits for a call or a raise is set going by that. */
export function isWokenByMessage({ run, calls }: Snapshot): boolean {
  return run.reservedToCents === undefined && calls.size === 0 && run.summary.status !== "paused";
}
