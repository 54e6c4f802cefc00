import { z } from "zod";
import type { Outcome } from "../../session/calls.js";
import { type Stopper, stopperSchema } from "../author.js";
import { rawTextSchema } from "../text.js";
import { type SharedMs, sharedMsSchema } from "../time.js";

const decisionFields = {
  by: z.array(z.string()),
  at: sharedMsSchema,
  /** The reason for a denial, or the result of a custom tool. */
  text: rawTextSchema.optional(),
};

/** Each way of deciding has only the results that it can give. */
export const decisionSchema = z.discriminatedUnion("via", [
  z.object({
    ...decisionFields,
    via: z.literal("people"),
    result: z.enum(["allow", "deny", "answer", "error"]),
  }),
  z.object({ ...decisionFields, via: z.literal("rule"), result: z.enum(["allow", "deny"]) }),
  z.object({ ...decisionFields, via: z.literal("allowance"), result: z.literal("allow") }),
  z.object({ ...decisionFields, via: z.literal(["expiry", "stop"]), result: z.literal("deny") }),
  z.object({ ...decisionFields, via: z.literal("backend"), result: z.enum(["answer", "error"]) }),
]);
export type Decision = z.output<typeof decisionSchema>;

/** A call goes open → decided → sent → settled. Only the session's own events settle it, from any stage. */
const stageSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("open") }),
  /** `attemptAt` is set while it is unknown whether the decision has arrived. */
  z.object({ kind: z.literal("decided"), decision: decisionSchema, attemptAt: sharedMsSchema.optional() }),
  z.object({ kind: z.literal("sent"), decision: decisionSchema }),
  z.object({
    kind: z.literal("settled"),
    outcome: z.enum(["allowed", "denied", "answered", "closed"]),
    decision: decisionSchema.optional(),
    /** Whether the decision may have reached the session. */
    wentOut: z.boolean(),
    /** The outcome is that of someone's word in the Console, which came before ours. */
    overtaken: z.boolean().optional(),
  }),
]);
export type CallStage = z.output<typeof stageSchema>;

const voteSchema = z.object({
  user: z.string(),
  /** What the person was found to be when they voted. */
  standing: z.enum(["member", "guest", "outsider", "gone"]),
  groups: z.array(z.string()),
});
export type Vote = z.output<typeof voteSchema>;

export const callSchema = z.object({
  id: z.string(),
  call: z.string(),
  /** `gate` is our own approval of a custom tool that a rule restricts but the session does not ask about. */
  step: z.enum(["confirm", "gate", "respond"]),
  thread: z.string(),
  /** The workflow run that the thread belongs to. */
  workflow: z.string().optional(),
  /** The calling agent's name, which rules match, and its numbered label. */
  caller: rawTextSchema,
  label: rawTextSchema,
  tool: rawTextSchema,
  server: z.string().optional(),
  target: rawTextSchema,
  /** The input as the channel sees it. */
  preview: z.object({ text: rawTextSchema, cut: z.boolean(), masked: z.boolean() }),
  question: z.object({ text: rawTextSchema, choices: z.array(z.string()) }).optional(),
  openedAt: sharedMsSchema,
  /** Settled by config or by a backend, so it has no card. */
  silent: z.boolean(),
  /** It is put to people for an answer, and no approval came before. */
  unapproved: z.boolean().optional(),
  /** The people whom its card mentions. Empty for all but the first of a burst. */
  notifies: z.array(z.string()),
  /** A digest of the config's terms when people were last asked, and everyone who was. */
  asked: z.object({ terms: z.string(), audience: z.array(z.string()) }).optional(),
  /** Set if it is open to approvers who cannot see its run's DM. These get it in a DM of their own. */
  forwardedTo: z.array(z.string()).optional(),
  votes: z.array(voteSchema),
  reminded: z.boolean().optional(),
  escalated: z.boolean().optional(),
  /** Whose Stop came before the call was settled. No Allow goes out after that. */
  stoppedBy: stopperSchema.optional(),
  /** Its card was read back from Slack after a loss. If that names no decision, we cannot say whose it was. */
  isRecalled: z.boolean().optional(),
  /** It is settled, counted and shown for good, so an owner reads it only along with its call. */
  isSealed: z.boolean().optional(),
  stage: stageSchema,
});

