import { dirname, resolve } from "node:path";
import { type Command, Option } from "commander";
import { connectionOf, createAgentsClient } from "../agents/client.js";
import { FEATURES } from "../app/all-features.js";
import { withServices } from "../app/services.js";
import { canReachAgents } from "../config/env.js";
import { readText } from "../config/files.js";
import {
  configFile,
  loadSettings,
  type Need,
  parseConfig,
  readVariables,
  type Settings,
  SettingsError,
} from "../config/settings.js";
import type { Checks } from "../features/feature.js";
import { malformedRules } from "../policy/idle-rules.js";
import { type Finding, fail, findingText, ok, warn } from "../support/findings.js";
import { withHttp } from "../support/http.js";
import { plural } from "../view/words.js";
import { checkAccess } from "./doctor/access.js";
import { checkAgentFiles } from "./doctor/agent-files.js";
import { checkAgents } from "./doctor/agents.js";
import { settingsInForce } from "./doctor/in-force.js";
import { checkRedis } from "./doctor/redis.js";
import { checkRules, offlineHeadcount } from "./doctor/rules.js";
import { checkSlack } from "./doctor/slack.js";
import { doctorLive, type LiveFlags } from "./live/command.js";

export interface DoctorOptions {
  cwd: string;
  env: Record<string, string | undefined>;
  configOnly?: boolean;
  print(line: string): void;
}

type Flags = LiveFlags & { configOnly?: boolean; live?: boolean };

const FEATURE_CHECKS = FEATURES.flatMap(({ checks }) => checks ?? []);

type Report = (title: string, findings: Finding[]) => void;

export function registerDoctor(program: Command): void {
  program
    .command("doctor")
    .description("check the config, Slack, the agents and Redis, and say how to mend what is wrong")
    .option("--config-only", "use no network, and print the settings in force")
    .addOption(
      new Option("--live", "test what Switchboard assumes of both services, for a dollar or so").conflicts(
        "configOnly",
      ),
    )
    .option("--channel <id>", "with --live: where to post its test messages")
    .option("--yes", "with --live: go ahead without asking")
    .action(async ({ configOnly, live, ...options }: Flags) => {
      if (!live && Object.keys(options).length > 0) program.error("--channel and --yes go with --live.");
      process.exitCode = live
        ? await doctorLive(options)
        : await doctor({ cwd: process.cwd(), env: process.env, configOnly, print: console.log });
    });
}

/** Returns the exit code: 1 if anything failed. A warning alone does not fail. */
export async function doctor({ cwd, env, configOnly, print }: DoctorOptions): Promise<number> {
  const all: Finding[] = [];
  const report: Report = (title, findings) => {
    all.push(...findings);
    if (findings.length > 0) print([title, ...findings.map(findingText), ""].join("\n"));
  };

  // Asking for less each time lets the other checks go on with what is there.
  const ladder: Need[][] = [["slack", "anthropic", "agents"], ["agents"], []];
  const loads = ladder
    .slice(configOnly ? 1 : 0)
    .map((needs) => attempt(() => loadSettings({ cwd, env, needs })));
  const settings = loads.find((load): load is Settings => !(load instanceof SettingsError));
  report("Settings", loads[0] instanceof SettingsError ? failures(loads[0]) : [ok("every setting is valid")]);

  const files = attempt(() => agentFiles(cwd, env));
  report("Agent files", files instanceof SettingsError ? failures(files) : files);

  const malformed = settings ? malformedRules(settings.config) : [];
  report(
    "Tool names",
    malformed.map(({ problem, fix }) => fail(problem, fix)),
  );

  if (settings) for (const checks of FEATURE_CHECKS) report(checks.title, checks.settings?.(settings) ?? []);

  report("Access", settings ? checkAccess(settings) : []);

  if (settings && configOnly) {
    report("Rules", await checkRules(settings.config, offlineHeadcount));
    print(`Settings in force\n${settingsInForce(settings).replace(/^/gm, "  ")}\n`);
  } else if (settings) {
    await withHttp(settings.env, (fetch) => checkServices(settings, fetch, report));
  }

  const count = (level: Finding["level"]): number => all.filter((finding) => finding.level === level).length;
  const [failed, warned] = [count("fail"), count("warn")];
  print(failed + warned === 0 ? "All is well." : `${failed} failed, ${plural(warned, "warning")}.`);
  return failed > 0 ? 1 : 0;
}

async function checkServices(
  settings: Settings,
  fetch: typeof globalThis.fetch,
  report: Report,
): Promise<void> {
  const { env, config } = settings;
  async function reportFeatures(check: (checks: Checks) => Promise<Finding[]> | undefined): Promise<void> {
    for (const checks of FEATURE_CHECKS) report(checks.title, (await check(checks)) ?? []);
  }

  const {
    findings = [],
    probe,
    headcount = offlineHeadcount,
  } = env.slackBotToken ? await checkSlack(settings, fetch) : {};
  report("Slack", findings);
  if (probe) await reportFeatures((checks) => checks.slack?.(settings, probe));
  if (canReachAgents(env)) {
    // Only reads follow, so retrying is safe.
    const client = createAgentsClient({ ...connectionOf(env), fetch }).withOptions({ maxRetries: 2 });
    report("Managed Agents", await checkAgents(client, config));
    await reportFeatures((checks) => checks.api?.(settings, client));
  }
  const redis = await checkRedis(settings);
  report("Redis", redis);
  if (probe && redis.every(({ level }) => level !== "fail"))
    await reportFeatures((checks) =>
      checks
        .stored?.(settings, (use) => withServices(settings, use))
        .catch((error: Error) => [warn(`These could not be checked: ${error.message}`)]),
    );
  report("Rules", await checkRules(config, headcount));
}

/** These are checked even when the config is wrong, as it is until `ant apply` has run. */
function agentFiles(cwd: string, env: DoctorOptions["env"]): Finding[] {
  const path = resolve(cwd, configFile(readVariables({ cwd, env })));
  const written = attempt(() => parseConfig(readText(path) ?? ""));
  return checkAgentFiles(dirname(path), written instanceof SettingsError ? {} : written.agents);
}

function attempt<Value>(read: () => Value): Value | SettingsError {
  try {
    return read();
  } catch (error) {
    if (error instanceof SettingsError) return error;
    throw error;
  }
}

function failures({ problems }: SettingsError): Finding[] {
  return problems.map((problem) => fail(problem));
}
