import type { APIError } from "@anthropic-ai/sdk";
import { explain, isBadKey } from "../../agents/errors.js";
import { eventFor } from "../../run/calls.js";
import type { Change, Snapshot } from "../../run/change.js";
import { note } from "../../run/commands.js";
import type { CallRecord, Decision } from "../../run/records.js";
import { backoffMs } from "../../support/async.js";
import { code, safe } from "../../view/blocks.js";
import type { Owner } from "../runtime/context.js";
import { earliest, type Loop } from "../runtime/loops.js";
import type { SessionReader } from "../session/reader.js";
import type { Sender } from "../session/sender.js";

/** A 400 can be a passing race; this many in a row is an answer. */
const REFUSALS = 4;

/** Whether a Stop that covers this thread has yet to be carried out. */
export function isStopping({ inbox }: Snapshot, thread?: string): boolean {
  return inbox.some(
    (each) => each.type === "stop" || (each.type === "stop-thread" && each.thread === thread),
  );
}

export function isStoppedSince({ run }: Snapshot, thread: string, at: number): boolean {
  return at <= Math.max(run.stoppedAt ?? 0, run.subagents[thread]?.stoppedAt ?? 0);
}

export function denialByStop(): Decision {
  return { result: "deny", via: "stop", by: [], at: Date.now(), text: "The run was stopped." };
}

/** Sends each decision to the session. It does not wait for the replay: the record has all that it needs. */
export function decisionsLoop(owner: Owner, reader: SessionReader, sender: Sender): Loop {
  const { cache, timing } = owner;
  const refusals = new Map<string, { count: number; retryAt: number }>();

  /** Changes a record, if it is still unsettled. */
  const update = (
    id: string,
    decide: (record: CallRecord, snapshot: Snapshot) => Change | undefined,
  ): Promise<boolean> =>
    cache.change((snapshot) => {
      const record = snapshot.calls.get(id);
      return record && decide(record, snapshot);
    });

  function isCancelled({ decision, thread }: CallRecord, snapshot: Snapshot): boolean {
    return decision?.result === "allow" && isStoppedSince(snapshot, thread, decision.at);
  }

  /** The interrupt usually closes the call. If it does not, the session gets a denial in place of the Allow. */
  function cancel(record: CallRecord): Change {
    return {
      calls: [{ ...record, decision: denialByStop(), attemptAt: undefined }],
      audit: [
        {
          action: "decision",
          who: "switchboard",
          outcome: "deny (stopped before the allow was sent)",
          record,
        },
      ],
    };
  }

  async function recordAttempt(id: string, attemptAt: number | undefined): Promise<boolean> {
    let wanted = false;
    await update(id, (record, snapshot) => {
      wanted = !isStopping(snapshot, record.thread) && !isCancelled(record, snapshot);
      return { calls: [{ ...record, attemptAt: wanted ? attemptAt : undefined }] };
    });
    return wanted;
  }

  function giveUp(record: CallRecord, error: APIError): Change {
    const { via, result } = record.decision as Decision;
    if (via === "backend" && result === "answer") {
      const text = "The tool's result was refused by the session, perhaps for its size.";
      return { calls: [{ ...record, decision: { result: "error", via, by: [], at: Date.now(), text } }] };
    }
    const reopens = via === "people";
    const text = `⚠️ The decision on ${code(record.tool)} did not take effect. ${safe(explain(error), 500)}`;
    return {
      calls: [reopens ? { ...record, decision: undefined, votes: [] } : { ...record, sent: true }],
      put: [
        note(`refused:${record.id}:${Date.now()}`, reopens ? `${text} Its card is open again.` : text, {
          urgent: true,
        }),
      ],
    };
  }

  async function refused(id: string, error: APIError): Promise<number> {
    const count = (refusals.get(id)?.count ?? 0) + 1;
    const retryAt = Date.now() + backoffMs(count);
    refusals.set(id, { count, retryAt });
    if (isBadKey(error)) return retryAt;
    // Most often the call has been closed, or the session has.
    await reader.catchUp();
    if (count >= REFUSALS && (await update(id, (record) => giveUp(record, error)))) refusals.delete(id);
    return retryAt;
  }

  async function deliver(id: string): Promise<number | undefined> {
    const { snapshot } = cache;
    const record = snapshot.calls.get(id);
    const decision = record?.decision;
    if (!record || !decision || record.sent || (record.step === "gate" && decision.result === "allow"))
      return undefined;
    if (!record.attemptAt) {
      if (isStopping(snapshot, record.thread)) return undefined;
      if (isCancelled(record, snapshot)) return update(id, cancel).then(() => undefined);
    }
    const notBefore =
      decision.via === "stop" ? decision.at + timing.settleMs : (refusals.get(id)?.retryAt ?? 0);
    if (Date.now() < notBefore) return notBefore;

    const attempt = await sender.send(eventFor(record, decision), {
      attemptAt: record.attemptAt,
      record: (at) => recordAttempt(id, at),
    });
    if (attempt.kind === "later") return attempt.atMs;
    if (attempt.kind === "refused") return refused(id, attempt.error);
    await update(id, (now) => ({ calls: [{ ...now, sent: true, attemptAt: undefined }] }));
    return undefined;
  }

  return async () => {
    const times: (number | undefined)[] = [];
    for (const id of cache.snapshot.run.ended ? [] : cache.snapshot.calls.keys())
      times.push(await deliver(id));
    return earliest(times);
  };
}
