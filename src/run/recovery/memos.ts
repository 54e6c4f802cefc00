/** What our messages carry in their metadata, so that Slack can give back what Redis loses. */

import { createHash } from "node:crypto";
import { z } from "zod";
import { adoptionSchema } from "../adoption.js";
import { type CallRecord, decisionOf, decisionSchema } from "../calls/call.js";
import { type Run, runFieldsSchema } from "../run.js";
import { storedBudget } from "../summary.js";
import { sessionTimeSchema } from "../time.js";
import type { Era } from "./era.js";

const { summary } = runFieldsSchema.shape;

/** What a run's card says of its run. It holds nothing that can be withdrawn, such as an allowance. */
export const cardMemoSchema = runFieldsSchema
  .pick({
    origin: true,
    phase: true,
    createdAt: true,
    once: true,
    agent: true,
    channelName: true,
    channelCreator: true,
    wasListed: true,
    formerChannels: true,
    companion: true,
    startedBy: true,
    requester: true,
    requesterName: true,
    actingAs: true,
    budgetCents: true,
    canWait: true,
    repos: true,
    runbook: true,
    overrides: true,
  })
  .extend({
    adoption: adoptionSchema.omit({ gaps: true }).optional(),
    summary: summary.pick({ status: true, detail: true, result: true }),
    waiting: runFieldsSchema.pick({ wait: true, watch: true, wakes: true }),
    /** Only to compare with. */
    grants: z.string(),
    /** The time of the session's last event when the card was drawn, in microseconds. */
    through: sessionTimeSchema,
  });
export type CardMemo = z.output<typeof cardMemoSchema>;

/** A digest of the standing allowances, which the card shows. */
export function grantsOf({ allowances }: Run): string {
  return createHash("sha1")
    .update(JSON.stringify(allowances.map(({ id }) => id)))
    .digest("base64url");
}

export function cardMemo(run: Run, through: number): CardMemo {
  return cardMemoSchema.parse({
    ...run,
    through,
    waiting: run,
    grants: grantsOf(run),
    budgetCents: storedBudget(run.budgetCents),
  });
}

/** Being added to a run, or handed it, is told in a note. Such people must never come to approve its calls. */
export const noteMemoSchema = z.object({ coauthors: z.array(z.string()) });

/** Who decided a request. It only ever labels a call that the session has settled, and is never sent. */
export const requestMemoSchema = z.object({ decision: decisionSchema.optional() });
export type RequestMemo = z.output<typeof requestMemoSchema>;

/** A card shows no more of a reason or an answer. */
const TEXT_CHARS = 201;

export function requestMemo(record: CallRecord, shown: (text: string, chars: number) => string): RequestMemo {
  const decision = decisionOf(record);
  return { decision: decision && { ...decision, text: decision.text && shown(decision.text, TEXT_CHARS) } };
}

/** The marks in which an owner keeps what it has read back from Slack. */
export const recallMark = {
  /** The era in which the run was last known to agree with Slack. */
  era: "era",
  request: (recordId: string): string => `recalled:request:${recordId}`,
  /** When a file of this name was last shared in the run's thread. */
  share: (name: string): string => `recalled:share:${name}`,
  lane: (recalledAt: number, channel: string, threadTs = ""): string =>
    `recalled:lane:${recalledAt}:${channel}:${threadTs}`,
};

/** In place of an era, on a run that has been rebuilt and has yet to have an owner. */
export const REBUILT = "-1";

/** Whether a run with this mark of its era may lack what a loss took. A run of the first era has none. */
export function isBehind(checkedIn: string | undefined, era: Era | undefined): boolean {
  return Number(checkedIn ?? 0) < (era?.loss?.at ?? 0);
}
