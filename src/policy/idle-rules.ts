import { channelSections } from "../config/channels.js";
import type { Roster, RosterAgent } from "../config/roster.js";
import type { Config } from "../config/schema.js";
import { AGENT_TOOLSET } from "../config/tools.js";
import { channelPolicy, type LabelledRule } from "./channel.js";
import { fits } from "./names.js";
import { agentRules } from "./rules.js";
import { namesIn, policyOf } from "./toolsets.js";

/** A rule that can match no call, and so protects nothing. */
export interface IdleRule {
  problem: string;
  fix: string;
}

/** The characters of a built-in, custom or MCP tool's name, and the wildcard. */
const TOOL_PATTERN = /^[\w./:*-]+$/;

/** Those whose `tool` could be no tool's name, whatever the agents are. */
export function malformedRules(config: Config): IdleRule[] {
  const rules = [
    ...Object.keys(config.agents).flatMap((name) => agentRules(config, name)),
    ...channelRules(config),
  ];
  return rules
    .filter(({ tool }) => !TOOL_PATTERN.test(tool))
    .map(({ label, tool }) => ({
      problem: `The rule ${label} can match nothing: no tool can be named ${tool}.`,
      fix: "Give tool the name alone. For some commands only, write { tool: bash, commands: [rm] }.",
    }));
}

/** Those that name an agent, a server or a tool that is in no roster. `rosters` has every configured agent's. */
export function unmatchedRules(config: Config, rosters: Map<string, Roster>): IdleRule[] {
  return [
    ...[...rosters].flatMap(([name, roster]) =>
      agentRules(config, name).flatMap((rule) => unmatched(rule, [roster])),
    ),
    ...channelRules(config).flatMap((rule) => unmatched(rule, [...rosters.values()])),
  ];
}

function channelRules(config: Config): LabelledRule[] {
  const rules = ["defaults", ...Object.keys(channelSections(config))].flatMap(
    (channel) => channelPolicy(config, { channel }).rules,
  );
  return [...new Map(rules.map((rule) => [rule.label, rule])).values()];
}

function unmatched(rule: LabelledRule, rosters: Roster[]): IdleRule[] {
  const team = rosters.flatMap((roster) => [roster, ...roster.members]);
  const known = {
    agent: team.map(({ name }) => name),
    server: team.flatMap(({ mcp_servers }) => mcp_servers.map(({ name }) => name)),
    tool: TOOL_PATTERN.test(rule.tool) ? toolNames(rule, team) : undefined,
  };
  for (const key of ["agent", "server", "tool"] as const) {
    const [pattern, names] = [rule[key], known[key]];
    if (pattern === undefined || !names || names.some((name) => fits(pattern, name))) continue;
    return [
      {
        problem: `The rule ${rule.label} can match nothing: there is no ${key} named ${pattern}.`,
        fix: `Check the name. Those in use: ${[...new Set(names)].join(", ") || "none"}.`,
      },
    ];
  }
  return [];
}

/**
 * Undefined if an MCP server may have others, which only it can list. A built-in name always counts: a rule for
 * a tool that is switched off guards against its being switched on.
 */
function toolNames({ server }: LabelledRule, team: RosterAgent[]): string[] | undefined {
  const toolsets = team
    .flatMap(({ tools }) => tools)
    .filter(
      ({ mcp_server_name: name }) => server === undefined || (name !== undefined && fits(server, name)),
    );
  if (toolsets.some((toolset) => toolset.type === "mcp_toolset" && policyOf(toolset, "*") !== "disabled")) {
    return undefined;
  }
  return [...(server === undefined ? AGENT_TOOLSET : []), ...toolsets.flatMap(namesIn)];
}
