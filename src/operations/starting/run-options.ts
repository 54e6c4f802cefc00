/** Each checks one thing that was asked for against what the config offers, and refuses it if it is not. */

import { parseUsd } from "../../config/money.js";
import type { Config } from "../../config/schema.js";
import type { ChannelPolicy } from "../../policy/channel.js";
import type { Reason } from "../../run/refusal.js";
import { Refusal } from "../../support/errors.js";
import { BUDGET, LIMIT, START } from "../../view/refusals/refusals.js";

export function findName(names: string[], asked: string): string | undefined {
  return names.find((name) => name.toLowerCase() === asked.toLowerCase());
}

export function agentFor({ agent, agents }: ChannelPolicy, asked: string | undefined): string {
  const name = asked ? findName(agents, asked) : agent;
  if (name) return name;
  if (agents.length === 0) throw new Refusal(START.noAgent);
  throw new Refusal(asked ? START.unknownAgent(asked, agents) : START.severalAgents(agents));
}

export function budgetFor(policy: ChannelPolicy, askedCents: number | undefined): number {
  if (askedCents === undefined) return policy.budget_cents;
  if (askedCents > policy.max_budget_cents) throw new Refusal(BUDGET.tooHigh(policy.max_budget_cents));
  return askedCents;
}

/** For dollars as a person types them. */
export function typedBudgetFor(policy: ChannelPolicy, typed: string | undefined): number {
  if (typed === undefined) return policy.budget_cents;
  const cents = parseUsd(typed);
  if (cents === undefined) throw new Refusal(BUDGET.notAnAmount(typed));
  return budgetFor(policy, cents);
}

export function reposFor(known: string[], asked: string[]): string[] {
  return asked.map((name) => {
    const found = findName(known, name);
    if (!found) throw new Refusal(START.unknownRepository(name, known));
    return found;
  });
}

/** For a form, which can change the agent but not the repositories: each must be some agent's here. */
export function offeredRepos({ agents }: Config, policy: ChannelPolicy, asked: string[]): string[] {
  const offered = policy.agents.flatMap((name) => Object.keys(agents[name]?.repositories ?? {}));
  return reposFor([...new Set(offered)], asked);
}

export function tooLongReason({ config }: { config: Config }, text: string): Reason | undefined {
  const limit = config.limits.message_chars;
  return text.length > limit ? LIMIT.tooLong(text.length, limit) : undefined;
}
