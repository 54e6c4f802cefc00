import { z } from "zod";
import { adoptionSchema } from "./adoption.js";
import { runAlertSchema } from "./alert.js";
import { stopperSchema } from "./author.js";
import { fileToolSchema, writeReachSchema } from "./calls/file-tools.js";
import { capSchema } from "./spending/spending.js";
import { budgetSchema, summarySchema } from "./summary.js";
import { mrkdwnSchema, rawTextSchema } from "./text.js";
import { sessionTimeSchema, sharedMsSchema, slackMsSchema } from "./time.js";
import { waitingFields } from "./waiting/wait.js";

export const SESSION_ENDINGS = ["archived", "terminated", "deleted"] as const;

/** Why a run can take no more work. */
const endingSchema = z.discriminatedUnion("code", [
  z.object({ code: z.literal(SESSION_ENDINGS) }),
  /** `by` is a name. Only a Stop before the run has a session ends it. */
  z.object({ code: z.literal(["closed", "stopped"]), by: z.string() }),
  z.object({ code: z.literal("not-started"), cause: mrkdwnSchema }),
]);
export type Ending = z.output<typeof endingSchema>;

/** A run goes starting → open → ended. It can end before it has a session, and never opens again. */
const phaseSchema = z.discriminatedUnion("kind", [
  /** `attemptAt` is set while it is unknown whether a session was created. */
  z.object({ kind: z.literal("starting"), attemptAt: sharedMsSchema.optional() }),
  z.object({ kind: z.literal("open"), session: z.string() }),
  z.object({ kind: z.literal("ended"), ending: endingSchema, session: z.string().optional() }),
]);
export type Phase = z.output<typeof phaseSchema>;

/** What started the run. */
const originSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("person") }),
  z.object({ kind: z.literal(["trigger", "schedule", "session", "client"]), name: z.string() }),
]);
export type Origin = z.output<typeof originSchema>;

/** Only a person's run is sure to have a requester. */
export type Provenance =
  { origin: Origin; requester: string } | { origin: Exclude<Origin, { kind: "person" }>; requester?: string };

const subagentSchema = z.object({
  /** The idle up to which Slack has the whole thread. */
  deliveredTo: z.string().optional(),
  costCents: z.number().optional(),
  stoppedAt: slackMsSchema.optional(),
  archived: z.boolean().optional(),
});

const allowanceSchema = z.object({
  /** The id of the call record that it was granted on. */
  id: z.string(),
  caller: z.string(),
  tool: z.string(),
  server: z.string().optional(),
  by: z.string(),
  /** A hash of the asking rules of each part of the call that it was granted on. If unreadable, it covers nothing. */
  scopes: z.array(z.string()).catch([]),
  /** The commands or fields that those rules are limited to, if all of them are. */
  only: z.array(z.string()).optional(),
});

/** The requester is asked to let in someone whose reply, at `ts`, was refused. */
const letInOfferSchema = z.object({
  user: z.string(),
  ts: z.string(),
  /** The session thread in whose Slack thread it was typed. */
  thread: z.string(),
  isAccepted: z.boolean().optional(),
});
export type LetInOffer = z.output<typeof letInOfferSchema>;

