import { z } from "zod";

/** `input` is what was neither read from the prompt cache nor written to it. */
export const tokensSchema = z.object({
  input: z.number(),
  output: z.number(),
  cacheRead: z.number(),
  cacheWrite: z.number(),
});
export type Tokens = z.output<typeof tokensSchema>;

export const NO_TOKENS: Tokens = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

const count = z.number().optional().catch(undefined);

/** The token counts in the API's `usage`. Any may be absent, and an odd one must not hide the cost beside it. */
export const apiTokensSchema = z.object({
  input_tokens: count,
  output_tokens: count,
  cache_read_input_tokens: count,
  cache_creation: z
    .object({ ephemeral_5m_input_tokens: count, ephemeral_1h_input_tokens: count })
    .optional()
    .catch(undefined),
});

export function tokensIn(usage: z.output<typeof apiTokensSchema> | null | undefined): Tokens {
  const written = usage?.cache_creation;
  return {
    input: usage?.input_tokens ?? 0,
    output: usage?.output_tokens ?? 0,
    cacheRead: usage?.cache_read_input_tokens ?? 0,
    cacheWrite: (written?.ephemeral_5m_input_tokens ?? 0) + (written?.ephemeral_1h_input_tokens ?? 0),
  };
}

export function combineTokens(a: Tokens, b: Tokens, combine: (a: number, b: number) => number): Tokens {
  return {
    input: combine(a.input, b.input),
    output: combine(a.output, b.output),
    cacheRead: combine(a.cacheRead, b.cacheRead),
    cacheWrite: combine(a.cacheWrite, b.cacheWrite),
  };
}

/** The counts are cumulative, so the higher is the later, in whatever order they arrive. */
export function latestTokens(a: Tokens = NO_TOKENS, b: Tokens = NO_TOKENS): Tokens {
  return combineTokens(a, b, Math.max);
}
