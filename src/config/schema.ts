import { z } from "zod";
import { agentSchema, type References } from "./agent-schema.js";
import { apiClientsSchema } from "./api-clients.js";
import { channelOnlyKeys } from "./channel-only.js";
import { channelsSchema, splitChannels } from "./channels.js";
import { personalVaultsSchema } from "./connections.js";
import { rules } from "./rule.js";
import { runbooksSchema } from "./runbook.js";
import {
  cents,
  count,
  durationMs,
  flag,
  httpUrl,
  orEmpty,
  person,
  section,
  text,
  userOrGroup,
} from "./values.js";

export type { AgentConfig } from "./agent-schema.js";
export type { Rule } from "./rule.js";

export const DEFAULT_MAX_BUDGET_CENTS = 10_000;

const MIN_RETENTION_MS = 12 * 3_600_000;

const CHANNEL_DEFAULTS = {
  budget_cents: 1000,
  approvers: ["requester"],
  allow_guests: false,
  allow_outsiders: false,
  allow_shared_channels: false,
  subagent_threads: "here",
  remind_after_ms: 10 * 60_000,
  escalate_to: [] as string[],
  wake_on: [] as string[],
};

/** Drops unset keys, which would otherwise hide a default when spread over it. */
function withoutUnset<Value extends object>(value: Value): Partial<Value> {
  return Object.fromEntries(
    Object.entries(value).filter(([, entry]) => entry !== undefined),
  ) as Partial<Value>;
}

/** The keys that `defaults` and a channel both take. */
function policySchema({ agentName }: References) {
  const people = z.array(person);
  return section({
    agent: agentName.describe(
      "The agent that runs without `--agent`. Default: the only one, if there is one.",
    ),
    agents: z.array(agentName).describe("The agents that may run here. Default: all."),
    instructions: text
      .max(10_000, "must be at most 10,000 characters")
      .describe("Text that opens the first message of every run here. Default: none."),
    budget_usd: cents.describe("A run's budget without `--budget`. Default: 10."),
    max_budget_usd: cents.describe(
      "The most that a run may be given. Default: 100, or `budget_usd` if larger.",
    ),
    daily_budget_usd: cents.describe("The cap on what is spent here in one UTC day. Default: none."),
    monthly_budget_usd: cents.describe("The same for one calendar month. Default: none."),
    exempt_from_workspace_cap: flag.describe("Start runs here even at the workspace's caps. Default: false."),
    starters: people.describe("Who may start a run. Default: everyone who is admitted here."),
    approvers: people
      .min(1, "must name someone")
      .describe("Who decides a call that no rule gives to others. Default: `[requester]`."),
    steerers: people.describe("Who may reply to a run. Default: the requester and the approvers."),
    stoppers: people.describe(
      "Who may stop a run, besides admins. Default: the requester and the approvers.",
    ),
    budget_raisers: people.describe("Who may raise a budget. Default: the requester and the approvers."),
    attachers: people.describe("Who may bring a session in with `/agent attach`. Default: the admins."),
    allow_guests: flag.describe("Admit the workspace's guests. Default: false."),
    allow_outsiders: flag.describe("Admit people from other organisations. Default: false."),
    allow_shared_channels: flag.describe("Run in channels shared with other organisations. Default: false."),
    subagent_threads: text
      .regex(/^(here|[CG][A-Z0-9]+)$/, "must be here, or a channel id (C…)")
      .describe("Where subagents' cards and threads go: `here` (the default), or a channel id."),
    wake_on: z
      .array(text.regex(/^B[A-Z0-9]+$/, "must be a bot id (B…), not a name"))
      .describe("The bots whose replies in a run's thread end its wait. Default: none."),
    remind_after: durationMs.describe("When to remind approvers of an open call. Default: 10m."),
    escalate_after: durationMs.describe("When to send a DM to `escalate_to`. Default: never."),
    escalate_to: z.array(userOrGroup).describe("The users and user groups who get that DM."),
    escalation_may_approve: flag.describe(
      "Once it is sent, they may decide that call as the `approvers` may, unless its rule has a list. Default: false.",
    ),
    expire_after: durationMs.describe("When an open call is denied for want of an answer. Default: never."),
  })
    .partial()
    .extend({ rules: rules.describe("Rules for runs here. A channel's are tried before the defaults'.") });
}

