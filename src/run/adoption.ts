import { z } from "zod";
import { combineTokens, NO_TOKENS, type Tokens, tokensSchema } from "../session/tokens.js";

/** What a run knows of a session that was made elsewhere. */
export const adoptionSchema = z.object({
  /** Whether `follow` brought it in, or a person. */
  via: z.enum(["follow", "attach"]),
  deployment: z.string().optional(),
  /** When the session was created, by the API's clock. */
  createdAt: z.number(),
  /** What it had cost before the day's spending began to count it. */
  earlierCostCents: z.number(),
  earlierTokens: tokensSchema.optional(),
  /** Without it, the whole history is shown. */
  cut: z.object({ through: z.number(), answer: z.string().optional() }).optional(),
  /** A sentence for each way in which its tools get past a rule. Not escaped. */
  gaps: z.array(z.string()),
});

export type Adoption = z.output<typeof adoptionSchema>;

interface Spending {
  summary: { costCents: number; tokens?: Tokens };
  adoption?: Adoption;
}

/** The usage log has all of a followed session, and an attached one from when it was attached. */
export function bookableCents({ summary, adoption }: Spending): number {
  return Math.max(0, summary.costCents - (adoption?.via === "attach" ? adoption.earlierCostCents : 0));
}

export function bookableTokens({ summary, adoption }: Spending): Tokens {
  const earlier = (adoption?.via === "attach" && adoption.earlierTokens) || NO_TOKENS;
  return combineTokens(summary.tokens ?? NO_TOKENS, earlier, (all, before) => Math.max(0, all - before));
}
