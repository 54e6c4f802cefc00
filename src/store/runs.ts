import type { Redis } from "ioredis";
import { type AuditEntry, type Change, inOrder, type Snapshot } from "../run/change.js";
import type { CallRecord, Command, Run } from "../run/records.js";
import { MAIN } from "../session/state.js";
import { auditWrites } from "./audit.js";
import { type Commit, createCommit, type Guards, type Verdict, type Write } from "./commit.js";
import { key } from "./keys.js";
import { defineScript } from "./script.js";
import { changeWrites, index, parseFields, pointerWrites } from "./writes.js";

const READ = `
return {
  redis.call("HGET", KEYS[1], "revision"), redis.call("HGET", KEYS[1], "record"),
  redis.call("HVALS", KEYS[2]), redis.call("HVALS", KEYS[3])
}`;

export interface RunStore {
  redis: Redis;
  commit: Commit;
  read(runId: string): Promise<Snapshot | undefined>;
  /** Those of these runs that have not expired. */
  readAll(runIds: string[]): Promise<Snapshot[]>;
  /** Applies a change that was worked out from `before`. With `wakes`, it is noted until its job is queued. */
  write(before: Snapshot, change: Change, options: Guards & { wakes?: boolean }): Promise<Verdict>;
  /** A call record, whether or not it is settled. */
  record(snapshot: Snapshot, id: string): Promise<CallRecord | undefined>;
  settled(runId: string): Promise<Map<string, CallRecord>>;
  input(runId: string, callId: string): Promise<unknown>;
  /** For a refusal, which has no effect to be recorded with. */
  audit(subject: Partial<Run>, entry: AuditEntry): Promise<void>;
}

/** What `write` takes as the state before a run's first change. */
export function unborn(run: Run): Snapshot {
  return { revision: 0, run, inbox: [], calls: new Map() };
}

export function createRunStore(redis: Redis, auditRetentionMs: number): RunStore {
  const commit = createCommit(redis);
  const readScript = defineScript<[string | null, string | null, string[], string[]]>(
    redis,
    "switchboardRead",
    READ,
  );

  async function auditOf(
    run: Partial<Run>,
    entries: AuditEntry[],
    inputs: Change["inputs"] = {},
  ): Promise<Write[]> {
    const writes = entries.map(async (entry) => {
      const call = entry.record?.call;
      const input =
        call && (JSON.stringify(inputs[call]) ?? (await redis.hget(key.run(run.id ?? "", "inputs"), call)));
      return auditWrites(run, entry, auditRetentionMs, input ?? undefined);
    });
    return (await Promise.all(writes)).flat();
  }

  const store: RunStore = {
    redis,
    commit,

    readAll: async (ids) => (await Promise.all(ids.map(store.read))).filter((snapshot) => !!snapshot),

    async read(id) {
      const keys = [key.run(id, "run"), key.run(id, "inbox"), key.run(id, "calls")];
      const [revision, record, inbox, calls] = await readScript(keys, []);
      if (!record) return undefined;
      const records = calls.map((json) => JSON.parse(json) as CallRecord);
      records.sort((a, b) => a.openedAt - b.openedAt);
      return {
        revision: Number(revision),
        run: JSON.parse(record) as Run,
        inbox: inOrder(inbox.map((json) => JSON.parse(json) as Command)),
        calls: new Map(records.map((each) => [each.id, each])),
      };
    },

    async write({ revision, run: before }, change, { wakes, ...guards }) {
      const run = { ...before, ...change.run };
      const isNew = revision === 0;
      return commit(run.id, { ...guards, revision }, [
        ...changeWrites(isNew ? undefined : before, run, change),
        ...(await auditOf(run, change.audit ?? [], change.inputs)),
        ...(isNew && run.startedIn ? pointerWrites(run.id, run.channel, run.startedIn, MAIN) : []),
        ...(wakes ? index(key.unwoken, `${run.id}:${revision}`) : []),
      ]);
    },

    async record({ run, calls }, id) {
      if (calls.has(id)) return calls.get(id);
      const json = await redis.hget(key.run(run.id, "settled"), id);
      return json ? (JSON.parse(json) as CallRecord) : undefined;
    },

    settled: async (id) => parseFields(await redis.hgetall(key.run(id, "settled"))),

    input: async (id, call) => JSON.parse((await redis.hget(key.run(id, "inputs"), call)) ?? "{}"),

    async audit(subject, entry) {
      await redis.multi(asCommands(await auditOf(subject, [entry]))).exec();
    },
  };
  return store;
}

function asCommands(writes: Write[]): unknown[][] {
  return writes.map(([name, ...args]) => [name.toLowerCase(), ...args]);
}
