import { PRIORITY } from "../../run/delivery.js";
import { dropPreviews } from "../../session/fold.js";
import { isExpecting, isWorking } from "../../session/progress.js";
import { MAIN } from "../../session/state.js";
import { nextDeadline } from "../approvals/deadlines.js";
import type { Reading } from "../session/reader.js";
import type { Owner } from "./context.js";
import { type Duty, earliest } from "./loops.js";

/** Lets go of a run that has gone quiet. With a call open it leaves a timer; otherwise it leaves nothing. */
export function restDuty(owner: Owner, reading: Reading, onRest: () => void): Duty {
  const { config, desk, duties, lease, reconciler, state, timing } = owner;
  const isStill = (): boolean => duties.isIdle() && reconciler.isIdle();

  /** Until when it is worth keeping the stream open. */
  function lingersUntil(): number {
    const { run, calls } = desk.snapshot;
    if (run.ended) return 0;
    const times = [...calls.values()].map((record) => record.decision?.at ?? record.openedAt);
    return Math.max(0, isExpecting(state) ? reading.newsAt : 0, ...times) + timing.lingerMs;
  }

  return async () => {
    const { run, calls } = desk.snapshot;
    if (!isStill() || (run.session ? !reading.ready : !run.ended)) return undefined;
    if (!run.ended && isWorking(state)) return undefined;

    dropPreviews(state, MAIN);
    reconciler.dropPreview();
    if (state.changed.entries.size > 0) duties.tick();
    const settledAt = reading.newsAt + timing.settleMs;
    if (run.session && reading.checkedAt < settledAt) {
      if (Date.now() < settledAt) return settledAt;
      await reading.catchUp(PRIORITY.progress);
      return undefined;
    }
    if (Date.now() < lingersUntil()) return lingersUntil();

    const { snapshot } = desk;
    const lookAt =
      calls.size > 0 ? earliest([nextDeadline(config, snapshot), Date.now() + timing.lookInMs]) : undefined;
    if (!isStill()) return undefined;
    await reconciler.seal();
    await owner.queues.setTimer(run.id, lookAt);
    if (isStill() && (await lease.rest(snapshot, lookAt))) onRest();
    else await desk.refresh();
    return undefined;
  };
}
