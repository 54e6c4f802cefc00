import { pipeline } from "node:stream/promises";
import { type Command, InvalidArgumentError, Option } from "commander";
import { type Wired, withServices } from "../app/services.js";
import { loadSettings } from "../config/settings.js";
import { PRIORITY } from "../run/delivery.js";
import { DIMENSIONS, type Dimension, groupUsage, namesIn, totalUsage } from "../run/usage-report.js";
import { readUsage } from "../store/usage.js";
import { catchUpUsage } from "../store/usage-catch-up.js";
import { within } from "../support/async.js";
import { OperatorError } from "../support/errors.js";
import { parseTime } from "./audit.js";
import { asCsv, asJson, asTable } from "./usage/formats.js";

const NAMES_WAIT_MS = 1_500;

export interface UsageOptions {
  since?: number;
  until?: number;
  by: Dimension[];
  csv?: boolean;
  json?: boolean;
}

export function parseDimensions(text: string): Dimension[] {
  const words = text.toLowerCase().match(/[^\s,]+/g) ?? [""];
  const dimensions = words.map((word) => {
    const dimension = DIMENSIONS.find((each) => each === word);
    if (!dimension)
      throw new InvalidArgumentError(`Choose from ${DIMENSIONS.join(", ")}, with commas between.`);
    return dimension;
  });
  return [...new Set(dimensions)];
}

export async function usageReport(services: Wired, options: UsageOptions): Promise<string> {
  const { since, until, by } = options;
  if (since !== undefined && until !== undefined && since >= until)
    throw new OperatorError(
      "bad_arguments",
      "--since must be before --until, which is the first day to leave out.",
    );

  await catchUpUsage(services.store);
  const entries = await readUsage(services.store.redis, since, until);
  const names = namesIn(entries);
  if (by.includes("channel"))
    await askForNames(services, new Set(entries.map(({ channel }) => channel)), names);
  const format = options.csv ? asCsv : options.json ? asJson : asTable;
  return format({ by, groups: groupUsage(entries, by), total: totalUsage(entries), names });
}

/** The first release did not store a channel's name. Those that Slack does not give in time keep their ids. */
async function askForNames(
  { env, slack }: Wired,
  channels: Set<string>,
  names: Map<string, string>,
): Promise<void> {
  if (!env.slackBotToken) return;
  const how = { priority: PRIORITY.progress, signal: AbortSignal.timeout(NAMES_WAIT_MS), once: true };
  async function ask(channel: string): Promise<void> {
    const reply = await slack.call("conversations.info", (web) => web.conversations.info({ channel }), how);
    if (reply.channel?.name) names.set(channel, reply.channel.name);
  }
  const unnamed = [...channels].filter((id) => !names.has(id) && !id.startsWith("D"));
  await Promise.allSettled(unnamed.map((id) => within(NAMES_WAIT_MS, ask(id))));
}

export function registerUsage(program: Command): void {
  const by = new Option("--by <columns>", `group by any of ${DIMENSIONS.join(",")}`);
  program
    .command("usage")
    .description("print who spent what")
    .option("--since <day>", "from this day (UTC), or this long ago", parseTime)
    .option("--until <day>", "up to this day, which is left out", parseTime)
    .addOption(by.argParser(parseDimensions).default(["channel"], "channel"))
    .option("--csv", "print CSV")
    .addOption(new Option("--json", "print JSON").conflicts("csv"))
    .action(async (options: UsageOptions) => {
      const settings = loadSettings({ cwd: process.cwd(), env: process.env, needs: [] });
      const report = await withServices(settings, (services) => usageReport(services, options));
      await pipeline([report], process.stdout).catch((error) => {
        if (error.code !== "EPIPE") throw error;
      });
    });
}
