import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { parse as parseDotenv } from "dotenv";
import { type Env, type Need, parseEnv, type Role, type Variables } from "./env.js";
import { SettingsError } from "./error.js";
import { readText } from "./files.js";
import { lockedWorkspace, readLock } from "./lock.js";
import { parseConfig } from "./parse.js";
import type { Config } from "./schema.js";

export type { Env, Need, Role } from "./env.js";
export { SettingsError } from "./error.js";
export { parseConfig } from "./parse.js";
export type { AgentConfig, Config } from "./schema.js";

const MISNAMED = ["switchboard.yaml", "switchboard.yml.txt"];

export interface Settings {
  env: Env;
  config: Config;
  /** The values of the variables that `secret_env` and `token_env` name. */
  secrets: Record<string, string>;
}

export interface SettingsSource {
  cwd: string;
  env: Record<string, string | undefined>;
  role?: Role;
  /** Default: all three. Without `agents`, paths are not resolved to ids and no secret is looked for. */
  needs?: Need[];
  /** For a command that can do without the config: it is told that the file is unusable, and gets a blank one. */
  onBadConfig?(file: string): void;
}

export function loadSettings(source: SettingsSource): Settings {
  const { cwd, onBadConfig, role = "all", needs = ["slack", "anthropic", "agents"] } = source;
  const variables = readVariables(source);
  const { env, problems } = parseEnv(variables, { cwd, role, needs });
  const runsAgents = needs.includes("agents");
  const loaded = collect(onBadConfig ? [] : problems, () => loadConfig(cwd, variables, runsAgents, problems));
  const config = loaded ?? (onBadConfig && blankConfig());
  if (!env || !config || problems.length > 0) throw new SettingsError(problems);

  const names = Object.values(config.agents).flatMap((agent) => [
    ...Object.values(agent.repositories).map((repository) => repository.token_env),
    ...Object.values(agent.tool_backends).map((backend) => backend.secret_env),
    ...agent.connections.map((connection) => connection.client_secret_env),
  ]);
  names.push(...Object.values(config.api_clients).flatMap((client) => client.token_env));
  const secrets = Object.fromEntries(Object.entries(variables).filter(([name]) => names.includes(name)));
  const path = resolve(cwd, configFile(variables));
  const ids = loaded ? Object.values(loaded.agents).map(({ id }) => id) : possibleAgents(path, variables);
  // A broken lock file has been reported above, if this command cannot do without it.
  env.anthropicWorkspaceId ??= collect([], () => lockedWorkspace(dirname(path), ids));
  if (!loaded) onBadConfig?.(configFile(variables));
  return { env, config, secrets };
}

/** For a command that does not read the config at all. */
export function loadEnv(source: SettingsSource): Env {
  const { env, problems } = parseEnv(readVariables(source), { cwd: source.cwd, role: "all", needs: [] });
  if (!env || problems.length > 0) throw new SettingsError(problems);
  return env;
}

/** The real retention is unknown, and may be longer than the default. */
function blankConfig(): Config {
  return { ...parseConfig(""), audit_retention_ms: Infinity };
}

/** Any word of a file that does not parse may name an agent, which is enough to find its workspace. */
function possibleAgents(path: string, variables: Variables): string[] {
  const text = collect([], () => readText(path));
  return [text, variables.SWITCHBOARD_AGENT_ID].join(" ").match(/[^\s"',{}]+/g) ?? [];
}

/** The environment laid over `.env`. A blank value is unset, as in a template that is half filled in. */
export function readVariables({ cwd, env }: SettingsSource): Variables {
  // Node's own `util.parseEnv` loses the variable after an indented comment (20) or after "NAME= " (24).
  const saved = parseDotenv(readText(join(cwd, ".env")) ?? "");
  const entries = [...Object.entries(saved), ...Object.entries(env)];
  return Object.fromEntries(
    entries.flatMap(([name, value]) => (value?.trim() ? [[name, value.trim()]] : [])),
  );
}

export function configFile(variables: Variables): string {
  return variables.SWITCHBOARD_CONFIG ?? "switchboard.yml";
}

function loadConfig(cwd: string, variables: Variables, runsAgents: boolean, problems: string[]): Config {
  const file = configFile(variables);
  const path = resolve(cwd, file);
  const text = readText(path);
  if (text === undefined && variables.SWITCHBOARD_CONFIG) {
    throw new SettingsError([`SWITCHBOARD_CONFIG names ${path}, which does not exist.`]);
  }
  const { SWITCHBOARD_AGENT_ID: id, SWITCHBOARD_ENVIRONMENT_ID: environment } = variables;
  const fallbackAgent = id && environment ? { id, environment } : undefined;
  if (!runsAgents) return parseConfig(text ?? "", { file, fallbackAgent });

  // Going on without it would drop its rules in silence.
  const misnamed = text === undefined && MISNAMED.find((name) => existsSync(join(cwd, name)));
  if (misnamed) {
    throw new SettingsError([
      `${misnamed} is not read: the config's name is ${file}. Rename it, or name it in SWITCHBOARD_CONFIG.`,
    ]);
  }

  const lock = collect(problems, () => readLock(dirname(path)));
  const config = parseConfig(text ?? "", { file, fallbackAgent, lock, variables, folder: dirname(path) });
  if (Object.keys(config.agents).length === 0) {
    const unset = ["SWITCHBOARD_AGENT_ID", "SWITCHBOARD_ENVIRONMENT_ID"].filter((name) => !variables[name]);
    problems.push(
      `No agent is configured. Set ${unset.join(" and ")}, or list agents in ${file} (\`switchboard init\` writes one).`,
    );
  }
  return config;
}

function collect<Value>(problems: string[], read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof SettingsError)) throw error;
    problems.push(...error.problems);
    return undefined;
  }
}
