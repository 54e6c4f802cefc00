import { z } from "zod";
import type { References } from "./agent-schema.js";
import { cents, text } from "./values.js";

export interface RunOptions {
  agent?: string;
  budget_cents?: number;
  repos?: string[];
}

/** What a person would type after `/agent run`, as keys of a trigger or a schedule. */
export function runOptionKeys({ agentName }: References) {
  return {
    agent: agentName.optional().describe("The agent to run. Default: the channel's."),
    budget_usd: cents.optional().describe("Each run's budget. Default: the channel's."),
    repos: z.array(text).optional().describe("The agent's repositories to mount. Default: its default ones."),
  };
}

/** The transform for a section that has `runOptionKeys`. */
export function withBudgetCents<Keys extends { budget_usd?: number }>({
  budget_usd,
  ...rest
}: Keys): Omit<Keys, "budget_usd"> & Pick<RunOptions, "budget_cents"> {
  return { ...rest, budget_cents: budget_usd };
}
