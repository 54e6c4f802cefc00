import type { Config, Rule } from "../config/schema.js";
import { BUILT_IN_TOOLS } from "../config/tools.js";
import type { Quorum, Ruling } from "../run/ruling.js";
import { channelPolicy, type LabelledRule, labelled } from "./channel.js";

/** A configured agent, by its name in the config, in a channel. */
export interface Setting {
  agent: string;
  channel: string;
}

export interface ToolCall {
  tool: string;
  server?: string;
  /** The name of the agent that makes the call. */
  caller: string;
}

/** Ignores case, so that a rule for `Bash` is not silently idle. Never backtracks: a model chooses `name`. */
export function fits(pattern: string, name: string): boolean {
  const [head = "", ...middle] = pattern.toLowerCase().split("*");
  const tail = middle.pop();
  const text = name.toLowerCase();
  if (tail === undefined) return text === head;
  let position = head.length;
  for (const part of middle) {
    const found = text.indexOf(part, position);
    if (found < 0) return false;
    position = found + part.length;
  }
  return text.startsWith(head) && text.endsWith(tail) && position <= text.length - tail.length;
}

function matches(rule: Rule, { tool, server, caller }: ToolCall): boolean {
  if (!fits(rule.tool, tool) || !fits(rule.agent ?? "*", caller)) return false;
  if (rule.server !== undefined) return server !== undefined && fits(rule.server, server);
  // Otherwise any MCP server could have a tool allowed by calling it `read`.
  return server === undefined || !(rule.allow && BUILT_IN_TOOLS.includes(rule.tool.toLowerCase()));
}

/** A run outlives a restart, so its agent's key may since have been renamed or removed. */
export function isAgentGone(config: Config, { agent }: Pick<Setting, "agent">): boolean {
  return !Object.hasOwn(config.agents, agent);
}

/** The agent's rules and the channel's. Each list has a say of its own. */
export function ruleLists(config: Config, { agent, channel }: Setting): LabelledRule[][] {
  return [
    labelled(config.agents[agent]?.rules ?? [], `agents.${agent}`),
    channelPolicy(config, channel).rules,
  ];
}

export function firstMatches(lists: LabelledRule[][], call: ToolCall): LabelledRule[] {
  return lists.flatMap((rules) => rules.find((rule) => matches(rule, call)) ?? []);
}

export function quorumFor(rule: Partial<Rule>, channelApprovers: string[]): Quorum {
  return {
    approvers: rule.approvers ?? channelApprovers,
    approvals: rule.approvals ?? 1,
    selfApproval: rule.self_approval ?? true,
  };
}

export function rulingFor(config: Config, setting: Setting, call: ToolCall): Ruling {
  const matched = firstMatches(ruleLists(config, setting), call);
  const denial = matched.find(({ deny }) => deny !== undefined);
  if (denial?.deny) return { kind: "deny", rule: denial.label, reason: denial.deny };

  const rule = matched.map(({ label }) => label).join(" + ") || "default";
  const asking = matched.filter(({ allow }) => !allow);
  if (matched.length > 0 && asking.length === 0) return { kind: "allow", rule };

  const { approvers } = channelPolicy(config, setting.channel);
  const all = (asking.length > 0 ? asking : [{}]).map((each) => quorumFor(each, approvers));
  const quorums = [...new Map(all.map((quorum) => [JSON.stringify(quorum), quorum])).values()];
  const onePerson = quorums.length === 1 && quorums.every(({ approvals }) => approvals === 1);
  const permitted = !fits("bash", call.tool) || asking.some(({ allowance }) => allowance);
  return {
    kind: "ask",
    rule,
    quorums,
    batch: onePerson && asking.every(({ batch }) => batch !== false),
    allowance: onePerson && permitted && asking.every(({ allowance }) => allowance !== false),
  };
}
