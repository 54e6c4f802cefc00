import type { Lineup, Member, Roster } from "../config/roster.js";
import type { Config, Rule } from "../config/schema.js";
import { AGENT_TOOLSET, type Tool } from "../config/tools.js";
import type { LabelledRule } from "./channel.js";
import { matches } from "./names.js";
import { partsOf, readsInput } from "./parts.js";
import { type AgentInChannel, ruleLists } from "./rules.js";
import { namesIn, policyOf } from "./toolsets.js";

/** In place of each `*`, it makes a name that only an equally wide pattern matches. */
const ANY_TEXT = "\0";

const ASK = "permission_policy: {type: always_ask}";

/** Every rule does, except one that allows outright and one that only offers an allowance. */
export function restricts({ allow, allowance, approvers, approvals, self_approval, batch }: Rule): boolean {
  return (
    !allow && (!allowance || [approvers, approvals, self_approval, batch].some((key) => key !== undefined))
  );
}

/** An inline agent could give itself whichever name a rule favours. */
function needsKnownAgents(rule: Rule): boolean {
  return restricts(rule) || (rule.agent ?? "*") !== "*";
}

export function needsCoverage(config: Config, setting: AgentInChannel): boolean {
  return ruleLists(config, setting).flat().some(needsKnownAgents);
}

/**
 * Each way in which a call that a rule restricts could run without Switchboard being asked: one sentence for the
 * problem, and then the fix. Runs store these whole, and a card shows only the first sentence.
 */
export function coverageGaps(config: Config, setting: AgentInChannel, roster: Lineup): string[] {
  const lists = ruleLists(config, setting);
  const agents = [roster, ...roster.members];
  const custom = agents.flatMap(({ tools }) =>
    tools.filter(({ type }) => type === "custom").flatMap(namesIn),
  );
  const ownNames = [...AGENT_TOOLSET, ...custom].map((name) => name.toLowerCase());

  const gaps = agents.flatMap((agent) =>
    agent.tools
      // A custom tool runs only when we answer it, and its rule is applied first.
      .filter(({ type }) => type !== "custom")
      .flatMap((toolset) => [
        ...namedGaps(lists, agent, toolset),
        ...unlistedGaps(lists, agent, toolset, ownNames),
      ]),
  );
  return [...new Set([...gaps, ...inlineGaps(lists, roster)])];
}

/** `auto` counts as not asking: the service decides for itself whether to. */
function isHeld(toolset: Tool, tool: string): boolean {
  return ["always_ask", "disabled"].includes(policyOf(toolset, tool));
}

/** The restricting rule, if any, that a call to this tool would slip past. */
function bypassed(
  lists: LabelledRule[][],
  agent: Member,
  toolset: Tool,
  tool: string,
): LabelledRule | undefined {
  if (isHeld(toolset, tool)) return undefined;
  // With no input given, the parts hold every rule that some input would bring into play.
  const parts = partsOf(lists, { tool, server: toolset.mcp_server_name, caller: agent.name }, "anywhere");
  return parts.flatMap(({ rules }) => rules).find(restricts);
}

function namedGaps(lists: LabelledRule[][], agent: Member, toolset: Tool): string[] {
  const toolsByRule = new Map<string, string[]>();
  for (const tool of namesIn(toolset)) {
    const label = bypassed(lists, agent, toolset, tool)?.label;
    if (label) toolsByRule.set(label, [...(toolsByRule.get(label) ?? []), tool]);
  }
  const server = toolset.mcp_server_name ? ` of the MCP server ${toolset.mcp_server_name}` : "";
  return [...toolsByRule].map(([label, tools]) => {
    const them = tools.length > 1 ? "them" : "it";
    return (
      `${agent.name} can run ${tools.join(", ")}${server} without asking, so the rule ${label} would not apply. ` +
      `In that agent's tools, give ${them} ${ASK}, or disable ${them}.`
    );
  });
}

/** An MCP server may have a tool of any name, so each rule's pattern is tried as one. */
function unlistedGaps(lists: LabelledRule[][], agent: Member, toolset: Tool, ownNames: string[]): string[] {
  if (toolset.type !== "mcp_toolset") return [];
  const listed = namesIn(toolset).map((name) => name.toLowerCase());
  return lists
    .flat()
    .filter(restricts)
    .flatMap((rule) => {
      const name = rule.tool.toLowerCase();
      // A rule for `bash` that names no server is not taken to mean that every server has a `bash`.
      if (listed.includes(name) || (!rule.server && ownNames.includes(name))) return [];
      if (!bypassed(lists, agent, toolset, rule.tool.replaceAll("*", ANY_TEXT))) return [];
      const tools = rule.tool === "*" ? "the tools" : rule.tool;
      return (
        `${agent.name} can run ${tools} of the MCP server ${toolset.mcp_server_name} without asking, so the rule ` +
        `${rule.label} would not apply. In that toolset's default_config, set ${ASK}` +
        `${rule.server ? "" : ", or give the rule the server that it is meant for"}.`
      );
    });
}

/** Rules that allow only some inputs of a tool that runs every input unasked. Nothing is bypassed, but they mislead. */
export function idleAllows(config: Config, setting: AgentInChannel, roster: Roster): string[] {
  const narrow = ruleLists(config, setting)
    .flat()
    .filter((rule) => !restricts(rule) && readsInput(rule));
  return [roster, ...roster.members].flatMap(({ name: caller, tools }) =>
    tools
      .filter(({ type }) => type !== "custom")
      .flatMap((toolset) =>
        namesIn(toolset)
          .filter((tool) => !isHeld(toolset, tool))
          .flatMap((tool) =>
            narrow
              .filter((rule) => matches(rule, { tool, server: toolset.mcp_server_name, caller }))
              .map(({ label }) => `${caller} can run ${tool} without asking, whatever ${label} lists.`),
          ),
      ),
  );
}

function inlineGaps(lists: LabelledRule[][], { name, inline }: Lineup): string[] {
  const rule = lists.flat().find(needsKnownAgents);
  if (!rule) return [];
  return inline.map(
    (pool) =>
      `${name} can define inline agents in its ${pool}, and the rule ${rule.label} (tool: ${rule.tool}) cannot be ` +
      `checked against those. Set multiagent.${pool}.inline_agents, or multiagent.${pool} itself, to {type: disabled}.`,
  );
}
