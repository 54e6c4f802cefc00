import { bookmarkOf } from "../../run/bookmark.js";
import { type CallRecord, decisionOf } from "../../run/calls/call.js";
import { PRIORITY } from "../../run/delivery.js";
import { hasEnded, sessionOf } from "../../run/run.js";
import { sealingOf } from "../../run/sealing.js";
import { nextLookForWake } from "../../run/waiting/wait-steps.js";
import { dropPreviews } from "../../session/fold.js";
import { isExpecting, isWorking } from "../../session/progress.js";
import { MAIN } from "../../session/state.js";
import { forwardedKey } from "../../view/requests/forwarded.js";
import { nextDeadline } from "../approvals/deadlines.js";
import type { AudienceCheck } from "../session/audience.js";
import type { SessionReader } from "../session/reader.js";
import type { Loop, Owner } from "./context.js";
import { earliest } from "./loops.js";

/** Lets go of a run that has gone quiet. With a call open or a wait it leaves a timer; otherwise it leaves nothing. */
export function restLoop(
  owner: Owner,
  reader: SessionReader,
  audience: AudienceCheck,
  onRest: () => void,
): Loop {
  const { cache, loops, lease, reconciler, state, timing } = owner;
  const isStill = (): boolean => loops.isIdle() && reconciler.isIdle();

  function isShownForGood(record: CallRecord): boolean {
    const forwarded = (record.forwardedTo ?? []).map((user) => forwardedKey(record, user));
    return (record.silent || reconciler.isSealed(record.id)) && forwarded.every(reconciler.isSealed);
  }

  /** Until when it is worth keeping the stream open. */
  function lingersUntil(): number {
    const { run, calls } = cache.snapshot;
    if (hasEnded(run)) return 0;
    const times = [...calls.values()].map((record) => decisionOf(record)?.at ?? record.openedAt);
    return Math.max(0, isExpecting(state) ? reader.newsAt : 0, ...times) + timing.lingerMs;
  }

  return async ({ config }) => {
    const { run, calls } = cache.snapshot;
    if (!isStill() || (sessionOf(run) ? !reader.ready : !hasEnded(run))) return undefined;
    // A reply or a raise waits for that check, and sets no timer.
    if (!hasEnded(run) && (isWorking(state) || !audience.isChecked())) return undefined;

    dropPreviews(state, MAIN);
    reconciler.dropPreview();
    if (state.changed.entries.size > 0) loops.tick();
    const settledAt = reader.newsAt + timing.settleMs;
    if (sessionOf(run) && reader.checkedAt < settledAt) {
      if (owner.sharedNow() < settledAt) return settledAt;
      await reader.lookAgain(PRIORITY.progress);
      return undefined;
    }
    if (owner.sharedNow() < lingersUntil()) return lingersUntil();

    if (isStill() && cache.snapshot.run.reservedToCents !== undefined) {
      await cache.tryChange(cache.snapshot, { run: { reservedToCents: undefined } });
      return undefined;
    }

    const { snapshot } = cache;
    const lookAt =
      calls.size > 0
        ? earliest([nextDeadline(config, owner), owner.sharedNow() + timing.lookInMs])
        : nextLookForWake(snapshot, owner.sharedNow(), timing.minuteMs);
    if (!isStill()) return undefined;
    await reconciler.seal();
    await owner.queues.setTimer(run.id, lookAt);
    // Sealing writes records back, so it must not go by the cache, which an erasure does not reach.
    const [marks, settled] = await Promise.all([lease.marks(), lease.settled()]);
    const { isSealed } = reconciler;
    const bookmark = bookmarkOf(snapshot, { state, marks, settled: cache.settled, isSealed });
    const sealing = bookmark && sealingOf(snapshot, bookmark, { state, marks, settled, isShownForGood });
    const { fingerprint } = reader;
    if (isStill() && (await lease.rest(snapshot, lookAt, { bookmark, sealing, fingerprint }))) onRest();
    else await cache.refresh();
    return undefined;
  };
}
