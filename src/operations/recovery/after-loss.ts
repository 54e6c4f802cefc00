/** What the rest of the engine asks when Redis may have lost something. */

import { type Era, evidenceFromOutside, standingOf } from "../../run/recovery/era.js";
import type { Reason } from "../../run/refusal.js";
import { eraStore } from "../../store/era.js";
import { RUN_LIFETIME_MS } from "../../store/keys.js";
import { lookForLoss } from "../../store/witness.js";
import { sleep } from "../../support/async.js";
import { Refusal } from "../../support/errors.js";
import { LOSS } from "../../view/refusals/loss.js";
import { RUN } from "../../view/refusals/refusals.js";
import type { Adapters } from "../services.js";

const POLL_MS = 50;
/** Most checks are over by then. */
const PATIENCE_MS = 1_000;

type Asking = Pick<Adapters, "db">;

/** For what Slack or the API shows. `known` is the era in which that was compared with the store. */
export async function recordFoundLoss(
  services: Pick<Adapters, "db" | "sharedNow">,
  known: Era | undefined,
): Promise<Era> {
  // A process's own marks say more of it, so they come first.
  await lookForLoss(services.db);
  return eraStore(services).recordLoss(known, evidenceFromOutside(known, services.sharedNow()));
}

/** A start that nobody asks for waits until the store is known to remember those that have been made. */
export async function requireWholeStore(services: Asking): Promise<void> {
  for (const until = Date.now() + PATIENCE_MS; ; await sleep(POLL_MS)) {
    const standing = standingOf(await eraStore(services).read());
    if (standing === "whole") return;
    if (standing === "held") throw new Refusal(LOSS.startsHeld);
    if (Date.now() > until) throw new Refusal(LOSS.checking);
  }
}

/** A thread is read again after a loss, but what a message then gave someone may have been taken back since. */
export async function refuseIfBeforeLoss(services: Asking, typedAt: number): Promise<void> {
  const loss = (await eraStore(services).read())?.loss;
  if (loss && typedAt < loss.toMs) throw new Refusal(LOSS.typedBefore);
}

/** Why the store lacks a run that Slack shows. */
export async function missingRunReason(services: Asking): Promise<Reason> {
  await lookForLoss(services.db);
  const era = await eraStore(services).read();
  const standing = standingOf(era);
  if (standing === "held") return LOSS.runAwaitsOperator;
  if (standing === "checking") return era?.loss?.stage === "mending" ? LOSS.beingMended : LOSS.checking;
  return era?.loss && era.loss.at > Date.now() - RUN_LIFETIME_MS ? LOSS.runLostOrExpired : RUN.expired;
}

/** Refuses if a record may be missing only because the run has yet to be read back from Slack. */
export async function requireReadBack(services: Adapters, runId: string, recordId: string): Promise<void> {
  await lookForLoss(services.db);
  if (!(await eraStore(services).awaitsReadBack(runId, recordId))) return;
  await services.transactions.update(runId, () => ({ change: {} }));
  throw new Refusal(LOSS.beingMended);
}
