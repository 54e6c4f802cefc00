import type { Redis } from "ioredis";
import { z } from "zod";
import { type CallRecord, callSchema } from "../run/calls/call.js";
import { type AuditEntry, applyChange, type Change, inOrder, type Snapshot } from "../run/change.js";
import { commandSchema } from "../run/inbox.js";
import { type Run, runSchema } from "../run/run.js";
import { reservationOf } from "../run/spending/reservation.js";
import { changesUsage } from "../run/spending/usage.js";
import type { SharedClock } from "../run/time.js";
import { MAIN } from "../session/state.js";
import { APPLY_WRITES, encodeWrites } from "./audit/append.js";
import { auditWrites, resolveInput, settlingWrites } from "./audit/inputs.js";
import { type Commit, type CommitResult, createCommit, type Guards, type Write } from "./commit.js";
import { type Database, databaseOn } from "./database.js";
import { key, RECORD_FIELD } from "./keys.js";
import { parseFields, parseRecord, UnreadableRunError } from "./parse.js";
import { defineScript } from "./script.js";
import { usageWrites } from "./usage.js";
import { waitingWrites } from "./waiting.js";
import { changeWrites, index, pointerWrites } from "./writes.js";

/** A call record's id is its step, a dash and its call's id. */
const READ = `
local calls = {}
local fields = redis.call("HGETALL", KEYS[3])
for i = 1, #fields, 2 do
  local call = string.match(fields[i], "^%a+%-(.*)$") or ""
  calls[#calls + 1] = { fields[i + 1], redis.call("HGET", KEYS[4], call) }
end
return {
  redis.call("HGET", KEYS[1], "revision"), redis.call("HGET", KEYS[1], "${RECORD_FIELD}"),
  redis.call("HVALS", KEYS[2]), calls
}`;

/** Read in the order in which a record moves, so that none is missed. */
const SETTLED_PARTS = ["settled", "sealed-calls"] as const;

export interface RunStore {
  db: Database;
  commit: Commit;
  sharedNow: SharedClock;
  /** Throws `UnreadableRunError` if one of its records does not parse. */
  read(runId: string): Promise<Snapshot | undefined>;
  /** Those of these runs that have not expired, and can be read. */
  readAll(runIds: string[], onUnreadable?: (error: UnreadableRunError) => void): Promise<Snapshot[]>;
  /** Applies a change that was worked out from `before`. */
  write(before: Snapshot, change: Change, guards: Guards): Promise<CommitResult>;
  /** A call record, whether or not it is settled. */
  record(snapshot: Snapshot, id: string): Promise<CallRecord | undefined>;
  settled(runId: string): Promise<Map<string, CallRecord>>;
  /** Undefined once it has been erased, or has expired with its audit entries. */
  input(runId: string, callId: string): Promise<unknown>;
  /** The session of a run whose record may not parse. */
  salvageSession(runId: string): Promise<string | undefined>;
  auditWrites(subject: Partial<Run>, entries: AuditEntry[]): Promise<Write[]>;
  /** For what changes no run, and so has no write to be recorded with. */
  audit(subject: Partial<Run>, entry: AuditEntry): Promise<void>;
}

/** What `write` takes as the state before a run's first change. */
export function unborn(run: Run): Snapshot {
  return { revision: 0, run, inbox: [], calls: new Map() };
}

