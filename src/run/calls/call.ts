import { z } from "zod";
import type { Outcome } from "../../session/calls.js";
import { type Author, authorSchema, stored } from "../stored.js";

const decisionSchema = stored({
  result: z.enum(["allow", "deny", "answer", "error"]),
  via: z.enum(["people", "rule", "allowance", "expiry", "stop", "backend"]),
  by: z.array(z.string()),
  at: z.number(),
  /** The reason for a denial, or the result of a custom tool. */
  text: z.string().optional(),
});
export type Decision = z.output<typeof decisionSchema>;

/** A call goes open → decided → sent → settled. Only the session's own events settle it, from any stage. */
export type CallStage =
  | { kind: "open" }
  /** `attemptAt` is set while it is unknown whether the decision has arrived. */
  | { kind: "decided"; decision: Decision; attemptAt?: number }
  | { kind: "sent"; decision: Decision }
  | {
      kind: "settled";
      outcome: Outcome;
      decision?: Decision;
      /** Whether the decision may have reached the session. */
      wentOut: boolean;
      /** The outcome is that of someone's word in the Console, which came before ours. */
      overtaken?: boolean;
    };

const voteSchema = stored({
  user: z.string(),
  /** What the person was found to be when they voted. */
  standing: z.enum(["member", "guest", "outsider", "gone"]),
  groups: z.array(z.string()),
});
export type Vote = z.output<typeof voteSchema>;

const storedCall = stored({
  id: z.string(),
  call: z.string(),
  /** `gate` is our own approval of a custom tool that a rule restricts but the session does not ask about. */
  step: z.enum(["confirm", "gate", "respond"]),
  thread: z.string(),
  /** The workflow run that the thread belongs to. */
  workflow: z.string().optional(),
  /** The calling agent's name, which rules match, and its numbered label. */
  caller: z.string(),
  label: z.string(),
  tool: z.string(),
  server: z.string().optional(),
  target: z.string(),
  /** The input as the channel sees it. */
  preview: stored({ text: z.string(), cut: z.boolean(), masked: z.boolean() }),
  question: stored({ text: z.string(), choices: z.array(z.string()) }).optional(),
  openedAt: z.number(),
  /** Settled by config or by a backend, so it has no card. */
  silent: z.boolean(),
  /** It is put to people for an answer, and no approval came before. */
  unapproved: z.boolean().optional(),
  /** The people whom its card mentions. Empty for all but the first of a burst. */
  notifies: z.array(z.string()),
  /** A digest of the config's terms when people were last asked, and everyone who was. */
  asked: stored({ terms: z.string(), audience: z.array(z.string()) }).optional(),
  votes: z.array(voteSchema),
  reminded: z.boolean().optional(),
  escalated: z.boolean().optional(),
  /** Whose Stop came before the call was settled. No Allow goes out after that. */
  stoppedBy: authorSchema.optional(),
  // The stage, as it is stored.
  decision: decisionSchema.optional(),
  attemptAt: z.number().optional(),
  sent: z.boolean().optional(),
  outcome: z.enum(["allowed", "denied", "answered", "closed"]).optional(),
  overtaken: z.boolean().optional(),
});

export const callSchema = storedCall.transform((call) => {
  const { decision, attemptAt, sent, outcome, overtaken, ...record } = call;
  return { ...record, stage: stageOf(call) };
});

/** One thing to decide about one call. */
export interface CallRecord extends z.output<typeof callSchema> {
  /** The whole input, for rules that read it. It is stored once, apart from the record, which changes often. */
  input?: unknown;
}
export type Step = CallRecord["step"];

function stageOf({ decision, attemptAt, sent, outcome, overtaken }: z.output<typeof storedCall>): CallStage {
  if (outcome) return { kind: "settled", outcome, decision, wentOut: !!(sent || attemptAt), overtaken };
  if (!decision) return { kind: "open" };
  return sent ? { kind: "sent", decision } : { kind: "decided", decision, attemptAt };
}

export function toStoredCall({ stage, input: _, ...record }: CallRecord): z.input<typeof callSchema> {
  switch (stage.kind) {
    case "open":
      return record;
    case "decided":
      return { ...record, decision: stage.decision, attemptAt: stage.attemptAt };
    case "sent":
      return { ...record, decision: stage.decision, sent: true };
    case "settled": {
      const { outcome, decision, wentOut, overtaken } = stage;
      return { ...record, outcome, decision, sent: wentOut, overtaken };
    }
  }
}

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
export function cancelledBy(record: CallRecord): Author | undefined {
  const { stage, stoppedBy } = record;
  const ranAnyway =
    stage.kind === "settled" &&
    (stage.outcome === "allowed" || (stage.outcome === "answered" && stage.overtaken));
  return decisionOf(record)?.via === "stop" && !ranAnyway
    ? (stoppedBy ?? { id: "", name: "someone" })
    : undefined;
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
export function withAttempt(record: CallRecord, attemptAt: number | undefined): CallRecord {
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

export function asSettled(record: CallRecord, outcome: Outcome, overtaken?: boolean): CallRecord {
  const decision = decisionOf(record);
  return { ...record, stage: { kind: "settled", outcome, decision, wentOut: wentOut(record), overtaken } };
}

/** Whether a Stop keeps this decision from going out: an Allow, or a person's words. */
export function yieldsToStop({ result, via, text }: Decision): boolean {
  return result === "allow" || (via === "people" && !!text);
}

/** Turns an open call, or such a decision that has not gone out, into a denial. Any other is only marked. */
export function asStopped(record: CallRecord, by: Author, at: number): CallRecord {
  const { stage } = record;
  const marked = { ...record, stoppedBy: record.stoppedBy ?? by };
  const isCancelled = stage.kind === "decided" && yieldsToStop(stage.decision) && !wentOut(record);
  if (!isOpen(record) && !isCancelled) return marked;
  return withDecision(marked, { result: "deny", via: "stop", by: [], at, text: "The run was stopped." });
}
