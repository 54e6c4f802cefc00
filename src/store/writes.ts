import { awaitsPerson, type CallRecord, isSettled } from "../run/calls/call.js";
import type { Change } from "../run/change.js";
import type { Posted } from "../run/delivery.js";
import { type Run, requireSession } from "../run/run.js";
import type { Sealing } from "../run/sealing.js";
import type { SharedMs } from "../run/time.js";
import { key, POINTER_LIFETIME_MS, RECORD_FIELD, RUN_LIFETIME_MS } from "./keys.js";
import type { Write } from "./script.js";

/** The writes that take a run from `before` to `after`, indexes included. */
export function changeWrites(before: Run | undefined, after: Run, change: Change, now: SharedMs): Write[] {
  const { id } = after;
  const writes: Write[] = [
    ...(change.put ?? []).map((command) => hset(key.run(id, "inbox"), command.id, command)),
    ...(change.done ?? []).map((command): Write => ["HDEL", key.run(id, "inbox"), command]),
    ...Object.entries(change.inputs ?? {}).map(([call, input]) => hset(key.run(id, "inputs"), call, input)),
    ...Object.entries(change.marks ?? {}).map(([name, value]) => hset(key.run(id, "marks"), name, value)),
    ...(change.calls ?? []).flatMap((record) => callWrites(id, record)),
    ...index(key.recent, id, now),
    ...index(key.live, id, now),
    ["INCR", key.changeMark],
    ["PEXPIRE", key.changeMark, RUN_LIFETIME_MS],
  ];
  if (after.adoption) writes.push(["SET", key.session(requireSession(after)), id, "PX", POINTER_LIFETIME_MS]);
  if (!before || Object.keys(change.run ?? {}).length > 0)
    writes.push(hset(key.run(id, "run"), RECORD_FIELD, after));
  if (before?.requester !== after.requester || before?.summary.status !== after.summary.status) {
    if (before?.requester) writes.push(["ZREM", key.ofPerson(before.requester), id]);
    if (after.requester) writes.push(...index(key.ofPerson(after.requester), id, now));
    writes.push(...index(key.ofChannel(after.channel), id, now));
  }
  return writes;
}

export function sealingWrites(runId: string, { calls, marks, unmark }: Sealing): Write[] {
  return [
    ...calls.flatMap((record) => callWrites(runId, record)),
    ...Object.entries(marks).map(([name, value]) => hset(key.run(runId, "marks"), name, value)),
    ...unmark.map((name): Write => ["HDEL", key.run(runId, "marks"), name]),
  ];
}

function callWrites(runId: string, { input: _, ...record }: CallRecord): Write[] {
  const member = `${runId}:${record.id}`;
  const listing: Write[] = awaitsPerson(record)
    ? index(key.waiting, member, record.openedAt)
    : [["ZREM", key.waiting, member]];
  if (!isSettled(record)) return [hset(key.run(runId, "calls"), record.id, record), ...listing];
  const [from, to] = record.isSealed
    ? (["settled", "sealed-calls"] as const)
    : (["calls", "settled"] as const);
  return [["HDEL", key.run(runId, from), record.id], hset(key.run(runId, to), record.id, record), ...listing];
}

/** Makes replies in a Slack thread find their run, and the run find its threads. */
export function pointerWrites(run: string, channel: string, ts: string, thread: string): Write[] {
  return [
    ["SET", key.thread(channel, ts), JSON.stringify({ run, thread }), "PX", POINTER_LIFETIME_MS],
    hset(key.run(run, "threads"), ts, channel),
  ];
}

/** A top-level card is announced while it is being posted, and gets its pointer once Slack has confirmed it. */
export function cardWrites(run: string, { channel, ts, threadTs, thread, attemptAt }: Posted): Write[] {
  if (!thread || threadTs) return [];
  const [posting, member] = [key.posting(channel), `${run}:${thread}`];
  return ts
    ? [...pointerWrites(run, channel, ts, thread), ["ZREM", posting, member]]
    : index(posting, member, attemptAt);
}

export function index(name: string, member: string, at: SharedMs): Write[] {
  return [
    ["ZADD", name, at, member],
    ["ZREMRANGEBYSCORE", name, 0, Date.now() - RUN_LIFETIME_MS],
    ["PEXPIRE", name, RUN_LIFETIME_MS],
  ];
}

export function hset(name: string, field: string, value: unknown): Write {
  return ["HSET", name, field, JSON.stringify(value)];
}
