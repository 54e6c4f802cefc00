import { z } from "zod";
import type { References } from "./agent-schema.js";
import { MAX_ATTEMPTS } from "./rubrics.js";
import { cents, count, text } from "./values.js";

export interface RunOptions {
  agent?: string;
  budget_cents?: number;
  repos?: string[];
  rubric?: string;
  attempts?: number;
}

/** What a person would type after `/agent run`, as keys of a trigger or a schedule. */
export function runOptionKeys({ agentName }: References) {
  return {
    agent: agentName.optional().describe("The agent to run. Default: the channel's."),
    budget_usd: cents.optional().describe("Each run's budget. Default: the channel's."),
    repos: z.array(text).optional().describe("The agent's repositories to mount. Default: its default ones."),
    rubric: text.optional().describe("A name under `rubrics`, or a rubric in words. Default: none."),
    attempts: count
      .refine((attempts) => attempts <= MAX_ATTEMPTS, `must be at most ${MAX_ATTEMPTS}`)
      .optional()
      .describe("How often the work is graded against the rubric, at most. Default: 3."),
  };
}

/** The transform for a section that has `runOptionKeys`. */
export function withBudgetCents<Keys extends { budget_usd?: number }>({
  budget_usd,
  ...rest
}: Keys): Omit<Keys, "budget_usd"> & Pick<RunOptions, "budget_cents"> {
  return { ...rest, budget_cents: budget_usd };
}
