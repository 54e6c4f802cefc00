/** Why a request is turned down after Redis has lost data. */

import { reason } from "./refusals.js";

export const LOSS = {
  checking: reason(
    "lookup_failed",
    "Switchboard is checking that its records are whole. Try again in a moment.",
  ),
  startsHeld: reason(
    "halted",
    "Switchboard has lost some of its records. Until the operator runs `switchboard recover`, only a person can start a run.",
  ),
  beingMended: reason(
    "recovering",
    "Switchboard has lost some of its records, and is reading this run back from Slack. Try again in a few seconds.",
  ),
  runAwaitsOperator: reason(
    "recovering",
    "Switchboard has lost its record of this run. It will work again once the operator has run `switchboard recover`. Its agent has not been stopped.",
  ),
  typedBefore: reason(
    "run_lost",
    "Switchboard lost some of its records after you asked to share or take over this run, so that may have been undone. Ask again if you still want it.",
  ),
  runLostOrExpired: reason(
    "run_lost",
    "Switchboard has no record of this run: it has expired, or was lost and could not be rebuilt. Start a new one.",
  ),
};