/** A retention that a reload can change is given as a function. */
export function createRunStore(
  redis: Redis,
  retention: number | (() => number),
  sharedNow: SharedClock = Date.now,
  onWritten?: (before: Snapshot, change: Change, after: Snapshot) => void,
): RunStore {
  const retentionMs = typeof retention === "number" ? () => retention : retention;
  const commit = createCommit(redis);
  const readScript = defineScript<[string | null, string | null, string[], [string, string | null][]]>(
    redis,
    "switchboardRead",
    READ,
  );

  const appendScript = defineScript(redis, "switchboardAudit", `${APPLY_WRITES} applyWrites(1)`);

  async function inputOf(runId: string, held: string | null): Promise<unknown> {
    const json = await resolveInput(redis, runId, held);
    return json ? parseRecord(z.unknown(), json, runId, "inputs") : undefined;
  }

  async function withInput(record: CallRecord, held: string | null, runId: string): Promise<CallRecord> {
    const input = await inputOf(runId, held);
    return input === undefined ? record : { ...record, input };
  }

  const store: RunStore = {
    db: databaseOn(redis),
    commit,
    sharedNow,

    auditWrites: (subject, entries) => auditWrites(redis, subject, entries),
    readAll: (ids, onUnreadable) => readEach(store.read, ids, onUnreadable),

    async read(id) {
      const keys = [key.run(id, "run"), key.run(id, "inbox"), key.run(id, "calls"), key.run(id, "inputs")];
      const [revision, record, inbox, calls] = await readScript(keys, []);
      if (!record) return undefined;
      const records = await Promise.all(
        calls.map(async ([json, input]) => withInput(parseRecord(callSchema, json, id, "calls"), input, id)),
      );
      records.sort((a, b) => a.openedAt - b.openedAt);
      return {
        revision: Number(revision),
        run: parseRecord(runSchema, record, id, "record"),
        inbox: inOrder(inbox.map((json) => parseRecord(commandSchema, json, id, "inbox"))),
        calls: new Map(records.map((each) => [each.id, each])),
      };
    },

    async write(before, change, guards) {
      const { revision } = before;
      const after = applyChange(before, change);
      const { run } = after;
      const isNew = revision === 0;
      const lookedUp = await Promise.all([
        isNew || changesUsage(before, after) ? usageWrites(redis, after, sharedNow(), retentionMs()) : [],
        auditWrites(redis, run, change.audit ?? [], change.inputs),
        settlingWrites(redis, after, change),
      ]);
      const writes = [
        ...changeWrites(isNew ? undefined : before.run, run, change, sharedNow()),
        ...waitingWrites(isNew ? undefined : before.run, run, sharedNow()),
        ...lookedUp.flat(),
        ...(isNew && run.startedIn ? pointerWrites(run.id, run.channel, run.startedIn, MAIN) : []),
        ...(guards.wakes ? index(key.unwoken, `${run.id}:${revision}`, sharedNow()) : []),
      ];
      const reservation = reservationOf(run) ?? (reservationOf(before.run) && null);
      const result = await commit(run.id, { ...guards, revision, claim: change.claim }, writes, reservation);
      if (result === "done") onWritten?.(before, change, after);
      return result;
    },

    async record({ run, calls }, id) {
      if (calls.has(id)) return calls.get(id);
      const found = await Promise.all(SETTLED_PARTS.map((part) => redis.hget(key.run(run.id, part), id)));
      const json = found.findLast(Boolean);
      if (!json) return undefined;
      const record = parseRecord(callSchema, json, run.id, "settled");
      return withInput(record, await redis.hget(key.run(run.id, "inputs"), record.call), run.id);
    },

    async settled(id) {
      const parts = await Promise.all(SETTLED_PARTS.map((part) => redis.hgetall(key.run(id, part))));
      return parseFields(callSchema, Object.assign({}, ...parts), id, "settled");
    },

    input: async (id, call) => inputOf(id, await redis.hget(key.run(id, "inputs"), call)),

    async salvageSession(id) {
      return /"session":"([\w-]+)"/.exec((await redis.hget(key.run(id, "run"), RECORD_FIELD)) ?? "")?.[1];
    },

    async audit(subject, entry) {
      await appendScript([], encodeWrites(await auditWrites(redis, subject, [entry])));
    },
  };
  return store;
}

export async function readEach(
  read: RunStore["read"],
  ids: string[],
  onUnreadable?: (error: UnreadableRunError) => void,
): Promise<Snapshot[]> {
  const skip = (error: unknown): undefined => {
    if (!(error instanceof UnreadableRunError)) throw error;
    onUnreadable?.(error);
  };
  return (await Promise.all(ids.map((id) => read(id).catch(skip)))).filter((snapshot) => !!snapshot);
}
