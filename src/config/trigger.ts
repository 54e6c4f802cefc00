import type { References } from "./agent-schema.js";
import { runOptionKeys, withBudgetCents } from "./run-options.js";
import { TASK_KEYS } from "./runbook.js";
import { count, durationMs, oneOrMore, pattern, section, text } from "./values.js";

const DEFAULT_COOLDOWN_MS = 30 * 60_000;
/** Well within the time for which Redis remembers which run an alert started. */
const MAX_COOLDOWN_MS = 24 * 3_600_000;
const DEFAULT_MAX_PER_HOUR = 10;
const ALERT_KEYS = ["match", "except", "resolved", "group_by", "cooldown", "max_per_hour"] as const;

/** Slack's legacy Incoming WebHooks, Outgoing WebHooks and Bots. All of their configurations share the one app id. */
const SHARED_APPS = ["A0F7XDUAZ", "A0F7VRG6Q", "A0F7YS25R"];

/** Whether anyone who may add an integration can post under this app id. */
export function isSharedApp(id: string): boolean {
  return SHARED_APPS.includes(id);
}

const sender = text
  .regex(
    /^[AB][A-Z0-9]+$/,
    "must be a bot id (B…) or an app id (A…), not a name or a user id. `switchboard ids` lists them.",
  )
  .refine((id) => !isSharedApp(id), {
    error: ({ input: id }) =>
      `is ${id}, the app id of a legacy integration, under which anyone who adds one could start runs. Use the bot id (B…) of your own: \`switchboard ids ${id}\` lists them.`,
  });

const emoji = text
  .regex(/^:?[^\s:\p{Extended_Pictographic}]+:?$/u, "must be an emoji's name, such as robot_face")
  .overwrite((name) => name.replaceAll(":", "").toLowerCase());

export function triggerSchema(references: References) {
  return section({
    from: oneOrMore(sender).optional().describe("The bots (B…) and apps (A…) whose messages start a run."),
    reaction: emoji.optional().describe("In place of `from`: the emoji with which a person starts a run."),
    prompt: text
      .optional()
      .describe(
        "What the agent is asked to do, unless there is a `runbook`. The message is quoted beside it.",
      ),
    ...TASK_KEYS,
    match: oneOrMore(pattern)
      .optional()
      .describe("All of the message's text must fit one of these. Takes `*`. Default: any message."),
    except: oneOrMore(pattern).optional().describe("A message that fits one of these starts nothing."),
    resolved: oneOrMore(pattern)
      .optional()
      .describe(
        "A message that fits one of these resolves its alert, as `[RESOLVED]` and the like always do.",
      ),
    group_by: oneOrMore(pattern)
      .optional()
      .describe(
        "The labels or fields whose values make two alerts the same. Default: the title and the body.",
      ),
    cooldown: durationMs
      .refine((ms) => ms <= MAX_COOLDOWN_MS, "must be at most 24h")
      .optional()
      .meta({ title: "duration" })
      .describe(
        "For how long the same alert goes to its run, and starts no other. Default: 30m. At most 24h.",
      ),
    max_per_hour: count
      .optional()
      .describe("The most runs and updates that its alerts start in any hour. Default: 10."),
    ...runOptionKeys(references),
  })
    .superRefine((trigger, context) => {
      if (Boolean(trigger.from) === Boolean(trigger.reaction))
        context.addIssue({ code: "custom", message: "needs either from or reaction, and not both" });
      for (const key of ALERT_KEYS.filter((key) => !trigger.from && trigger[key] !== undefined))
        context.addIssue({ code: "custom", path: [key], message: "goes only with from" });
    })
    .transform(
      ({
        prompt = "",
        from = [],
        match = ["*"],
        except = [],
        resolved = [],
        group_by = [],
        cooldown,
        max_per_hour,
        ...rest
      }) => ({
        ...withBudgetCents(rest),
        prompt,
        from,
        match,
        except,
        resolved,
        group_by,
        cooldown_ms: cooldown ?? DEFAULT_COOLDOWN_MS,
        max_per_hour: max_per_hour ?? DEFAULT_MAX_PER_HOUR,
      }),
    );
}
