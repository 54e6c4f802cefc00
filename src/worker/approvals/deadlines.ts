import type { Config } from "../../config/schema.js";
import { channelPolicy } from "../../policy/channel.js";
import { peopleIn, stillNeeded, termsOf } from "../../policy/terms.js";
import { awaitsPerson, type CallRecord } from "../../run/calls/call.js";
import { type NoteCommand, note } from "../../run/inbox.js";
import { escalationNote, type Overdue, reminderNote } from "../../view/notes.js";
import { forwardedKey } from "../../view/requests/forwarded.js";
import type { Loop, Owner, Pass } from "../runtime/context.js";
import { earliest } from "../runtime/loops.js";
import type { SessionReader } from "../session/reader.js";
import { audienceFor, usersIn } from "./audience.js";
import { BURST_MS } from "./calls.js";
import { shownAt } from "./shown.js";

/** When an open call next needs looking at: for a reminder, an escalation or its expiry. */
export function nextDeadline(config: Config, owner: Owner): number | undefined {
  const { run, calls } = owner.cache.snapshot;
  const policy = channelPolicy(config, run);
  return earliest(
    [...calls.values()]
      .filter(awaitsPerson)
      .flatMap((record) =>
        [
          record.reminded ? Infinity : policy.remind_after_ms,
          record.escalated ? Infinity : (policy.escalate_after_ms ?? Infinity),
          policy.expire_after_ms ?? Infinity,
        ].map((afterMs) => shownAt(owner, record) + afterMs),
      ),
  );
}

/** Reminds and escalates. Each is stored in the same step as its flag, so it happens once across restarts. */
export function deadlinesLoop(owner: Owner, reader: SessionReader): Loop {
  const { cache, reconciler } = owner;

  /** The calls whose time has come, and the rest of their burst. */
  function due(flag: "reminded" | "escalated", afterMs = Infinity): Overdue | undefined {
    const waiting = [...cache.snapshot.calls.values()].filter(
      (record) => awaitsPerson(record) && !record[flag],
    );
    const shownBy = (leewayMs: number): CallRecord[] =>
      waiting.filter((record) => shownAt(owner, record) + afterMs <= owner.sharedNow() + leewayMs);
    const [first, ...rest] = shownBy(0).length > 0 ? shownBy(Math.min(BURST_MS, afterMs / 4)) : [];
    return first && [first, ...rest];
  }

  async function fire(
    flag: "reminded" | "escalated",
    records: CallRecord[],
    notes: NoteCommand[],
  ): Promise<void> {
    await cache.change(({ calls }) => {
      const still = records.flatMap(({ id }) => calls.get(id) ?? []).filter(awaitsPerson);
      return still.length > 0
        ? { calls: still.map((record) => ({ ...record, [flag]: true })), put: notes }
        : undefined;
    });
  }

  async function remind(pass: Pass, records: Overdue): Promise<void> {
    const { run } = cache.snapshot;
    const first = records[0];
    const audience = new Set((await Promise.all(records.map((record) => audienceFor(pass, record)))).flat());
    const card = reconciler.locate(first.id);
    const text = reminderNote(run, records, owner.sharedNow(), [...audience], card);
    const byDm = [...new Set(records.flatMap(({ forwardedTo = [] }) => forwardedTo))].flatMap((to) => {
      const [own, ...more] = records.filter(
        ({ forwardedTo, votes }) => forwardedTo?.includes(to) && !votes.some(({ user }) => user === to),
      );
      if (!own) return [];
      const words = reminderNote(
        run,
        [own, ...more],
        owner.sharedNow(),
        [to],
        reconciler.locate(forwardedKey(own, to)),
      );
      return note(`remind:${own.id}:${to}`, words, { to, urgent: true });
    });
    await fire("reminded", records, [note(`remind:${first.id}`, text, { urgent: true }), ...byDm]);
  }

  async function escalate(config: Config, records: Overdue, to: string[]): Promise<void> {
    const { run } = cache.snapshot;
    const missing = records.flatMap((record) =>
      stillNeeded(termsOf(config, run, { ...record, escalated: true }), record.votes, run),
    );
    const text = escalationNote(run, records, owner.sharedNow(), peopleIn({ quorums: missing }));
    const users = await usersIn(owner, to);
    await fire(
      "escalated",
      records,
      users.map((user) => note(`escalate:${records[0].id}:${user}`, text, { to: user, urgent: true })),
    );
  }

  return async (pass) => {
    const { config } = pass;
    // Before the replay, a call that looks open may have been settled elsewhere.
    if (!reader.ready || cache.snapshot.calls.size === 0) return undefined;
    const policy = channelPolicy(config, cache.snapshot.run);
    const reminders = due("reminded", policy.remind_after_ms);
    if (reminders) await remind(pass, reminders);
    const escalations = due("escalated", policy.escalate_after_ms);
    if (escalations) await escalate(config, escalations, policy.escalate_to);
    return nextDeadline(config, owner);
  };
}
