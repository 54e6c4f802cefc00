import { pipeline } from "node:stream/promises";
import { type Command, InvalidArgumentError, Option } from "commander";
import { stringify } from "csv-stringify";
import { withRedis } from "../app/with-redis.js";
import { type Head, parseHead } from "../run/audit/chain.js";
import { AUDIT_COLUMNS, type AuditRow } from "../run/audit/row.js";
import { isWhole } from "../run/audit/verify.js";
import { verifyAudit } from "../store/audit/verify.js";
import { feedAudit, readAudit } from "../store/audit.js";
import { notMigrated } from "../store/migration/unmigrated-store.js";
import { parseTime } from "../support/time-option.js";
import { verdictLines } from "./audit/verdict.js";
import { settingsDespiteConfig } from "./settings.js";
import { untilSignalled } from "./terminal.js";

interface AuditOptions {
  csv?: boolean;
  since?: number;
  until?: number;
  user?: string;
  channel?: string;
  run?: string;
  after?: number | Head;
  follow?: boolean;
}

function matches(row: AuditRow, { user, channel, run }: AuditOptions): boolean {
  return (
    (!user || row.who === user) &&
    (!channel || row.channel === channel) &&
    (!run || row.run === run || row.session === run)
  );
}

function headOption(text: string): Head {
  const head = parseHead(text.trim());
  if (head) return head;
  throw new InvalidArgumentError("A head is a time, a dash, an entry's number, a colon and 40 hex digits.");
}

function afterOption(text: string): number | Head {
  const last = /^\d{1,15}$/.test(text.trim()) ? Number(text) : parseHead(text.trim());
  if (last !== undefined) return last;
  throw new InvalidArgumentError("Give an entry's `seq` or its `head`, or 0 for all.");
}

async function print(rows: AsyncIterable<AuditRow>, asCsv: boolean | undefined): Promise<void> {
  async function* lines(): AsyncGenerator<string> {
    for await (const row of rows) yield `${JSON.stringify(row)}\n`;
  }
  const csv = stringify({ header: true, columns: [...AUDIT_COLUMNS], bom: true, escape_formulas: true });
  await (asCsv ? pipeline(rows, csv, process.stdout) : pipeline(lines, process.stdout)).catch((error) => {
    if (error.code !== "EPIPE") throw error;
  });
}

function list(options: AuditOptions): Promise<void> {
  const { env, config } = settingsDespiteConfig(
    [],
    "Entries older than its audit_retention may be printed too.",
  );
  const { since = 0, until, after, follow, csv } = options;
  // Workers trim the log only once a day.
  const fromMs = Math.max(since, Date.now() - config.audit_retention_ms);
  const isWanted = (row: AuditRow): boolean => matches(row, options);
  return withRedis(env, async (redis, isMigrated) => {
    if (after === undefined && !follow) return print(readAudit(redis, fromMs, until, isWanted), csv);
    if (!isMigrated) throw notMigrated();
    // Ending by ourselves prints no half of a line, and stops a private Redis that the command has started.
    const stop = new AbortController();
    if (follow) void untilSignalled().then(() => stop.abort());
    const following = follow ? stop.signal : undefined;
    return print(feedAudit(redis, { last: after, fromMs, isWanted, following }), csv);
  });
}

function verify({ head = [] }: { head?: Head[] }): Promise<void> {
  return withRedis(settingsDespiteConfig([]).env, async (redis, isMigrated) => {
    if (!isMigrated) throw notMigrated();
    const verdict = await verifyAudit(redis, head);
    console.log(verdictLines(verdict).join("\n"));
    if (!isWhole(verdict)) process.exitCode = 1;
  });
}

export function registerAudit(program: Command): void {
  const audit = program
    .command("audit")
    .description("print the audit log as JSON Lines, oldest first")
    .option("--csv", "print CSV instead")
    .option("--since <time>", "from this time (UTC), or this long ago", parseTime)
    .option("--until <time>", "up to this time", parseTime)
    .option("--user <id>", "only what this person did")
    .option("--channel <id>", "only runs in this channel")
    .option("--run <id>", "only this run, by its id or its session's")
    .addOption(
      new Option("--after <entry>", "only what follows the entry with this seq or head")
        .argParser(afterOption)
        .conflicts(["since", "until"]),
    )
    .addOption(new Option("--follow", "go on printing entries as they are written").conflicts("until"))
    .action(list);
  audit
    .command("verify")
    .description("check that no entry was changed, removed or reordered")
    .option(
      "--head <head>",
      "also check against a head that was kept outside Redis; may be repeated",
      (text: string, earlier: Head[] = []) => [...earlier, headOption(text)],
    )
    .action(verify);
}
