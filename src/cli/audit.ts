import { pipeline } from "node:stream/promises";
import { type Command, InvalidArgumentError } from "commander";
import { stringify } from "csv-stringify";
import ms, { type StringValue } from "ms";
import { withServices } from "../app/services.js";
import { loadSettings } from "../config/settings.js";
import { AUDIT_COLUMNS, type AuditRow, readAudit } from "../store/audit.js";

interface AuditOptions {
  csv?: boolean;
  since?: number;
  until?: number;
  user?: string;
  channel?: string;
  run?: string;
}

export function parseTime(text: string): number {
  const isDate = /^\d{4}-\d\d-\d\d/.test(text);
  const hasZone = !/\d:\d\d/.test(text) || /(Z|[+-]\d\d:?\d\d)$/i.test(text);
  const at = isDate
    ? Date.parse(hasZone ? text : `${text}Z`)
    : /^\d.*[a-z]$/i.test(text)
      ? Date.now() - ms(text as StringValue)
      : NaN;
  if (Number.isNaN(at))
    throw new InvalidArgumentError(
      "Give a time such as 2026-03-01 or 2026-03-01T09:30 (UTC), or an age such as 24h or 7d.",
    );
  return Math.max(0, Math.round(at));
}

function matches(row: AuditRow, { user, channel, run }: AuditOptions): boolean {
  return (
    (!user || row.who === user) &&
    (!channel || row.channel === channel) &&
    (!run || row.run === run || row.session === run)
  );
}

export function registerAudit(program: Command): void {
  program
    .command("audit")
    .description("print the audit log as JSON Lines, oldest first")
    .option("--csv", "print CSV instead")
    .option("--since <time>", "from this time (UTC), or this long ago", parseTime)
    .option("--until <time>", "up to this time", parseTime)
    .option("--user <id>", "only what this person did")
    .option("--channel <id>", "only runs in this channel")
    .option("--run <id>", "only this run, by its id or its session's")
    .action(async (options: AuditOptions) => {
      const settings = loadSettings({ cwd: process.cwd(), env: process.env, needs: [] });
      await withServices(settings, async ({ store }) => {
        // Redis drops old entries only when a new one is added.
        const fromMs = Math.max(options.since ?? 0, Date.now() - settings.config.audit_retention_ms);
        async function* rows(): AsyncGenerator<AuditRow | string> {
          for await (const row of readAudit(store.redis, fromMs, options.until)) {
            if (matches(row, options)) yield options.csv ? row : `${JSON.stringify(row)}\n`;
          }
        }
        const csv = stringify({ header: true, columns: [...AUDIT_COLUMNS], escape_formulas: true });
        await (options.csv ? pipeline(rows, csv, process.stdout) : pipeline(rows, process.stdout)).catch(
          (error) => {
            if (error.code !== "EPIPE") throw error;
          },
        );
      });
    });
}
