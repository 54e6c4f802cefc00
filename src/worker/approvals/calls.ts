import { decideAlone } from "../../policy/decide.js";
import {
  awaitsPerson,
  type CallRecord,
  decisionOf,
  isOpen,
  recordId,
  settledAs,
  wentOut,
} from "../../run/calls/call.js";
import { settleCall } from "../../run/calls/call-steps.js";
import { type Change, mergeChanges, type Snapshot } from "../../run/change.js";
import { stopCall, stopperOf } from "../../run/controls/stopping.js";
import { asRecalled } from "../../run/recovery/recalled-calls.js";
import { hasEnded } from "../../run/run.js";
import { settlingUpdates } from "../../run/waiting/wait-steps.js";
import { drain } from "../../session/state.js";
import type { Loop, Owner } from "../runtime/context.js";
import { earliest } from "../runtime/loops.js";
import type { SessionReader } from "../session/reader.js";
import { createDrafting } from "./drafts.js";
import { vouchedAllowance } from "./givers.js";
import { shownAt } from "./shown.js";

/** Calls that open this close together are one burst, which notifies once. */
export const BURST_MS = 30_000;

/** Stores a record for each call that needs us, and settles records as the session's events close them. */
export function callsLoop(owner: Owner, reader: SessionReader): Loop {
  const { cache, state } = owner;
  const { draft, restored } = createDrafting(owner);
  const touched = new Set<string>();
  /** An event that comes late may still correct these, and any that merely looked closed. */
  const settledHere = new Set<string>();
  /** For this pass: the allowance that may settle each open call, by the ids of both. */
  const vouched = new Map<string, string | undefined>();
  /** Calls that look closed although our decision went out, and when its echo must be listable. */
  const doubted = new Map<string, number>();
  let lookedAt = 0;

  /** The decision on an open call that a Stop, the newest config or the clock makes. */
  function withoutPeople(record: CallRecord, snapshot: Snapshot): Change | undefined {
    const call = state.calls.get(record.call);
    const stopper = record.stoppedBy ?? (call && stopperOf(snapshot, record, call.at));
    if (stopper) return stopCall(record, stopper, owner.sharedNow());
    const { run } = snapshot;
    const usable = run.allowances.filter(({ id }) => id === vouched.get(record.id));
    const { config } = owner.inForce();
    return decideAlone(config, run, record, owner.sharedNow(), shownAt(owner, record), usable);
  }

  function open(drafts: CallRecord[], snapshot: Snapshot): Change[] {
    const { calls } = snapshot;
    const now = owner.sharedNow();
    const recent = [...calls.values()].filter(
      (other) => awaitsPerson(other) && other.openedAt > now - BURST_MS,
    );
    const notified = new Set(recent.flatMap((other) => other.notifies));
    // Records are listed by this time, so those of one burst must not tie.
    const newestAt = Math.max(now, ...[...calls.values()].map(({ openedAt }) => openedAt));
    return drafts
      .filter(({ id }) => !cache.record(id))
      .map((draft, index) => ({ ...draft, openedAt: newestAt + (index + 1) / 1000 }))
      .map((record) => {
        const inputs = { [record.call]: record.input };
        const alone = withoutPeople(record, snapshot);
        const decided = alone?.calls?.[0];
        if (decided) {
          // A call that config allows shows only in Activity; one that it denies gets a card that says why.
          const silent = decisionOf(decided)?.result === "allow" || (record.silent && !!decided.stoppedBy);
          return { ...alone, inputs, calls: [{ ...decided, notifies: [], silent }] };
        }
        const notifies = record.notifies.filter((who) => !notified.has(who));
        for (const who of notifies) notified.add(who);
        return { inputs, calls: [{ ...record, notifies }] };
      });
  }

  function isInDoubt(record: CallRecord, { run }: Snapshot): boolean {
    if (hasEnded(run) || !wentOut(record)) return false;
    if (!doubted.has(record.id)) doubted.set(record.id, owner.sharedNow() + owner.timing.settleMs);
    return reader.checkedAt < (doubted.get(record.id) ?? 0);
  }

  /** The look is a task of its own, so that it never delays a card. */
  function nextLook(): number | undefined {
    for (const id of doubted.keys()) if (!cache.snapshot.calls.has(id)) doubted.delete(id);
    const dueAt = earliest([...doubted.values()].filter((at) => at > lookedAt));
    if (dueAt === undefined || owner.sharedNow() < dueAt) return dueAt;
    lookedAt = owner.sharedNow();
    owner.loops.spawn(() => reader.catchUp());
    return nextLook();
  }

  function settle(record: CallRecord, snapshot: Snapshot): Change | undefined {
    const settled = settleCall(state, snapshot.run, asRecalled(state, cache.marks, record));
    if (!settled) return isOpen(record) ? withoutPeople(record, snapshot) : undefined;
    if (settledAs(settled) === "closed" && isInDoubt(record, snapshot)) return undefined;
    settledHere.add(record.id);
    // A passed gate is followed by a step of its own, and no event will prompt that.
    if (record.step === "gate") state.changed.calls.add(record.call);
    return { calls: [settled], ...settlingUpdates(snapshot, settled) };
  }

  return async (pass) => {
    if (!reader.ready) return undefined;
    for (const id of drain(state.changed.calls)) touched.add(id);
    if (touched.size === 0 && cache.snapshot.calls.size === 0) return undefined;

    const drafts: CallRecord[] = [];
    const restorations: Change[] = [];
    for (const id of hasEnded(cache.snapshot.run) ? [] : touched) {
      const call = state.calls.get(id);
      const record = call && (await draft(pass, call));
      if (record) drafts.push(record);
      if (call && cache.snapshot.run.recalledAt) restorations.push(...(await restored(pass, call)));
    }
    vouched.clear();
    for (const record of [...cache.snapshot.calls.values(), ...drafts].filter(isOpen))
      vouched.set(record.id, (await vouchedAllowance(pass, record))?.id);
    const corrigible = [...touched]
      .flatMap((call) => [recordId("confirm", call), recordId("respond", call)])
      .filter((id) => settledHere.has(id) || settledAs(cache.settled.get(id)) === "closed");

    await cache.change((snapshot) => {
      const known = [...snapshot.calls.values(), ...corrigible.flatMap((id) => cache.settled.get(id) ?? [])];
      const changes = [
        ...known.flatMap((record) => settle(record, snapshot) ?? []),
        ...open(drafts, snapshot),
        ...restorations,
      ];
      return changes.length > 0 ? mergeChanges(changes) : undefined;
    });
    touched.clear();
    return nextLook();
  };
}
