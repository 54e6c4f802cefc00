import type { Intake } from "../../intake/context.js";
import type { InForce } from "../../operations/services.js";
import type { Snapshot } from "../../run/change.js";
import { PRIORITY } from "../../run/delivery.js";
import { repeat } from "../../support/async.js";
import { BLANK } from "./content.js";
import { drawHome, publishHome } from "./publish.js";
import { homeStore, type StoredHome } from "./store.js";
import { waitingRuns } from "./waiting-runs.js";

/** Every Home is checked once in so many polls even if no run has changed: for a cost, a failed lookup or a new config. */
const POLLS_PER_FULL_CHECK = 30;

/** Keeps the latest viewers' Home tabs current, whichever process changes a run. Resolves once `signal` aborts. */
export function keepHomesCurrent(inForce: InForce<Intake>, signal: AbortSignal): Promise<void> {
  const { db, log, timing } = inForce();
  const homes = homeStore({ db });
  /** Viewers whose check failed. Trying it after every change would spend the lookups that starts need. */
  const failing = new Set<string>();
  let checked: string | null | undefined;
  let polls = 0;

  async function poll(): Promise<void> {
    const mark = await homes.changeMark();
    if (++polls % POLLS_PER_FULL_CHECK === 0) failing.clear();
    else if (mark === checked) return;
    const intake = inForce();
    const viewers = (await homes.viewers()).filter((user) => !failing.has(user));
    const waiting = viewers.length > 0 ? await waitingRuns(intake) : [];
    const checks = viewers.map(async (user) => {
      if (!(await redrawIfStale(intake, user, waiting, signal))) failing.add(user);
    });
    await Promise.all(checks);
    checked = mark;
  }
  return repeat(timing.homeMs, signal, poll, (err) => log.debug({ err }, "could not check Home"));
}

/** Redraws one Home if it is stale. False if that, or a lookup for it, failed. */
async function redrawIfStale(
  intake: Intake,
  user: string,
  waiting: Snapshot[],
  signal: AbortSignal,
): Promise<boolean> {
  try {
    const stored = await homeStore(intake).read(user);
    // Its first drawing is under way.
    if (!stored) return true;
    const { drawn, isIncomplete } = await drawHome(intake, user, stored, waiting, "check");
    // Below a person's own press, for which part of the rate limit is kept.
    const how = { priority: PRIORITY.answer, signal };
    if (isStale(stored, drawn, intake.timing.minuteMs))
      await publishHome(intake, user, (now) => now ?? BLANK, how);
    return !isIncomplete;
  } catch (err) {
    if (!signal.aborted) intake.log.warn({ err }, "could not draw Home");
    return false;
  }
}

/** Costs change all the time, and would use up the rate limit. Alone, they are redrawn once a minute. */
function isStale(stored: StoredHome, drawn: StoredHome, minuteMs: number): boolean {
  if (drawn.gist !== stored.gist) return true;
  return drawn.digest !== stored.digest && drawn.drawnAt >= stored.drawnAt + minuteMs;
}
