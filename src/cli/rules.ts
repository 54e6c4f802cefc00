import type { Command } from "commander";
import { withRedis } from "../app/with-redis.js";
import { loadSettings, type Settings } from "../config/settings.js";
import type { Place } from "../policy/channel.js";
import { type AuditRow, readAudit } from "../store/audit.js";
import { unmigratedStore } from "../store/migration/unmigrated-store.js";
import { createRunStore } from "../store/runs.js";
import { parseTime } from "../support/time-option.js";
import { type CheckOptions, check } from "./rules/check.js";
import { replay, settlesCall } from "./rules/replay.js";

const DEFAULT_SINCE = "30d";
const PROGRESS_ROWS = 20_000;

function settingsHere(): Settings {
  return loadSettings({ cwd: process.cwd(), env: process.env, needs: [] });
}

/** It goes to standard error, so that the result can be piped. */
function showProgress(count: number, { at }: AuditRow): void {
  if (count % PROGRESS_ROWS === 0)
    console.error(`${count.toLocaleString("en")} decisions read, up to ${at?.slice(0, 10)}…`);
}

function replaySince(sinceMs: number): Promise<void> {
  const { config, env } = settingsHere();
  return withRedis(env, async (redis, isMigrated) => {
    const current = createRunStore(redis, Infinity);
    const store = isMigrated ? current : unmigratedStore(redis, current);
    const placeOfRun = async (id: string): Promise<Place | undefined> => (await store.readAll([id]))[0]?.run;
    // Workers trim the log only once a day.
    const fromMs = Math.max(sinceMs, Date.now() - config.audit_retention_ms);
    const rows = readAudit(redis, fromMs, undefined, settlesCall);
    console.log((await replay(config, rows, placeOfRun, showProgress)).join("\n"));
  });
}

export function registerRules(program: Command): void {
  const rules = program.command("rules").description("try the config's rules, without running anything");
  rules
    .command("check")
    .description("print the ruling on one call, with the rule behind each part")
    .argument("<tool>", "the tool's name")
    .argument("[input]", "its input as a JSON object; for bash, also the script itself", "{}")
    .option("--agent <name>", "the agent in the config (default: the channel's)")
    .option("--channel <id>", "the channel, or a name pattern (default: one that the config does not list)")
    .option("--server <name>", "the MCP server that has the tool")
    .option("--caller <name>", "the calling agent, as its cards name it (default: as --agent)")
    .action((tool: string, input: string, options: CheckOptions) => {
      console.log(check(settingsHere().config, tool, input, options).join("\n"));
    });
  rules
    .command("replay")
    .description("rule on the audited calls again, and list what this config would change")
    .option("--since <time>", `from this time (UTC), or this long ago (default: ${DEFAULT_SINCE})`, parseTime)
    .action(({ since = parseTime(DEFAULT_SINCE) }: { since?: number }) => replaySince(since));
}