function withCaps<Keys extends { daily_budget_usd?: number | null; monthly_budget_usd?: number | null }>(
  keys: Keys,
) {
  const { daily_budget_usd, monthly_budget_usd, ...rest } = keys;
  return {
    ...rest,
    ...withoutUnset({
      daily_budget_cents: daily_budget_usd ?? undefined,
      monthly_budget_cents: monthly_budget_usd ?? undefined,
    }),
  };
}

/** Amounts and times have been parsed, so their keys take the new units. */
function withUnits<Keys extends z.output<ReturnType<typeof policySchema>>>(keys: Keys) {
  const { budget_usd, max_budget_usd, remind_after, escalate_after, expire_after, ...rest } = keys;
  return {
    ...withCaps(rest),
    ...withoutUnset({
      budget_cents: budget_usd,
      max_budget_cents: max_budget_usd,
      remind_after_ms: remind_after,
      escalate_after_ms: escalate_after,
      expire_after_ms: expire_after,
    }),
  };
}

const limits = section({
  message_chars: count.prefault(40_000).describe("The longest prompt or reply."),
  held_replies: count.prefault(20).describe("The most replies that one run holds while it cannot take them."),
  runs_per_person: count.prefault(25).describe("The most runs that one person or API client has at work."),
  live_runs: count.prefault(2000).describe("The most runs at work in the workspace."),
  schedules_per_channel: count.prefault(10).describe("The most schedules that people make in one channel."),
  schedules_per_person: count.prefault(10).describe("The most schedules that one person has."),
  schedule_gap_minutes: count
    .prefault(15)
    .describe("The least time between the firings of a schedule made in Slack."),
  wakes: count.prefault(25).describe("The most times that a run is woken between people's messages."),
  file_mb: count.prefault(100).describe("The largest file carried either way, in megabytes."),
});

export function configSchema(references: References) {
  const policy = policySchema(references);
  const channel = orEmpty(policy.extend(channelOnlyKeys(references)).transform(withUnits), {});
  const name = text.regex(/^\S+$/, "must be one word, since people type it after --agent");
  return section({
    agents: orEmpty(z.record(name, agentSchema(references)), {}).describe(
      "The agents that people can run, by the name that `--agent` takes.",
    ),
    rubrics: references.rubrics.describe(
      "Rubrics by the name that `--rubric` takes. Each is the path of a text file, from this file's folder.",
    ),
    runbooks: runbooksSchema(references).describe(
      "Saved prompts with parameters, by the name that `--runbook` takes.",
    ),
    defaults: orEmpty(policy.transform(withUnits), {}).describe("Settings for DMs and for every channel."),
    channels: channelsSchema(channel).describe(
      "Settings by channel id, or by a name pattern such as `inc-*`. Each takes any key of `defaults`, and some of its own.",
    ),
    api_clients: orEmpty(apiClientsSchema(references), {}).describe(
      "The systems that may start runs through the HTTP API, by name. Without any, there is no API.",
    ),
    admins: orEmpty(z.array(userOrGroup), []).describe(
      "Users and user groups who may stop any run, see all spending, and are warned of caps.",
    ),
    daily_budget_usd: cents.nullish().describe("The workspace's cap for one UTC day. Default: none."),
    monthly_budget_usd: cents
      .nullish()
      .describe("The workspace's cap for one calendar month. Default: none."),
    person_daily_budget_usd: cents.nullish().describe("Each person's cap for one UTC day. Default: none."),
    personal_vaults: personalVaultsSchema(references.resource("vault")).describe(
      "Existing vaults, by the user id of the person whose credentials they hold.",
    ),
    audit_retention: durationMs
      // Six months written as 6m would delete the log.
      .refine(
        (ms) => ms >= MIN_RETENTION_MS,
        "must be at least 12h. An m is a minute: for six months, write 180d",
      )
      .meta({ title: "duration" })
      .prefault("365d")
      .describe("How long the audit log and the usage log are kept. At least 12h."),
    console_url: httpUrl
      .prefault("https://platform.claude.com/workspaces/default/sessions")
      .transform((url) => url.replace(/\/+$/, ""))
      .describe("Where a run card's Console link points, less the session id."),
    limits: orEmpty(limits, {}).describe("Past one of these, a request is refused and the limit is named."),
  }).transform(({ defaults, channels, person_daily_budget_usd, audit_retention, ...rest }) => ({
    ...withCaps(rest),
    ...splitChannels(channels),
    defaults: { ...CHANNEL_DEFAULTS, ...defaults },
    ...withoutUnset({ person_daily_budget_cents: person_daily_budget_usd ?? undefined }),
    audit_retention_ms: audit_retention,
  }));
}

export type Config = z.output<ReturnType<typeof configSchema>>;
