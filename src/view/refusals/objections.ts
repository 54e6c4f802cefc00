/** Why a person's decision on a call is turned down. */
import type { CallRecord, Vote } from "../../run/calls/call.js";
import type { Quorum } from "../../run/calls/ruling.js";
import type { Reason } from "../../run/refusal.js";
import { codeOf } from "../../run/refusal.js";
import type { Run } from "../../run/run.js";
import { resolvedLine } from "../alert.js";
import { agentGoneLine } from "../requests/config-changes.js";
import { settledLine } from "../requests/request.js";
import { people, quorums } from "../words.js";
import { ACCESS, reason } from "./refusals.js";

interface Facts {
  run: Run;
  record: CallRecord;
  standing: Vote["standing"];
  deciders: string[];
  missing: Quorum[];
}

const only = ({ deciders }: Facts): string => `Only ${people(deciders)} can decide this.`;
const needs = ({ missing, run }: Facts): string => `It needs ${quorums(missing, run.requester)}.`;

const OBJECTIONS = {
  settled: ({ record }) => `This is already settled. ${settledLine(record)}`,
  "not-admitted": (facts) => `${ACCESS.notAdmitted(facts.standing).sentence} ${only(facts)}`,
  "not-approver": only,
  "own-run": (facts) => `You cannot approve this in your own run. ${needs(facts)}`,
  voted: (facts) => `You have already approved this, and one person counts once. ${needs(facts)}`,
  unread: () => "The input is cut, so it can be allowed only from the last page of View full input.",
  "agent-gone": ({ run }) => agentGoneLine(run.agent),
  "not-alone": ({ run }) =>
    `This run acts as ${people(["requester"], run.requester)}. Only they can allow a tool for the rest of it, and only if their own approval is enough. Use Allow instead.`,
  "no-words": ({ run }) =>
    `This run acts as ${people(["requester"], run.requester)}, so only their words reach the agent. Press Deny, and give them your reason in the thread.`,
  "alert-resolved": ({ run }) => `${resolvedLine(run)} To allow this anyway, press Allow on its card.`,
  "not-offered": () => "This call's rule does not let it be decided that way.",
} satisfies Record<string, (facts: Facts) => string>;

export function objectionReason(objection: keyof typeof OBJECTIONS, facts: Facts): Reason {
  return reason(codeOf(objection), OBJECTIONS[objection](facts));
}

export const DECISION = {
  otherRunsCall: reason("other_runs_call", "That request is not part of this run, so nothing was done."),
  inputGone: reason("input_gone", "That input is no longer kept."),
  unknownChoice: reason("unknown_choice", "That is not one of this question's choices."),
  notYourReply: reason("not_your_reply", "Only the author of the held reply can send it this way."),
  noLongerHeld: reason("no_longer_held", "That reply is no longer held."),
  nothingWaiting: reason("nothing_waiting", "Nothing is waiting any more."),
  nothingTicked: reason("nothing_ticked", "Tick at least one call."),
};
