/** The audit log as people and programs read it. */
import type { Redis } from "ioredis";
import { type Head, headText, type Link } from "../run/audit/chain.js";
import { type AuditRow, parseRow } from "../run/audit/row.js";
import { sleep } from "../support/async.js";
import { OperatorError } from "../support/errors.js";
import { textKeyOf } from "./audit/append.js";
import { readTexts } from "./audit/inputs.js";
import { afterNumber, excluding, firstLink, linkPages, readHead } from "./audit/links.js";
import { defineStore } from "./database.js";
import { unmigratedPages } from "./migration/old-audit.js";
import { FORMAT, readFormat } from "./version.js";

export type { AuditRow };

const FOLLOW_MS = 250;

type Filter = (row: AuditRow) => boolean;

function rowOfLink(link: Link): AuditRow {
  const row = parseRow(link.json);
  return link.hash ? { seq: link.seq, ...row, head: headText(link) } : row;
}

/** A text that has been erased is left out. */
async function withTexts(redis: Redis, rows: AuditRow[]): Promise<AuditRow[]> {
  const names = rows.map((row) => (row.input === undefined ? textKeyOf(row) : undefined));
  const texts = await readTexts(
    redis,
    names.filter((name) => name !== undefined),
  );
  for (const [index, row] of rows.entries()) {
    const input = texts.get(names[index] ?? "");
    if (input) row.input = input;
  }
  return rows;
}

async function* rowPages(redis: Redis, fromMs: number, toMs?: number): AsyncGenerator<AuditRow[]> {
  const pages = (await readFormat(redis)) === FORMAT ? linkPages : unmigratedPages;
  for await (const page of pages(redis, fromMs, toMs)) yield page.map(rowOfLink);
}

/** Oldest first, without their inputs. */
async function* readAuditRows(redis: Redis, fromMs = 0, toMs?: number): AsyncGenerator<AuditRow> {
  for await (const page of rowPages(redis, fromMs, toMs)) yield* page;
}

export async function* readAudit(
  redis: Redis,
  fromMs = 0,
  toMs?: number,
  isWanted: Filter = () => true,
): AsyncGenerator<AuditRow> {
  // `yield*` over an array would make more promises for each row.
  for await (const page of rowPages(redis, fromMs, toMs))
    for (const row of await withTexts(redis, page.filter(isWanted))) yield row;
}

export interface Feed {
  /** The last entry that the reader has. Only a head says which that is once a loss has let numbers be used again. */
  last?: number | Head;
  /** Nothing older is given. */
  fromMs: number;
  isWanted: Filter;
  /** With it, new entries are awaited until it aborts. */
  following?: AbortSignal;
}

/** Each entry once and in order. If one is missing, it throws and says how to go on. */
export async function* feedAudit(redis: Redis, feed: Feed): AsyncGenerator<AuditRow> {
  const { last, fromMs, isWanted, following } = feed;
  let start = last ? await startAfter(redis, last) : fromMs;
  let seq = (typeof last === "object" ? last.seq : last) || Infinity;
  do {
    for await (const page of linkPages(redis, start)) {
      const rows: AuditRow[] = [];
      let gap: OperatorError | undefined;
      for (const link of page) {
        start = excluding(link);
        if (link.atMs < fromMs) continue;
        if (link.seq > seq + 1) gap ??= gapError(seq + 1, link.seq - 1);
        if (!gap) rows.push(rowOfLink(link));
        seq = link.seq;
      }
      yield* await withTexts(redis, rows.filter(isWanted));
      if (gap) throw gap;
    }
    if (following) await sleep(FOLLOW_MS, following).catch(() => {});
  } while (following && !following.aborted);
}

async function startAfter(redis: Redis, last: number | Head): Promise<string> {
  if (typeof last === "object") return excluding(last);
  const head = await readHead(redis);
  if (head && last <= head.seq) return afterNumber(redis, last, head);
  throw new OperatorError(
    "unknown_entry",
    `The audit log has no entry ${last}: it ends at ${head?.seq ?? 0}. If Redis has lost data, give --after the \`head\` of the last entry that you have.`,
  );
}

function gapError(first: number, last: number): OperatorError {
  const which = first === last ? `Entry ${first} is` : `Entries ${first} to ${last} are`;
  return new OperatorError(
    "audit_gap",
    `${which} past the retention, or missing; \`switchboard audit verify\` says if any was removed. \`--after ${last}\` goes on from there.`,
  );
}

export const auditStore = defineStore({
  rows: readAuditRows,
  head: readHead,
  first: firstLink,
});
