import { z } from "zod";
import { count, flag, orEmpty, person, section, text } from "./values.js";

const ASKING_KEYS = ["approvers", "self_approval", "approvals", "batch", "allowance"] as const;

const rule = section({
  tool: text.default("*").describe("The tool's name. `*` stands for any run of characters."),
  server: text.optional().describe("Match only the tools of this MCP server. Takes `*`."),
  agent: text
    .optional()
    .describe("Match only calls by the agent of this name, as its cards show it. Takes `*`."),
  approvers: z
    .array(person)
    .min(1, "must name someone")
    .optional()
    .describe("Who may decide. Default: the channel's approvers."),
  self_approval: flag.optional().describe("Whether the requester's own Allow counts. Default: true."),
  approvals: count.optional().describe("How many different people must allow. Default: 1."),
  deny: z
    .string("must be the reason to give the agent, in words")
    .trim()
    .min(1, "must give a reason")
    .optional()
    .describe("Deny without asking anyone, and give the agent this reason."),
  allow: flag
    .refine((value) => value, 'can only be true; to refuse a tool, write deny: "the reason"')
    .optional()
    .describe("`true` allows without asking anyone. The call is still audited."),
  batch: flag.optional().describe("`false` keeps these calls out of Review."),
  allowance: flag
    .optional()
    .describe("Whether a standing allowance is offered. Default: for every tool but `bash`."),
}).superRefine((value, context) => {
  const outright = (["deny", "allow"] as const).find((key) => value[key] !== undefined);
  for (const key of ["allow", ...ASKING_KEYS] as const) {
    if (outright && key !== outright && value[key] !== undefined) {
      const message = `cannot be combined with ${outright}, which asks nobody`;
      context.addIssue({ code: "custom", path: [key], message });
    }
  }
  for (const key of ["batch", "allowance"] as const) {
    if (value[key] && (value.approvals ?? 1) > 1) {
      const message = "cannot be true in a rule that needs several approvals";
      context.addIssue({ code: "custom", path: [key], message });
    }
  }
});

export const rules = orEmpty(z.array(rule.meta({ title: "rule" })), []);

export type Rule = z.output<typeof rule> & { commands?: string[][]; input?: Record<string, string> };
