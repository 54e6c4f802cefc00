/** What a change to a run adds to the usage ledger. */

import { z } from "zod";
import { combineTokens, latestTokens, NO_TOKENS, tokensSchema } from "../../session/tokens.js";
import { ledgerCents, ledgerTokens } from "../adoption.js";
import { awaitsPerson } from "../calls/call.js";
import type { Snapshot } from "../change.js";
import { originName } from "../run.js";
import { type RunState, runStateOf } from "../run-state.js";
import { stored } from "../stored.js";
import { dayOf } from "./spending.js";

/** Every state is named, so that a new one cannot pass for an open run. */
const IS_RESULT: Record<string, boolean> = {
  done: true,
  met: true,
  "not-met": true,
  ungraded: true,
  stopped: true,
  failed: true,
  expired: true,
  "not-started": true,
  starting: false,
  working: false,
  waiting: false,
  paused: false,
  "workflow-paused": false,
  stopping: false,
  closing: false,
  ended: false,
} satisfies Record<RunState["kind"], boolean>;

const amountsSchema = z.object({ costCents: z.number(), tokens: tokensSchema, waitedMs: z.number() });
export type Amounts = z.output<typeof amountsSchema>;

export const NOTHING: Amounts = { costCents: 0, tokens: NO_TOKENS, waitedMs: 0 };

/** What one run used on one day, for one person. */
export const usageEntrySchema = stored({
  run: z.string(),
  /** Counts the run's entries from 0. The last has its outcome and its feedback as they now stand. */
  part: z.number(),
  day: z.string(),
  channel: z.string(),
  channelName: z.string().optional(),
  user: z.string().optional(),
  userName: z.string().optional(),
  agent: z.string(),
  agentVersion: z.number().optional(),
  origin: z.string(),
  outcome: z.string(),
  up: z.number(),
  down: z.number(),
  /** What people gave with their 👎. */
  reasons: z.array(z.string()).optional(),
  used: amountsSchema,
});
export type UsageEntry = z.output<typeof usageEntrySchema>;

/**
 * How much of a run is in the ledger. Entries are worked out from this, and not from the run's last state, because
 * a worker of the first release raises a run's cost without booking it.
 */
export const bookedSchema = stored({
  total: amountsSchema,
  last: usageEntrySchema,
  waitingSince: z.number().optional(),
});
export type Booked = z.output<typeof bookedSchema>;

function combineAmounts(a: Amounts, b: Amounts, combine: (a: number, b: number) => number): Amounts {
  return {
    costCents: combine(a.costCents, b.costCents),
    tokens: combineTokens(a.tokens, b.tokens, combine),
    waitedMs: combine(a.waitedMs, b.waitedMs),
  };
}

export function addAmounts(a: Amounts, b: Amounts): Amounts {
  return combineAmounts(a, b, (x, y) => x + y);
}

/** Brings the ledger's view of a run up to this snapshot. Booking the same snapshot again adds nothing. */
export function book(booked: Booked | undefined, snapshot: Snapshot, atMs: number): Booked {
  const { run } = snapshot;
  const before = booked?.total ?? NOTHING;
  const { waitingSince, endedWaitMs } = waitOf(booked, snapshot, atMs);
  const total = {
    costCents: Math.max(before.costCents, ledgerCents(run)),
    tokens: latestTokens(before.tokens, ledgerTokens(run)),
    waitedMs: before.waitedMs + endedWaitMs,
  };
  const added = combineAmounts(total, before, (now, earlier) => now - earlier);
  const payer = { day: dayOf(atMs), user: run.requester, userName: run.requesterName };
  const { part, day, user, userName, used } = entryFor(booked?.last, payer, added);
  const last = { ...describe(snapshot, booked?.last.outcome), part, day, user, userName, used };
  return { total, last, waitingSince };
}

type Payer = Pick<UsageEntry, "day" | "user" | "userName">;

/** A new entry begins when something is used on another day, or after a takeover. */
function entryFor(
  last: UsageEntry | undefined,
  payer: Payer,
  added: Amounts,
): Payer & Pick<UsageEntry, "part" | "used"> {
  if (!last) return { ...payer, part: 0, used: added };
  const isSame = last.day === payer.day && last.user === payer.user;
  return isSame || isNothing(added)
    ? { ...last, used: addAmounts(last.used, added) }
    : { ...payer, part: last.part + 1, used: added };
}

function isNothing({ costCents, tokens, waitedMs }: Amounts): boolean {
  return [costCents, waitedMs, ...Object.values(tokens)].every((amount) => amount === 0);
}

/** A run waits while any request is open, so requests that overlap count once. */
function waitOf(
  booked: Booked | undefined,
  { calls }: Snapshot,
  atMs: number,
): { waitingSince?: number; endedWaitMs: number } {
  const open = [...calls.values()].filter(awaitsPerson);
  if (open.length === 0) return { endedWaitMs: Math.max(0, atMs - (booked?.waitingSince ?? atMs)) };
  const beganAt = booked ? atMs : Math.min(...open.map(({ openedAt }) => openedAt));
  return { waitingSince: booked?.waitingSince ?? beganAt, endedWaitMs: 0 };
}

function describe(snapshot: Snapshot, earlierOutcome?: string) {
  const { run } = snapshot;
  const { origin } = run;
  const votes = Object.values(run.feedback ?? {});
  const reasons = votes.flatMap(({ reason }) => reason ?? []);
  return {
    run: run.id,
    channel: run.channel,
    channelName: run.channelName,
    agent: run.agent,
    agentVersion: run.agentVersion,
    // A session's name is its id, which would make every such run an origin of its own.
    origin: origin.kind === "session" ? origin.kind : originName(origin),
    outcome: outcomeOf(snapshot, earlierOutcome),
    up: votes.filter(({ vote }) => vote === "up").length,
    down: votes.filter(({ vote }) => vote === "down").length,
    reasons: reasons.length > 0 ? reasons : undefined,
  };
}

/** Closing a run that had come to a result does not change that result. */
function outcomeOf(snapshot: Snapshot, earlier = "open"): string {
  const { kind } = runStateOf(snapshot);
  if (kind === "closing") return earlier;
  if (kind === "ended") return IS_RESULT[earlier] ? earlier : kind;
  return kind === "paused" || IS_RESULT[kind] ? kind : "open";
}

/** Whether a change touches anything that the ledger holds. Most do not. */
export function changesUsage(before: Snapshot, after: Snapshot): boolean {
  const facts = (snapshot: Snapshot): string => JSON.stringify(book(undefined, snapshot, 0));
  return facts(before) !== facts(after);
}
