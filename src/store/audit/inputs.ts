/**
 * Where a call's input is. Its run holds it while it is being decided. Once the call is settled, the audit's
 * compressed copy is the only one, and the run holds its hash.
 */
import { gunzipSync } from "node:zlib";
import type { Redis } from "ioredis";
import { sha256 } from "../../run/audit/chain.js";
import { rowOf, type Subject } from "../../run/audit/row.js";
import { isSettled } from "../../run/calls/call.js";
import type { AuditEntry, Change, Snapshot } from "../../run/change.js";
import { key } from "../keys.js";
import type { Write } from "../script.js";
import { appendWrite } from "./append.js";

/** No JSON begins so. */
const HASH_MARK = "sha256:";

/** Undefined if it has been erased or has expired, and null if what is stored is damaged. */
export async function readText(redis: Redis, name: string): Promise<string | null | undefined> {
  const gzip = await redis.hgetBuffer(name, "gzip");
  return gzip ? (gunzip(gzip)?.toString() ?? null) : undefined;
}

const READ_TEXTS = `
local texts = {}
for index, name in ipairs(KEYS) do texts[index] = redis.call("HGET", name, "gzip") end
return texts`;

/** Those that can be read, by name. For short texts, a command and a zlib stream each would be most of the work. */
export async function readTexts(redis: Redis, names: string[]): Promise<Map<string, string | undefined>> {
  const replies = (await redis.callBuffer("EVAL", READ_TEXTS, names.length, ...names)) as (Buffer | null)[];
  const texts = gunzipAll(replies.filter((gzip) => gzip !== null));
  return new Map(names.filter((_, index) => replies[index]).map((name, index) => [name, texts[index]]));
}

/** Joined gzip files are one file, and each ends with the length of its text. */
function gunzipAll(gzips: Buffer[]): (string | undefined)[] {
  const whole = gunzip(Buffer.concat(gzips));
  let end = 0;
  const texts = gzips.map((gzip) => {
    const start = end;
    end += gzip.length < 4 ? NaN : gzip.readUInt32LE(gzip.length - 4);
    return whole?.toString("utf8", start, end);
  });
  // One that is damaged must not hide the rest.
  return end === whole?.length ? texts : gzips.map((gzip) => gunzip(gzip)?.toString());
}

function gunzip(gzip: Buffer): Buffer | undefined {
  try {
    return gunzipSync(gzip);
  } catch {
    return undefined;
  }
}

/** The input's JSON, given what the run holds for it. */
export async function resolveInput(redis: Redis, runId: string, held: string | null): Promise<string | null> {
  if (!held?.startsWith(HASH_MARK)) return held;
  return (await readText(redis, key.auditText(runId, held.slice(HASH_MARK.length)))) ?? null;
}

async function heldFor(redis: Redis, runId: string, call: string, inputs: Change["inputs"]): Promise<string> {
  return JSON.stringify(inputs?.[call]) ?? (await redis.hget(key.run(runId, "inputs"), call)) ?? "";
}

/** `inputs` are those that the same change stores. */
export function auditWrites(
  redis: Redis,
  subject: Subject,
  entries: AuditEntry[],
  inputs?: Change["inputs"],
): Promise<Write[]> {
  const sent = new Set<string>();

  async function writeOf(entry: AuditEntry): Promise<Write> {
    const { record } = entry;
    const row = rowOf(subject, entry);
    const text = record ? await heldFor(redis, subject.id ?? "", record.call, inputs) : entry.text;
    if (!text) return appendWrite(row);
    if (record && text.startsWith(HASH_MARK))
      return appendWrite({ ...row, input_sha256: text.slice(HASH_MARK.length) });
    const hash = sha256(text);
    const isSent = sent.has(hash);
    sent.add(hash);
    return appendWrite({ ...row, input_sha256: hash }, isSent ? undefined : text);
  }

  return Promise.all(entries.map(writeOf));
}

/** Drops the run's own copy of each input that the change has finished with, if the audit has it. */
export async function settlingWrites(
  redis: Redis,
  { run, calls }: Snapshot,
  change: Change,
): Promise<Write[]> {
  const needed = new Set([...calls.values()].map(({ call }) => call));
  const finished = (change.calls ?? []).filter((record) => isSettled(record) && !needed.has(record.call));
  const writes = finished.map(async ({ call }): Promise<Write[]> => {
    const hash = sha256(await heldFor(redis, run.id, call, change.inputs));
    const isAudited = await redis.exists(key.auditText(run.id, hash));
    return isAudited ? [["HSET", key.run(run.id, "inputs"), call, HASH_MARK + hash]] : [];
  });
  return (await Promise.all(writes)).flat();
}
