import type { Config, Rule } from "../config/schema.js";
import { BUILT_IN_TOOLS } from "../config/tools.js";
import type { Quorum, Ruling } from "../run/calls/ruling.js";
import { channelPolicy, type LabelledRule, labelled } from "./channel.js";
import { asks, type Part, partsOf } from "./parts.js";
import { fitsInCase } from "./pattern.js";

/** A configured agent, by its name in the config, in a channel. */
export interface AgentInChannel {
  agent: string;
  channel: string;
}

export interface ToolCall {
  tool: string;
  server?: string;
  /** The name of the agent that makes the call. */
  caller: string;
  /** The whole input. Without it, a rule that reads the input holds the call back and never allows it. */
  input?: unknown;
}

/** What the agent is told beside the reason, when it is denied by a rule that only may match. */
const DOUBTS = {
  missing: "The call's input could not be read, so it may fall under this rule.",
  script: "The script is too long or not valid bash, and may hold such a command. Send a simpler one.",
  path: "The path may fall under this rule. Give it in full, without `..`.",
};

/** Ignores case, so that a rule for `Bash` is not silently idle. */
export function fits(pattern: string, name: string): boolean {
  return fitsInCase(pattern.toLowerCase(), name.toLowerCase());
}

/** By name alone, whatever the input. */
export function matches(rule: Rule, { tool, server, caller }: ToolCall): boolean {
  if (!fits(rule.tool, tool) || !fits(rule.agent ?? "*", caller)) return false;
  if (rule.server !== undefined) return server !== undefined && fits(rule.server, server);
  // Otherwise any MCP server could have a tool allowed by calling it `read`.
  return server === undefined || !(rule.allow && BUILT_IN_TOOLS.includes(rule.tool.toLowerCase()));
}

/** A run outlives a restart, so its agent's key may since have been renamed or removed. */
export function isAgentGone(config: Config, { agent }: Pick<AgentInChannel, "agent">): boolean {
  return !Object.hasOwn(config.agents, agent);
}

/** The agent's rules and the channel's. Each list has a say of its own. */
export function ruleLists(config: Config, { agent, channel }: AgentInChannel): LabelledRule[][] {
  return [
    labelled(config.agents[agent]?.rules ?? [], `agents.${agent}`),
    channelPolicy(config, channel).rules,
  ];
}

export function ruledParts(lists: LabelledRule[][], call: ToolCall): Part[] {
  const named = lists.map((rules) => rules.filter((rule) => matches(rule, call)));
  return partsOf(named, call);
}

export function quorumFor(rule: Partial<Rule>, channelApprovers: string[]): Quorum {
  return {
    approvers: rule.approvers ?? channelApprovers,
    approvals: rule.approvals ?? 1,
    selfApproval: rule.self_approval ?? true,
  };
}

export function rulingFor(config: Config, setting: AgentInChannel, call: ToolCall): Ruling {
  const parts = ruledParts(ruleLists(config, setting), call);
  return rulingOn(parts, call.tool, channelPolicy(config, setting.channel).approvers);
}

/** Any part's denial, or else the terms of all the parts that ask. */
export function rulingOn(parts: Part[], tool: string, channelApprovers: string[]): Ruling {
  const denial = denialIn(parts);
  if (denial) return denial;

  const labels = parts.flatMap(({ rules }) =>
    rules.length > 0 ? rules.map(({ label }) => label) : "default",
  );
  const rule = [...new Set(labels)].join(" + ");
  const open = parts.filter(asks);
  if (open.length === 0) return { kind: "allow", rule };

  const asking = open.flatMap(({ rules }): Partial<Rule>[] =>
    rules.length > 0 ? rules.filter(({ allow }) => !allow) : [{}],
  );
  const all = asking.map((each) => quorumFor(each, channelApprovers));
  const quorums = [...new Map(all.map((quorum) => [JSON.stringify(quorum), quorum])).values()];
  const onePerson = quorums.length === 1 && quorums.every(({ approvals }) => approvals === 1);
  return {
    kind: "ask",
    rule,
    quorums,
    batch: onePerson && asking.every(({ batch }) => batch !== false),
    allowance: onePerson && open.every((part) => offersAllowance(part, tool)),
  };
}

function denialIn(parts: Part[]): Ruling | undefined {
  for (const { piece, rules } of parts) {
    const { label, deny } = rules.find((rule) => rule.deny) ?? {};
    if (!label || !deny) continue;
    const reason = piece.kind === "doubt" ? `${deny} (${DOUBTS[piece.cause]})` : deny;
    return { kind: "deny", rule: label, reason };
  }
  return undefined;
}

function offersAllowance({ piece, rules }: Part, tool: string): boolean {
  if (piece.kind === "doubt" || rules.some(({ allowance }) => allowance === false)) return false;
  return !fits("bash", tool) || rules.some(({ allowance }) => allowance);
}
