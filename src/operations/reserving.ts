/** Finds room for a run under the caps and the limits on runs. The change that takes it is guarded by the same sums. */

import { budgetToReserve, capsOn, limitsOn, tightestCap } from "../policy/caps.js";
import type { Place } from "../policy/channel.js";
import { type Change, mergeChanges, type Snapshot } from "../run/change.js";
import type { Reason } from "../run/refusal.js";
import type { Run } from "../run/run.js";
import { leftUnder, type RunLimit, type Tallies } from "../run/spending/claim.js";
import { holdersOf, isWokenByMessage } from "../run/spending/reservation.js";
import { type Cap, dayOf } from "../run/spending/spending.js";
import { reservationStore } from "../store/reservations.js";
import { Refusal } from "../support/errors.js";
import { LIMIT } from "../view/refusals/refusals.js";
import { capReason } from "../view/spending.js";
import type { Services } from "./services.js";

type Reserving = Pick<Services, "config" | "db" | "directory" | "sharedNow">;

/** A run, or as much as is known of one that is about to start. */
type Claimant = Place &
  Pick<Run, "requester"> &
  Partial<Pick<Run, "id" | "origin" | "summary" | "reservedToCents">>;

export interface Grant {
  /** The budget that fits. It is never so low that a session could not be given it. */
  budgetCents: number;
  /** The cap that keeps it below what was wanted. */
  cap?: Cap;
  /** Whether that cap has nothing left at all. */
  isEmpty: boolean;
  change: Change;
}

/** Reserves as much of a budget as is left, for work that cannot be turned away. */
export async function reserveWhatIsLeft(
  { config, db, sharedNow }: Reserving,
  run: Claimant,
  wantedBudgetCents: number,
): Promise<Grant> {
  const caps = capsOn(config, run);
  const spenders = caps.map(({ spender }) => spender);
  const day = dayOf(sharedNow());
  const tallies = await reservationStore({ db }).readTallies(day, spenders, run.id);
  return grant(run, wantedBudgetCents, tallies, { day, caps });
}

/** The same for new work, which is turned away at the halt, at a limit on runs, and with nothing left. */
export async function admitWork(
  { config, db, directory, sharedNow }: Reserving,
  run: Claimant,
  wantedBudgetCents: number,
): Promise<Grant | { refusal: Reason }> {
  const { summary } = run;
  const holders = holdersOf(run);
  const day = dayOf(sharedNow());
  const [isHalted, tallies] = await Promise.all([
    directory.isHalted(),
    reservationStore({ db }).readTallies(day, holders, run.id),
  ]);
  if (isHalted) return { refusal: LIMIT.halted };

  const limits = run.reservedToCents === undefined ? limitsOn(config, holders) : [];
  const granted = grant(run, wantedBudgetCents, tallies, { day, caps: capsOn(config, run), limits });
  const { cap, budgetCents, isEmpty } = granted;
  const isRaise = !!summary && wantedBudgetCents > summary.budgetCents;
  if (cap && (isEmpty || (isRaise && budgetCents <= summary.budgetCents)))
    return { refusal: capReason(cap, tallies(cap.spender), sharedNow()) };

  const reached = limits.find(({ holder, runs }) => tallies(holder).runs >= runs)?.holder;
  if (!reached) return granted;
  const { runs } = tallies(reached);
  if (reached.kind === "client") return { refusal: LIMIT.runsPerClient(runs) };
  return { refusal: reached.kind === "person" ? LIMIT.runsPerPerson(runs, !!run.id) : LIMIT.liveRuns(runs) };
}

/** Why not even a cent more could be reserved for the run, if that is so. */
export async function noRoomReason(services: Reserving, run: Claimant): Promise<Reason | undefined> {
  const { costCents = 0, budgetCents = 0 } = run.summary ?? {};
  const admission = await admitWork(services, run, Math.max(costCents, budgetCents) + 1);
  return "refusal" in admission ? admission.refusal : undefined;
}

/** What a change must hold if it gives the run a message. Throws a `Refusal` at the halt, or if there is no room. */
export async function roomForMessage(services: Reserving, snapshot: Snapshot): Promise<Change> {
  if (await services.directory.isHalted()) throw new Refusal(LIMIT.halted);
  // Posting is tried again, so that the run is either seen again or stopped again.
  const seen = { run: { unseen: undefined } };
  if (!isWokenByMessage(snapshot)) return seen;
  const { run } = snapshot;
  const wantedCents = budgetToReserve(services.config, run, run.summary.budgetCents);
  const admission = await admitWork(services, run, wantedCents);
  if ("refusal" in admission) throw new Refusal(admission.refusal);
  return mergeChanges([seen, admission.change]);
}

/** `limits` are given for new work, to which the halt applies too. */
function grant(
  run: Claimant,
  wanted: number,
  tallies: Tallies,
  { day, caps, limits }: { day: string; caps: Cap[]; limits?: RunLimit[] },
): Grant {
  const costCents = run.summary?.costCents ?? 0;
  const wantedCents = Math.max(0, wanted - costCents);
  const tightest = tightestCap(caps, tallies);
  const grantedCents = Math.min(wantedCents, tightest ? leftUnder(tightest, tallies) : Infinity);
  const cap = grantedCents < wantedCents ? tightest : undefined;
  // A session's budget must be above its cost.
  const budgetCents = cap ? costCents + Math.max(1, grantedCents) : wanted;
  return {
    budgetCents,
    cap,
    isEmpty: !!cap && grantedCents === 0,
    change: {
      run: {
        reservedToCents: budgetCents,
        ...(cap && budgetCents < wanted && { capped: { cap, budgetCents, wantedCents: wanted } }),
      },
      claim: { day, caps, limits: limits ?? [], unlessHalted: !!limits, wantedCents, grantedCents },
    },
  };
}
