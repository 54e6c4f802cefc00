/** What the API takes and gives. The routes, the OpenAPI document and `switchboard run` all go by these. */
import ms, { type StringValue } from "ms";
import { z } from "zod";
import { parseUsd } from "../../../config/money.js";
import { MAX_ATTEMPTS } from "../../../config/rubrics.js";

export const API_LIMITS = {
  bodyBytes: 1024 * 1024,
  waitMs: 60_000,
  denials: 20,
  /** For each client, across all processes. */
  perMinute: { startRun: 60, sendMessage: 60, stopRun: 600, getRun: 600 },
};
export type Operation = keyof typeof API_LIMITS.perMinute;

const words = z.string().regex(/\S/, "must not be empty");

/** Undefined unless the text has a unit, since `ms` would take a bare 30 for milliseconds. */
export function parseDuration(text: string): number | undefined {
  return /^\d[\d.]{0,9} ?[a-z]{1,12}$/i.test(text) ? ms(text as StringValue) : undefined;
}

export const startSchema = z
  .strictObject({
    channel: words.meta({ description: "The id of one of the client's channels.", example: "C0RELEASES" }),
    prompt: words.optional().describe("What the agent is to do."),
    runbook: words.optional().describe("In place of `prompt`: the name of one of the channel's runbooks."),
    params: z
      .record(z.string(), z.string())
      // In one order, so that a repeat of the request is known for one.
      .overwrite((values) => Object.fromEntries(Object.entries(values).sort()))
      .optional()
      .describe("The values of that runbook's parameters."),
    agent: words.optional().describe("Default: the channel's, or else the client's only one."),
    budget_usd: z
      .number()
      .refine((usd) => !!parseUsd(String(usd)), "must be dollars above zero, such as 10 or 12.50")
      .optional()
      .describe("Default: the channel's, up to the client's maximum."),
    repos: z.array(words).max(100).optional().describe("The agent's repositories to mount."),
    rubric: words.optional().describe("A rubric's name in the config, or a rubric in words."),
    attempts: z.int().min(1).max(MAX_ATTEMPTS).optional().describe("How often the work is graded, at most."),
  })
  .refine(({ prompt, runbook }) => !prompt !== !runbook, "needs either a prompt or a runbook, and not both")
  .refine(({ params, runbook }) => runbook || !params, {
    path: ["params"],
    error: "goes only with a runbook",
  })
  .meta({ id: "StartRun" });
export type StartBody = z.output<typeof startSchema>;

export const messageSchema = z.strictObject({ text: words }).meta({ id: "Message" });

export const idSchema = z.object({ id: z.string() });

export const KEY = "Idempotency-Key";
export const keySchema = z.object({
  [KEY]: z
    .string()
    .min(1)
    .max(255)
    .optional()
    .describe("For two days, a request that repeats this key and its body is carried out only once."),
});

export const waitSchema = z.object({
  wait: z
    .string()
    .refine(
      (text) => (parseDuration(text) ?? Infinity) <= API_LIMITS.waitMs,
      `must be a time with its unit, up to ${API_LIMITS.waitMs / 1000}s`,
    )
    .optional()
    .meta({ description: "Holds the answer back this long, or until the run has finished.", example: "30s" }),
});

const denialSchema = z
  .object({
    tool: z.string(),
    target: z.string().describe("What the call was about, in short, such as its command."),
    by: z.enum(["person", "rule", "expiry", "elsewhere"]).describe("`elsewhere` is the Console, or `auto`."),
    reason: z.string().nullable(),
  })
  .meta({ id: "Denial" });
export type Denial = z.output<typeof denialSchema>;

export const reportSchema = z
  .object({
    id: z.string(),
    state: z
      .enum(["starting", "working", "needs_decision", "paused", "waiting", "stopping", "finished"])
      .describe("`paused` is at its budget. `waiting` is an agent that has asked to be woken later."),
    outcome: z
      .enum(["done", "denied", "unmet", "stopped", "failed"])
      .nullable()
      .describe("How the client's latest request came out. Null until the run has finished."),
    detail: z.string().describe("The state in words, for people."),
    answer: z.string().nullable().describe("The agent's last word, in Markdown, once the run has finished."),
    cost_usd: z.number(),
    budget_usd: z.number().nullable(),
    calls: z
      .object({ allowed: z.int(), denied: z.int(), open: z.int() })
      .describe("The calls that rules or people decided in the whole run, and those that await a person."),
    denials: z
      .array(denialSchema)
      .describe(`The last ${API_LIMITS.denials} calls that were denied since the client's latest request.`),
    files: z.array(z.string()).describe("The output files posted so far. One can follow the answer."),
    url: z.string().nullable().describe("Its thread in Slack, once that exists."),
  })
  .meta({ id: "Run" });
export type Report = z.output<typeof reportSchema>;
export type Outcome = NonNullable<Report["outcome"]>;

/** RFC 9457. */
export const problemSchema = z
  .object({
    title: z.string(),
    status: z.int(),
    detail: z.string(),
    code: z.string().describe("A name for the cause that programs can rely on."),
  })
  .meta({ id: "Problem" });