export const runFieldsSchema = z.object({
  id: z.string(),
  createdAt: z.number(),
  origin: originSchema,
  /** The names that only it may start under. If it is ever rebuilt, it takes them again. */
  once: z.array(z.string()).optional(),
  /** When it was last read back from Slack, after Redis had lost some or all of it. */
  recalledAt: sharedMsSchema.optional(),
  phase: phaseSchema,
  /** Set if the session was made elsewhere. */
  adoption: adoptionSchema.optional(),
  workspaceUrl: z.string(),
  channel: z.string(),
  /** As it was when the run began. A DM has none. */
  channelName: rawTextSchema.optional(),
  /** The ids that the channel's creator then went by: as a user, a bot, an app, and in groups. Name patterns need them. */
  channelCreator: z.array(z.string()).optional(),
  /** Whether the config named the channel by its id when the run began. Its creator was then not looked up. */
  wasListed: z.boolean().optional(),
  /** The ids that Slack had given the channel before, by which the config may still name it. */
  formerChannels: z.array(z.string()).optional(),
  /** The thread that the run was started in. Without one, it lives under its own card. */
  startedIn: z.string().optional(),
  /** Where subagents' cards go, if not to `channel`. */
  companion: z.string().optional(),
  /** The first requester, whom a takeover does not change. */
  startedBy: z.string().optional(),
  requester: z.string().optional(),
  requesterName: rawTextSchema.optional(),
  /** The people who may steer it because they were added. */
  added: z.array(z.string()).optional(),
  letInOffers: z.array(letInOfferSchema).optional(),
  /** Everyone who was ever added or its requester, once there is more than one. */
  coauthors: z.array(z.string()).optional(),
  /** The person whose own vault the session holds, for these MCP servers. No change of the config undoes it. */
  actingAs: z.object({ user: z.string(), vault: z.string(), servers: z.array(z.string()) }).optional(),
  /** In a run without a requester, this person's plain replies reach the agent as a requester's would. */
  firstSteerer: z.string().optional(),
  /** How many alerts have repeated the one that started it. */
  repeats: z.number().optional(),
  /** Set once that alert has changed or resolved. */
  alert: runAlertSchema.optional(),
  /** The agent's name in the config, and the one that the API gives it. */
  agent: z.string(),
  agentName: rawTextSchema.optional(),
  /** The version of the agent that its session was created with. */
  agentVersion: z.number().optional(),
  /** A digest of the rules that its session was last checked against, and whether none can be got past. */
  coverage: z.object({ rules: z.string().optional(), holds: z.boolean() }).optional(),
  /** The session's tools that can change files, as found by that check. */
  fileTools: z.array(fileToolSchema).optional(),
  /** Where its agents may already have written unasked, which no later change of the rules undoes. */
  unaskedWrites: writeReachSchema.optional(),
  prompt: rawTextSchema,
  /** The runbook that its prompt came from. */
  runbook: z.string().optional(),
  /** Set until a message has told the session where it works. The first prompt may never be sent. */
  briefing: z
    .object({ timezone: z.string().optional(), ownersInstructions: z.string().optional() })
    .optional(),
  /** What an API client last asked of its run: when, unless it was the prompt, and why that was not sent. */
  clientRequest: z
    .object({
      at: sharedMsSchema.optional(),
      unsent: z.object({ why: mrkdwnSchema, wasStopped: z.boolean() }).optional(),
    })
    .optional(),
  /** The memory stores that its session can change. */
  writableStores: z.array(z.string()).optional(),
  /** The budget that it started with. */
  budgetCents: budgetSchema,
  /** The cost up to which its budget is reserved. It is set while the run can spend, and counts against the limits on runs. */
  reservedToCents: z.number().optional(),
  /** The last time that a cap left it less than it wanted. */
  capped: z.object({ cap: capSchema, budgetCents: z.number(), wantedCents: z.number() }).optional(),
  repos: z.array(z.string()),
  overrides: z.array(z.string()),
  /** Reaches the requester even where the bot cannot post, for 30 minutes. */
  responseUrl: z.string().optional(),
  summary: summarySchema,
  /** The time of the last Stop, on Slack's clock: nothing typed before it is sent. */
  stoppedAt: slackMsSchema.optional(),
  /** The last Stop of the run (`main`), of each subagent and of each workflow. `through` is the session's time, in microseconds. */
  stops: z.record(z.string(), z.object({ by: stopperSchema, through: sessionTimeSchema })).optional(),
  /** The id of the last Stop that the session accepted. */
  interrupted: z.string().optional(),
  /** Set while the bot cannot post to the run's channel. */
  unseen: z.boolean().optional(),
  /** The session threads in whose Slack threads others talk, so that only mentions reach the agent. */
  crowdedThreads: z.array(z.string()).optional(),
  /** For each Slack thread, the last message that was passed on. */
  heard: z.record(z.string(), z.string()),
  /** The Slack threads that have said more since, each with the session thread that it shows. */
  skipped: z.record(z.string(), z.string()).optional(),
  allowances: z.array(allowanceSchema),
  subagents: z.record(z.string(), subagentSchema),
  /** When the coordinator was last asked to end each workflow run. */
  workflowStops: z.record(z.string(), z.number()).optional(),
  /** The turn end whose output files have all been delivered. */
  outputsAfter: z.string().optional(),
  ...waitingFields,
  /** What people made of its answer, by user id. */
  feedback: z
    .record(z.string(), z.object({ vote: z.enum(["up", "down"]), reason: z.string().optional() }))
    .optional(),
});

export type Run = z.output<typeof runFieldsSchema> & Provenance;
/** What a change can set. */
export type RunChange = Partial<Omit<Run, "id" | "origin">>;

export const runSchema = runFieldsSchema.refine(
  ({ origin, requester }) => origin.kind !== "person" || requester,
  {
    path: ["requester"],
    error: "a person's run must have one",
  },
) as z.ZodType<Run>;

export type SubagentFacts = z.output<typeof subagentSchema>;
export type Allowance = z.output<typeof allowanceSchema>;

/** A session whose creation was under way when the run ended is still recorded. */
export function withSession(phase: Phase, session: string): Phase {
  return phase.kind === "ended" ? { ...phase, session } : { kind: "open", session };
}

export function end(phase: Phase, ending: Ending): Phase {
  return { kind: "ended", ending, session: sessionOf({ phase }) };
}

export function sessionOf({ phase }: Pick<Run, "phase">): string | undefined {
  return phase.kind === "starting" ? undefined : phase.session;
}

/** For work that only a run with a session can have. */
export function requireSession(run: Run): string {
  const session = sessionOf(run);
  if (!session) throw new Error(`Run ${run.id} has no session`);
  return session;
}

/** Why the run can take no more work, if that is so. */
export function endingOf({ phase }: Pick<Run, "phase">): Ending | undefined {
  return phase.kind === "ended" ? phase.ending : undefined;
}

export function hasEnded({ phase }: Pick<Run, "phase">): boolean {
  return phase.kind === "ended";
}

/** The channel that shows a subagent's thread, or the coordinator's if none is named. */
export function channelOf(
  { channel, companion }: Pick<Run, "channel" | "companion">,
  subagent: string | undefined,
): string {
  return subagent ? (companion ?? channel) : channel;
}

/** As the audit log and the usage log write it. */
export function originName(origin: Origin): string {
  return origin.kind === "person" ? origin.kind : `${origin.kind}:${origin.name}`;
}

export function withSubagent(run: Run, thread: string, facts: SubagentFacts): Pick<Run, "subagents"> {
  return { subagents: { ...run.subagents, [thread]: { ...run.subagents[thread], ...facts } } };
}

/** Why the config in force lets a run's agent have no more work: no message, and no raise. */
export type NoWorkCause = "rules" | "agent-gone" | "vault-unmapped" | "channel-shared";
