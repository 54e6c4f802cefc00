import { pipeline } from "node:stream/promises";
import { type Command, InvalidArgumentError, Option } from "commander";
import type { Services } from "../../operations/services.js";
import { PRIORITY } from "../../run/delivery.js";
import { dayOf } from "../../run/spending/spending.js";
import type { UsageEntry } from "../../run/spending/usage.js";
import { within } from "../../support/async.js";
import { OperatorError } from "../../support/errors.js";
import { parseTime } from "../../support/time-option.js";
import type { WithServices } from "../feature.js";
import { asCsv, asJson, asTable } from "./formats.js";
import { DIMENSIONS, type Dimension, groupUsage, namesIn, totalUsage } from "./model.js";
import { usageStore } from "./store.js";

const LOOKUP_MS = 1_500;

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

export async function usageReport(services: Services, options: UsageOptions): Promise<string> {
  const { since, until, by } = options;
  if (since !== undefined && until !== undefined && dayOf(since) >= dayOf(until))
    throw new OperatorError(
      "bad_arguments",
      "--since must be before --until, which is the first day to leave out.",
    );

  const entries = await usageStore(services).readUsage(since, until);
  const names = namesIn(entries);
  if (by.includes("channel")) await addChannelNames(services, entries, names);
  const format = options.csv ? asCsv : options.json ? asJson : asTable;
  return format({ by, groups: groupUsage(entries, by), total: totalUsage(entries), names });
}

/** For channels whose entries have no name. The lookups yield to those of a running server, and may go unanswered. */
async function addChannelNames(
  { env, slack }: Services,
  entries: UsageEntry[],
  names: Map<string, string>,
): Promise<void> {
  if (!env.slackBotToken) return;
  const how = { priority: PRIORITY.progress, signal: AbortSignal.timeout(LOOKUP_MS), once: true };
  const channels = new Set(entries.map(({ channel }) => channel));
  const unnamed = [...channels].filter((id) => !names.has(id) && !id.startsWith("D"));
  const lookups = unnamed.map(async (channel) => {
    const lookup = slack.call("conversations.info", (web) => web.conversations.info({ channel }), how);
    const name = (await within(LOOKUP_MS, lookup)).channel?.name;
    if (name) names.set(channel, name);
  });
  await Promise.allSettled(lookups);
}

export function registerUsage(program: Command, withServices: WithServices): void {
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
      const report = await withServices([], (services) => usageReport(services, options));
      await pipeline([report], process.stdout).catch((error) => {
        if (error.code !== "EPIPE") throw error;
      });
    });
}
