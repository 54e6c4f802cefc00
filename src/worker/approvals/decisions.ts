import type { APIError } from "@anthropic-ai/sdk";
import { explain, isAccessProblem, isSpendLimit } from "../../agents/errors.js";
import { overrule } from "../../policy/decide.js";
import { asSent, type CallRecord, decisionOf, isOpen, withAttempt } from "../../run/calls/call.js";
import {
  type DecisionStep,
  givenUpOn,
  maySendDecision,
  nextForDecision,
} from "../../run/calls/call-steps.js";
import type { Change, Snapshot } from "../../run/change.js";
import { note } from "../../run/inbox.js";
import type { UserEvent } from "../../session/events.js";
import { backoffMs } from "../../support/async.js";
import { refusedDecisionNote } from "../../view/notes.js";
import type { Loop, Owner } from "../runtime/context.js";
import { earliest } from "../runtime/loops.js";
import type { SessionReader } from "../session/reader.js";
import type { Sender } from "../session/sender.js";

/** A 400 can be a passing race; this many in a row is an answer. */
const REFUSALS = 4;
/** Long enough for a decision to be recorded and sent, and too short for anyone to see. */
const HEAD_START_MS = 20;

/** Has a loop that shows a person's decision wait a moment, so that it does not delay the decision itself. */
export function afterDecisions({ cache, sharedNow }: Owner, loop: Loop): Loop {
  return async (pass) => {
    const ends = [...cache.snapshot.calls.values()].flatMap(({ stage }) =>
      stage.kind === "decided" && stage.decision.via === "people" ? stage.decision.at + HEAD_START_MS : [],
    );
    return ends.find((atMs) => atMs > sharedNow()) ?? loop(pass);
  };
}

/** Sends each decision to the session. */
export function decisionsLoop(owner: Owner, reader: SessionReader, sender: Sender): Loop {
  const { cache, state } = owner;
  const refusals = new Map<string, { count: number; retryAt: number }>();

  /** An Allow is held against the newest config until the moment that it goes. */
  const overruling = (record: CallRecord, { run }: Snapshot): Change | undefined =>
    overrule(owner.inForce().config, run, record, owner.sharedNow());

  /** Changes a record, if it is still unsettled. */
  const update = (
    id: string,
    decide: (record: CallRecord, snapshot: Snapshot) => Change | undefined,
  ): Promise<boolean> =>
    cache.change((snapshot) => {
      const record = snapshot.calls.get(id);
      return record && decide(record, snapshot);
    });

  async function recordAttempt(
    id: string,
    event: UserEvent,
    attemptAt: number | undefined,
  ): Promise<boolean> {
    let wanted = false;
    await update(id, (record, snapshot) => {
      // By now an earlier attempt is known not to have landed.
      const isOverruled = !!overruling(withAttempt(record, undefined), snapshot);
      wanted = !isOverruled && maySendDecision(snapshot, record, event);
      return { calls: [withAttempt(record, wanted ? attemptAt : undefined)] };
    });
    return wanted;
  }

  function giveUp(record: CallRecord, error: APIError): Change {
    const next = givenUpOn(record, owner.sharedNow());
    if (next.stage.kind === "decided") return { calls: [next] };
    const text = refusedDecisionNote(record, explain(error), isOpen(next));
    return {
      calls: [next],
      put: [note(`refused:${record.id}:${owner.sharedNow()}`, text, { urgent: true })],
    };
  }

  /** A person's decision goes back to them, since it could otherwise take effect weeks later. Any other waits. */
  async function atSpendLimit(record: CallRecord, error: APIError): Promise<undefined> {
    if (decisionOf(record)?.via === "people") {
      await update(record.id, (now) => (decisionOf(now)?.via === "people" ? giveUp(now, error) : undefined));
      return;
    }
    refusals.set(record.id, { count: 0, retryAt: Infinity });
    void owner.waitOutSpendLimit(error).then(() => {
      refusals.delete(record.id);
      owner.loops.tick();
    });
  }

  async function refused(id: string, error: APIError): Promise<number> {
    const count = (refusals.get(id)?.count ?? 0) + 1;
    const retryAt = owner.sharedNow() + backoffMs(count);
    refusals.set(id, { count, retryAt });
    if (isAccessProblem(error)) return retryAt;
    // Most often the call has been closed, or the session has.
    await reader.catchUp();
    if (count >= REFUSALS && (await update(id, (record) => giveUp(record, error)))) refusals.delete(id);
    return retryAt;
  }

  function next(record: CallRecord, snapshot: Snapshot): DecisionStep | undefined {
    const step = nextForDecision(snapshot, record, reader.ready ? state : undefined, owner.sharedNow());
    const change = step?.do === "send" && overruling(record, snapshot);
    return change ? { do: "change", change } : step;
  }

  async function deliver(id: string): Promise<number | undefined> {
    const record = cache.snapshot.calls.get(id);
    const step = record && next(record, cache.snapshot);
    if (!step) return undefined;
    if (step.do === "change") {
      await update(id, (now, snapshot) => (next(now, snapshot)?.do === "change" ? step.change : undefined));
      return undefined;
    }
    const retryAt = refusals.get(id)?.retryAt ?? 0;
    if (owner.sharedNow() < retryAt) return retryAt;

    const attempt = await sender.send(id, step.event, {
      attemptAt: step.attemptAt,
      record: (at) => recordAttempt(id, step.event, at),
    });
    if (attempt.kind === "later") return attempt.atMs;
    if (attempt.kind === "refused")
      return isSpendLimit(attempt.error) ? atSpendLimit(record, attempt.error) : refused(id, attempt.error);
    await update(id, (now) => ({ calls: [asSent(now)] }));
    return undefined;
  }

  return async () => {
    const times: (number | undefined)[] = [];
    for (const id of cache.snapshot.calls.keys()) times.push(await deliver(id));
    return earliest(times);
  };
}
