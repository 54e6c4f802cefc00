import { z } from "zod";
import { count, flag, orEmpty, pattern, person, section, text } from "./values.js";

const ASKING_KEYS = ["approvers", "self_approval", "approvals", "batch", "allowance"] as const;

/** The programs that have a table in `policy/programs/`. */
export const PROGRAM_NAMES = [
  ...["basename", "cat", "cd", "cut", "date", "df", "diff", "dirname", "du", "echo", "find", "git"],
  ...["grep", "head", "id", "jq", "kubectl", "ls", "nl", "pwd", "realpath", "rg", "sed", "sha256sum"],
  ...["sort", "stat", "tail", "tr", "true", "uname", "uniq", "wc", "which", "whoami"],
] as const;

export type ProgramName = (typeof PROGRAM_NAMES)[number];

const READ_ONLY = `must be true, or a list of programs from: ${PROGRAM_NAMES.join(", ")}`;

const readOnly = z
  .union([z.literal(true), z.array(z.enum(PROGRAM_NAMES)).min(1, READ_ONLY)], READ_ONLY)
  .meta({ title: "true or list" });

const commandPrefix = text
  .regex(
    /^[^*?$`"'‘’“”„\\|&;<>()]+$/,
    "must be the first words of one command, such as kubectl get, with no *, quotes or operators",
  )
  .refine(
    (prefix) => !/[–—\p{Cf}]/u.test(prefix),
    "has a long dash or an invisible character, as pasted text may. Type it again",
  )
  .transform((prefix) => prefix.split(/\s+/));

const rule = section({
  tool: pattern.default("*").describe("The tool's name. `*` stands for any run of characters."),
  server: pattern.optional().describe("Match only the tools of this MCP server. Takes `*`."),
  agent: pattern
    .optional()
    .describe("Match only calls by the agent of this name, as its cards show it. Takes `*`."),
  read_only: readOnly
    .optional()
    .describe(
      "For `bash`: match only commands that are known to read and do nothing else. A list names the programs.",
    ),
  commands: z
    .array(commandPrefix)
    .min(1, "must list a command")
    .optional()
    .describe("For `bash`: match only these commands, each given by its first words, such as `kubectl get`."),
  input: z
    .record(pattern, pattern)
    .refine((fields) => Object.keys(fields).length > 0, "must name a field")
    .optional()
    .describe("For any other tool: match only if each of these top-level fields fits. Takes `*`."),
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
  const tool = value.tool.toLowerCase();
  for (const key of ["commands", "read_only"] as const) {
    if (value[key] && (tool !== "bash" || value.server)) {
      const message = "needs tool: bash and no server. For any other tool, use input";
      context.addIssue({ code: "custom", path: [key], message });
    }
  }
  if (value.read_only && (value.commands || value.deny)) {
    const message = value.commands
      ? "cannot be combined with commands. Write a rule for each"
      : "cannot be combined with deny, which any unknown flag would get past. Use commands";
    context.addIssue({ code: "custom", path: ["read_only"], message });
  }
  if (value.input && !value.server && (tool === "bash" || (tool === "*" && "command" in value.input))) {
    const message =
      'cannot match bash, where a pattern would also fit "ls; reboot". Use commands, with tool: bash';
    context.addIssue({ code: "custom", path: ["input"], message });
  }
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

export type Rule = z.output<typeof rule>;
