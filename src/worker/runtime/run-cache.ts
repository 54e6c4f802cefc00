import { type CallRecord, isSettled, recordId, STEPS } from "../../run/calls/call.js";
import { applyChange, type Change, type Snapshot } from "../../run/change.js";
import type { Command } from "../../run/inbox.js";
import { hasSealedCalls } from "../../run/sealing.js";
import type { Lease } from "../../store/lease.js";
import type { RunStore } from "../../store/runs.js";
import { createMutex } from "../../support/async.js";

/** The owner's copy of what Redis holds about its run, kept in step by going through here for every change. */
export interface RunCache {
  readonly snapshot: Snapshot;
  /** The records that are not sealed, and the sealed ones of the calls that `loadSealed` was given. */
  settled: Map<string, CallRecord>;
  marks: Map<string, string>;
  /** Ids of call records that Slack may not yet show as they are. */
  changedRecords: Set<string>;
  record(id: string): CallRecord | undefined;
  /** To be called before calls from the history are acted on or shown. */
  loadSealed(calls: string[]): Promise<void>;
  /** Reads what intake has added. */
  refresh(): Promise<void>;
  /** Works a change out from the newest snapshot and stores it. False if `decide` found nothing to do. */
  change(decide: (snapshot: Snapshot) => Change | undefined): Promise<boolean>;
  /** Stores a change that was worked out from `before`. False if that, or the change's claim, is out of date. */
  tryChange(before: Snapshot, change: Change): Promise<boolean>;
  /** Alters a command, if it is still in the inbox. */
  amend<C extends Command>(command: C, patch: Partial<C>): Promise<boolean>;
}

export async function openRunCache(
  store: RunStore,
  lease: Lease,
  runId: string,
  onChange: () => void,
): Promise<RunCache> {
  const oneAtATime = createMutex();

  async function read(): Promise<Snapshot> {
    const found = await store.read(runId);
    if (found) return found;
    await lease.check();
    throw new Error(`Run ${runId} has expired`);
  }

  let snapshot = await read();
  const [settled, marks] = await Promise.all([lease.settled(), lease.marks()]);
  const changedRecords = new Set([...settled.keys(), ...snapshot.calls.keys()]);

  function adopt(next: Snapshot, settledNow: CallRecord[]): void {
    for (const record of settledNow) settled.set(record.id, record);
    // An open card also shows held replies and the requester, so any change may alter it.
    for (const { id } of [...settledNow, ...next.calls.values()]) changedRecords.add(id);
    snapshot = next;
    onChange();
  }

  async function reload(): Promise<void> {
    const next = await read();
    if (next.revision === snapshot.revision) return;
    if (next.revision < snapshot.revision) await lease.wentBack();
    // A change of ours can land without our hearing of it, when Redis drops the connection.
    const left = [...snapshot.calls.keys()].filter((id) => !next.calls.has(id));
    const records = await Promise.all(left.map((id) => store.record(next, id)));
    adopt(
      next,
      records.filter((record) => !!record),
    );
  }

  async function write(wanted: Change): Promise<boolean> {
    if (!(await lease.write(snapshot, wanted))) return reload().then(() => false);
    for (const [name, value] of Object.entries(wanted.marks ?? {})) marks.set(name, value);
    adopt(applyChange(snapshot, wanted), wanted.calls?.filter(isSettled) ?? []);
    return true;
  }

  const change: RunCache["change"] = (decide) =>
    oneAtATime(async () => {
      for (;;) {
        const wanted = decide(snapshot);
        if (!wanted) return false;
        if (await write(wanted)) return true;
      }
    });

  return {
    get snapshot() {
      return snapshot;
    },
    settled,
    marks,
    changedRecords,
    record: (id) => snapshot.calls.get(id) ?? settled.get(id),
    async loadSealed(calls) {
      if (!hasSealedCalls(marks)) return;
      const ids = calls.flatMap((call) => STEPS.map((step) => recordId(step, call)));
      for (const record of await lease.sealedCalls(ids)) settled.set(record.id, record);
    },
    refresh: () => oneAtATime(reload),
    change,
    tryChange: (before, wanted) => oneAtATime(async () => before === snapshot && write(wanted)),
    amend: (command, patch) =>
      change(({ inbox }) => {
        const current = inbox.find(({ id }) => id === command.id);
        return current && { put: [{ ...current, ...patch }] };
      }),
  };
}