/** One thing to decide about one call. */
export interface CallRecord extends z.output<typeof callSchema> {
  /** The whole input, for rules that read it. It is stored once, apart from the record, which changes often. */
  input?: unknown;
}
export type Step = CallRecord["step"];

export const STEPS = callSchema.shape.step.options;

export function recordId(step: Step, call: string): string {
  return `${step}-${call}`;
}

export function isOpen({ stage }: CallRecord): boolean {
  return stage.kind === "open";
}

/** Open, and up to a person. */
export function awaitsPerson(record: CallRecord): boolean {
  return isOpen(record) && !record.silent;
}

export function isSettled({ stage }: CallRecord): boolean {
  return stage.kind === "settled";
}

export function decisionOf(record: CallRecord | undefined): Decision | undefined {
  return record?.stage.kind === "open" ? undefined : record?.stage.decision;
}

export function settledAs(record: CallRecord | undefined): Outcome | undefined {
  return record?.stage.kind === "settled" ? record.stage.outcome : undefined;
}

/** Whose Stop kept the call from running, unless a word from the Console came first. */
export function cancelledBy(record: CallRecord): Stopper | undefined {
  const { stage, stoppedBy } = record;
  const ranAnyway =
    stage.kind === "settled" &&
    (stage.outcome === "allowed" || (stage.outcome === "answered" && stage.overtaken));
  return decisionOf(record)?.via === "stop" && !ranAnyway ? stoppedBy : undefined;
}

/** Whether a decision may have reached the session. */
export function wentOut({ stage }: CallRecord): boolean {
  if (stage.kind === "settled") return stage.wentOut;
  return stage.kind === "sent" || (stage.kind === "decided" && stage.attemptAt !== undefined);
}

export function withDecision(record: CallRecord, decision: Decision): CallRecord {
  return { ...record, stage: { kind: "decided", decision } };
}

/** Notes an attempt to send the decision, or that the last one is known to have failed. */
export function withAttempt(record: CallRecord, attemptAt: SharedMs | undefined): CallRecord {
  return record.stage.kind === "decided" ? { ...record, stage: { ...record.stage, attemptAt } } : record;
}

export function asSent(record: CallRecord): CallRecord {
  const { stage } = record;
  return stage.kind === "decided" ? { ...record, stage: { kind: "sent", decision: stage.decision } } : record;
}

/** For a decision that the session will not take. */
export function reopened(record: CallRecord): CallRecord {
  return { ...record, votes: [], stage: { kind: "open" } };
}

/** A backend's reply is not kept, since it can hold what was read in Slack or in the operator's services. */
export function asSettled(record: CallRecord, outcome: Outcome, overtaken?: boolean): CallRecord {
  const made = decisionOf(record);
  const decision = made?.via === "backend" ? { ...made, text: undefined } : made;
  return { ...record, stage: { kind: "settled", outcome, decision, wentOut: wentOut(record), overtaken } };
}

/** Whether a Stop keeps this decision from going out: an Allow, or a person's words. */
export function yieldsToStop({ result, via, text }: Decision): boolean {
  return result === "allow" || (via === "people" && !!text);
}

/** Turns an open call, or such a decision that has not gone out, into a denial. Any other is only marked. */
export function asStopped(record: CallRecord, by: Stopper, at: SharedMs): CallRecord {
  const { stage } = record;
  const marked = { ...record, stoppedBy: record.stoppedBy ?? by };
  const isCancelled = stage.kind === "decided" && yieldsToStop(stage.decision) && !wentOut(record);
  if (!isOpen(record) && !isCancelled) return marked;
  return withDecision(marked, { result: "deny", via: "stop", by: [], at, text: "The run was stopped." });
}
