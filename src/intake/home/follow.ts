import type { Snapshot } from "../../run/change.js";
import { PRIORITY } from "../../run/delivery.js";
import { sleep } from "../../support/async.js";
import type { Intake } from "../context.js";
import { BLANK, waitingRuns } from "./content.js";
import { drawHome, publishHome } from "./publish.js";

const LOOKS_PER_MINUTE = 60;
/** With no change to any run, a Home is still checked this often: for a cost, a failed lookup or a new config. */
const LOOKS_PER_CHECK = 30;

/** Keeps the latest viewers' Home tabs current, whichever process changes a run. Resolves once `signal` aborts. */
export async function followHomes(intake: Intake, signal: AbortSignal): Promise<void> {
  const { homes, log, timing } = intake;
  let checked: string | null | undefined;
  for (let looks = 1; !signal.aborted; looks++) {
    try {
      await sleep(timing.minuteMs / LOOKS_PER_MINUTE, signal);
      const mark = await homes.changeMark();
      if (mark === checked && looks % LOOKS_PER_CHECK !== 0) continue;
      await checkViewers(intake, signal);
      checked = mark;
    } catch (err) {
      log.debug({ err }, "could not check Home");
    }
  }
}

async function checkViewers(intake: Intake, signal: AbortSignal): Promise<void> {
  const viewers = await intake.homes.viewers();
  if (viewers.length === 0) return;
  const waiting = await waitingRuns(intake);
  const follow = async (user: string): Promise<void> => {
    if (!(await isStale(intake, user, waiting))) return;
    // Below a person's own press, for which part of the rate limit is kept.
    await publishHome(intake, user, (stored) => stored ?? BLANK, { priority: PRIORITY.answer, signal });
  };
  const warn = (err: unknown): void => {
    if (!signal.aborted) intake.log.warn({ err }, "could not draw Home");
  };
  await Promise.all(viewers.map((user) => follow(user).catch(warn)));
}

/** Costs change all the time, and would use up the rate limit. Alone, they are redrawn once a minute. */
async function isStale(intake: Intake, user: string, waiting: Snapshot[]): Promise<boolean> {
  const stored = await intake.homes.read(user);
  // Its first drawing is under way.
  if (!stored) return false;
  const { drawn } = await drawHome(intake, user, stored, waiting);
  if (drawn.gist !== stored.gist) return true;
  return drawn.digest !== stored.digest && drawn.drawnAt >= stored.drawnAt + intake.timing.minuteMs;
}
