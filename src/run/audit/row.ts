/** What an audit entry says. */
import { z } from "zod";
import type { AuditEntry } from "../change.js";
import { type Run, sessionOf } from "../run.js";
import { type Head, headText, parseHead } from "./chain.js";

export const AUDIT_COLUMNS = [
  "at",
  "action",
  "who",
  "outcome",
  "run",
  "session",
  "channel",
  "agent",
  "caller",
  "call",
  "tool",
  "server",
  "rule",
  "input_sha256",
  "input",
  "seq",
  "head",
] as const;

/** `input`, `seq` and `head` are added as it is read. */
export interface AuditRow extends Partial<Record<Exclude<(typeof AUDIT_COLUMNS)[number], "seq">, string>> {
  seq?: number;
  /** The hash of the text that is kept, where that is not the whole input. */
  kept_sha256?: string;
}

export type Subject = Partial<Pick<Run, "id" | "phase" | "channel" | "agent">>;

// A record schema would copy each row, which doubles the cost of reading the log.
const rowSchema = z.custom<AuditRow>(
  (row) => row?.constructor === Object && Object.values(row).every((cell) => typeof cell === "string"),
);

export function rowOf(subject: Subject, { action, who, outcome, rule, record }: AuditEntry): AuditRow {
  return {
    at: new Date().toISOString(),
    action,
    who,
    outcome,
    run: subject.id,
    session: subject.phase && sessionOf({ phase: subject.phase }),
    channel: subject.channel,
    agent: subject.agent,
    caller: record?.label,
    call: record?.call,
    tool: record?.tool,
    server: record?.server,
    rule,
  };
}

export const UNREADABLE = "unreadable";

/** One damaged entry must not keep the rest from being read. */
export function parseRow(json: string): AuditRow {
  try {
    return rowSchema.parse(JSON.parse(json));
  } catch {
    return { action: UNREADABLE };
  }
}

/** The run, or else the person, whose erasure removes the entry's text. */
export function ownerOf({ run, who = "" }: AuditRow): string {
  return run ?? who;
}

export function textHashOf(row: AuditRow): string | undefined {
  return row.kept_sha256 ?? row.input_sha256;
}

/** It names the last entry that was removed, so that the first one kept can still be checked. */
export function retentionEntry(through: Head, beforeMs: number): AuditEntry {
  const outcome = `removed through ${headText(through)} (before ${new Date(beforeMs).toISOString()})`;
  return { action: "retention", who: "switchboard", outcome };
}

export function removedThrough({ action, outcome = "" }: AuditRow): Head | undefined {
  return action === "retention" ? parseHead(outcome.split(" ")[2] ?? "") : undefined;
}

/** An erasure of a run names the run as its subject. */
export function erasureEntry(user?: string): AuditEntry {
  return { action: "erase", who: "operator", outcome: user ? `texts of ${user}` : "texts" };
}

/** The owner whose texts the entry says were erased. */
export function erasedOwner({ action, outcome = "", run }: AuditRow): string | undefined {
  const [isErasure, user] = (action === "erase" && /^texts(?: of (\S+))?$/.exec(outcome)) || [];
  return isErasure && (user ?? run);
}

/** A time whose writes Redis is known to have lost, or may have, because it restarted while no process watched. */
export interface Gap {
  kind: "loss" | "restart";
  fromMs: number;
  toMs: number;
}

export function gapEntry(kind: Gap["kind"], fromMs: number, toMs: number): AuditEntry {
  const outcome = `${kind}: from ${new Date(fromMs).toISOString()} to ${new Date(toMs).toISOString()}`;
  return { action: "recovery", who: "switchboard", outcome };
}

export function gapIn({ action, outcome = "" }: AuditRow): Gap | undefined {
  const [, kind, from = "", to = ""] = /^(loss|restart): from (\S+) to (\S+)$/.exec(outcome) ?? [];
  if (action !== "recovery" || !kind) return undefined;
  return { kind: kind as Gap["kind"], fromMs: Date.parse(from), toMs: Date.parse(to) };
}
