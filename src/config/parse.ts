import { z } from "zod";
import type { AgentConfig, References } from "./agent-schema.js";
import { apiClientProblems } from "./api-client-problems.js";
import { builtinNames } from "./builtin-tools.js";
import { channelSections } from "./channels.js";
import { sharedPersonalVaults } from "./connections.js";
import { SettingsError } from "./error.js";
import { APPLY_COMMAND, isPath, type Lock, normalPath, type ResourceKind } from "./lock.js";
import { memoryProblems } from "./memory-problems.js";
import { type Problem, pathText, plainMessage, problemsOf, suggestion } from "./problems.js";
import { rubricsSchema } from "./rubrics.js";
import { type Config, configSchema } from "./schema.js";
import { unattendedProblems } from "./unattended-problems.js";
import { CURLY_QUOTED, text } from "./values.js";
import { readYaml } from "./yaml.js";

export interface ParseOptions {
  /** The file's name in messages. */
  file?: string;
  /** Resolves paths to ids. Without it, paths stay as they are written. */
  lock?: Lock;
  /** The file's folder. Without it, the rubrics' files are not read. */
  folder?: string;
  /** The environment. Without it, the variables that the config names are not looked for. */
  variables?: Record<string, string>;
  /** The agent to offer as `default` when the file has none. */
  fallbackAgent?: { id: string; environment: string };
}

const ID_PREFIXES = { agent: "agent_", environment: "env_", vault: "vlt_", memory_store: "memstore_" };

export function parseConfig(yamlText: string, options: ParseOptions = {}): Config {
  const { file = "switchboard.yml", fallbackAgent } = options;
  const { written, lineOf } = readYaml(yamlText, file);
  const listed = agentNames(written);
  const fallback = listed.length === 0 ? fallbackAgent : undefined;
  const schema = configSchema(references(fallback ? ["default"] : listed, options));
  // The schema is used once, so compiling it would cost more than it saves.
  const result = schema.safeParse(written, { error: plainMessage, jitless: true });
  const config =
    result.data && fallback ? { ...result.data, agents: { default: bareAgent(fallback) } } : result.data;
  const problems = config
    ? [
        ...conflicts(config),
        ...backendClashes(config),
        ...sharedPersonalVaults(config),
        ...memoryProblems(config),
        ...unattendedProblems(config),
        ...apiClientProblems(config, options.variables),
      ]
    : (result.error?.issues.flatMap(problemsOf) ?? []);
  if (config && problems.length === 0) return config;
  throw new SettingsError(
    problems
      .map(({ path, message }) => ({
        line: lineOf(path),
        text: `${pathText(path)} ${message}`,
      }))
      .sort((a, b) => a.line - b.line)
      .map(({ line, text }) => `${file}:${line}: ${text}`),
  );
}

function bareAgent(ids: { id: string; environment: string }): AgentConfig {
  return {
    ...ids,
    connections: [],
    vaults: [],
    memory_stores: [],
    repositories: {},
    overrides: {},
    builtin_tools: [],
    tool_backends: {},
    rules: [],
  };
}

function agentNames(written: unknown): string[] {
  const { data } = z.object({ agents: z.record(z.string(), z.unknown()) }).safeParse(written);
  return Object.keys(data?.agents ?? {});
}

function references(names: string[], { lock, variables, folder }: ParseOptions): References {
  return {
    rubrics: rubricsSchema(folder),
    resource: (kind) =>
      text.transform((reference, context) => {
        const entry = lock?.get(normalPath(reference));
        const message = resourceProblem(kind, reference, lock);
        if (message) context.addIssue({ code: "custom", message });
        return entry?.id ?? reference;
      }),
    agentName: text.refine((name) => names.includes(name), {
      error: ({ input }) => `names ${input}, which is not under agents.${suggestion(String(input), names)}`,
    }),
    // The value is not repeated here: a token pasted in place of its variable's name would reach the logs.
    variable: text
      .regex(/^[A-Z_][A-Z0-9_]*$/, {
        error: "must be the name of an environment variable, in capitals, and not the secret itself",
        abort: true,
      })
      .refine((name) => !variables || name in variables, {
        error: ({ input }) => `names ${input}, which is not set. Set it in the environment or in .env.`,
      })
      .refine((name) => !CURLY_QUOTED.test(variables?.[name] ?? ""), {
        error: ({ input }) => `names ${input}, whose value is in curly quotes. Remove them.`,
      }),
  };
}

function resourceProblem(kind: ResourceKind, reference: string, lock: Lock | undefined): string | undefined {
  if (!isPath(reference)) {
    const prefix = ID_PREFIXES[kind];
    return reference.startsWith(prefix) ? undefined : `must be an id (${prefix}…) or a file's path`;
  }
  if (!lock) return undefined;
  const entry = lock.get(normalPath(reference));
  if (!entry)
    return `names ${reference}, which is not in claude-lock.json. In this file's folder, run \`${APPLY_COMMAND}\`.`;
  return entry.kind === kind ? undefined : `names ${reference}, whose kind is ${entry.kind}, not ${kind}`;
}

function backendClashes({ agents }: Config): Problem[] {
  return Object.entries(agents).flatMap(([agent, { builtin_tools, tool_backends }]) =>
    builtinNames(builtin_tools)
      .filter((tool) => Object.hasOwn(tool_backends, tool))
      .map((tool) => ({
        path: ["agents", agent, "tool_backends", tool],
        message: "is also a tool that builtin_tools brings. Remove one of the two.",
      })),
  );
}

/** Settings that are each valid, but disagree once a channel's are laid over the defaults. */
function conflicts(config: Config): Problem[] {
  const { defaults } = config;
  const policies = [
    { path: ["defaults"], own: defaults },
    ...Object.entries(channelSections(config)).map(([id, own]) => ({ path: ["channels", id], own })),
  ];
  return policies.flatMap(({ path, own }) => {
    const policy = { ...defaults, ...own };
    const problems: Problem[] = [];
    if (own.agent && policy.agents && !policy.agents.includes(own.agent)) {
      problems.push({ path: [...path, "agent"], message: "is not among the agents that may run here" });
    }
    if (
      (own.budget_cents ?? own.max_budget_cents) &&
      policy.budget_cents > (policy.max_budget_cents ?? Infinity)
    ) {
      problems.push({
        path,
        message: `has a budget_usd (${policy.budget_cents / 100}) above its max_budget_usd`,
      });
    }
    if (own.escalate_after_ms && policy.escalate_to.length === 0) {
      problems.push({ path: [...path, "escalate_after"], message: "needs escalate_to, the people to tell" });
    }
    return problems;
  });
}
