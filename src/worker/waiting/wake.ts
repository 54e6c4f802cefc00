import { admitWork } from "../../operations/reserving.js";
import { budgetToReserve } from "../../policy/caps.js";
import { toldOfHoldUp } from "../../policy/unattended.js";
import { type Change, mergeChanges, type Snapshot } from "../../run/change.js";
import { note } from "../../run/inbox.js";
import type { Wait } from "../../run/waiting/wait.js";
import {
  NOT_WAITING,
  nextLookForWake,
  nextWake,
  tidying,
  type WakeCause,
  waking,
} from "../../run/waiting/wait-steps.js";
import { heldWakeNote, WAKE, wokenNote } from "../../view/progress/waiting.js";
import { noWorkLine } from "../../view/requests/config-changes.js";
import { withMentions } from "../../view/unattended.js";
import type { Loop, Owner, Pass } from "../runtime/context.js";
import type { CoverageCheck } from "../session/coverage.js";
import type { SessionReader } from "../session/reader.js";

/** Wakes a sleeping run when that is due. A wake is new work, so it is held at the halt, the caps and the limits. */
export function wakeLoop(
  { cache, state, sharedNow }: Owner,
  reader: SessionReader,
  coverage: CoverageCheck,
): Loop {
  /** An interrupt from the Console ends a wait, as a Stop does. A loss can bring back one that a message has ended. */
  function interruption({ run }: Snapshot): Change | undefined {
    const calledAt = run.wait?.calledAt ?? Infinity;
    const isOver = (run.wait?.since ?? Infinity) < (run.recalledAt ?? 0) && state.promptedAt > calledAt;
    return isOver || state.interrupts.some(({ thread, at }) => !thread && at > calledAt)
      ? { run: NOT_WAITING }
      : undefined;
  }

  function holding({ config }: Pass, { run }: Snapshot, wait: Wait, why: string): Change | undefined {
    if (wait.held?.why === why) return undefined;
    const text = withMentions(heldWakeNote(why), toldOfHoldUp(config, run));
    return {
      run: { wait: { ...wait, held: { why, since: wait.held?.since ?? sharedNow() } } },
      put: wait.held ? [] : [note(`held:${wait.id}`, text)],
    };
  }

  async function wake(
    pass: Pass,
    snapshot: Snapshot,
    wait: Wait,
    cause: WakeCause,
  ): Promise<Change | undefined> {
    const { run } = snapshot;
    const noWork = coverage.noWork();
    if (noWork) return holding(pass, snapshot, wait, noWorkLine(noWork));
    // Nobody speaks for a wake, so nothing else would notice that the person has left.
    if (run.actingAs && (await pass.people.user(run.actingAs.user)).standing === "gone")
      return holding(pass, snapshot, wait, WAKE.personGone);
    const admission = await admitWork(pass, run, budgetToReserve(pass.config, run, run.summary.budgetCents));
    if ("refusal" in admission) return holding(pass, snapshot, wait, admission.refusal.sentence);
    return mergeChanges([
      admission.change,
      waking(snapshot, pass.clock.now()),
      {
        put: [note(`woken:${wait.id}`, wokenNote(wait, cause))],
        audit: cause === "person" ? [] : [{ action: "wake", who: "switchboard", outcome: cause }],
      },
    ]);
  }

  return async (pass) => {
    const { snapshot } = cache;
    const [due, wait] = [nextWake(snapshot), snapshot.run.wait];
    let change = tidying(snapshot) ?? interruption(snapshot);
    if (!change && due && wait && due.at <= sharedNow()) {
      if (!reader.ready || !coverage.isCurrent()) return undefined;
      change = await wake(pass, snapshot, wait, due.cause);
    }
    if (!change) return nextLookForWake(snapshot, sharedNow(), pass.timing.minuteMs);
    return (await cache.tryChange(snapshot, change)) ? undefined : sharedNow();
  };
}
