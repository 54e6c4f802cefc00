import type { Config, Rule } from "../config/schema.js";
import type { Doubt } from "../run/calls/piece.js";
import type { Quorum, Ruling } from "../run/calls/ruling.js";
import { channelPolicy, type LabelledRule, labelled, type Place } from "./channel.js";
import { fits } from "./names.js";
import { asks, type Part, partsOf, type ToolCall } from "./parts.js";
import { covers } from "./prefixes.js";
import type { Command } from "./read-only.js";
import { unaskedWrites } from "./unasked-writes.js";

/** A configured agent, by its name in the config, in a channel. */
export interface AgentInChannel extends Place {
  agent: string;
}

export type Ruler = (call: ToolCall) => { parts: Part[]; ruling: Ruling };

/** What the agent is told beside the reason, when it is denied by a rule that only may match. */
const DOUBTS: Partial<Record<Doubt, string>> = {
  missing: "The call's input could not be read, so it may fall under this rule.",
  script: "The script is too long or not valid bash, and may hold such a command. Send a simpler one.",
  path: "The path may fall under this rule. Give it in full, without `..`.",
};

/** A run outlives a restart, so its agent's key may since have been renamed or removed. */
export function isAgentGone(config: Config, { agent }: Pick<AgentInChannel, "agent">): boolean {
  return !Object.hasOwn(config.agents, agent);
}

export function agentRules(config: Config, agent: string): LabelledRule[] {
  return labelled(config.agents[agent]?.rules ?? [], `agents.${agent}`);
}

/** The agent's rules and the channel's. Each list has a say of its own. */
export function ruleLists(config: Config, setting: AgentInChannel): LabelledRule[][] {
  return [agentRules(config, setting.agent), channelPolicy(config, setting).rules];
}

export function quorumFor(rule: Partial<Rule>, channelApprovers: string[]): Quorum {
  return {
    approvers: rule.approvers ?? channelApprovers,
    approvals: rule.approvals ?? 1,
    selfApproval: rule.self_approval ?? true,
  };
}

/** Rules on calls with no run to go by. It takes every tool to ask, and no standing allowance to have been granted. */
export function rulerFor(config: Config, setting: AgentInChannel): Ruler {
  const lists = ruleLists(config, setting);
  const { reach } = unaskedWrites(lists);
  const { approvers } = channelPolicy(config, setting);
  return (call) => {
    const parts = partsOf(lists, call, reach);
    return { parts, ruling: rulingOn(parts, call.tool, approvers) };
  };
}

export function rulingFor(config: Config, setting: AgentInChannel, call: ToolCall): Ruling {
  return rulerFor(config, setting)(call).ruling;
}

/** Any part's denial, or else the terms of all the parts that ask. */
export function rulingOn(parts: Part[], tool: string, channelApprovers: string[]): Ruling {
  const denial = denialIn(parts);
  if (denial) return denial;

  const labels = new Set<string>();
  for (const { rules } of parts) {
    if (rules.length === 0) labels.add("default");
    for (const { label } of rules) labels.add(label);
  }
  const rule = [...labels].join(" + ");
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
    const doubt = piece.kind === "doubt" && DOUBTS[piece.cause];
    return { kind: "deny", rule: label, reason: doubt ? `${deny} (${doubt})` : deny };
  }
  return undefined;
}

function offersAllowance({ piece, rules, command }: Part, tool: string): boolean {
  if (piece.kind === "doubt" || rules.some(({ allowance }) => allowance === false)) return false;
  if (command && !rules.every((rule) => couldAllow(rule, command))) return false;
  return !fits("bash", tool) || rules.some(({ allowance }) => allowance);
}

/** An allowance turns an asking prefix into an allowing one, so `kubectl get` must not come to cover Secrets. */
function couldAllow({ allow, commands }: Rule, command: Command): boolean {
  return !!allow || !commands || commands.some((prefix) => covers(prefix, command) === true);
}
