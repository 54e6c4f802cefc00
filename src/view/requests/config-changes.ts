/** What a run says when the config has changed under it. Escaped mrkdwn. */
import type { CallRecord } from "../../run/calls/call.js";
import type { Posted } from "../../run/delivery.js";
import type { NoWorkCause, Run } from "../../run/run.js";
import { code } from "../blocks.js";
import { clip, escapeText } from "../text/escape.js";
import { linkToRequest, mentions, plural } from "../words.js";

const GAPS_CHARS = 2_000;

const NO_WORK: Record<NoWorkCause, string> = {
  rules: "its session could get past the rules that are now in force",
  "channel-shared": "its channel is now shared with another organisation (`allow_shared_channels`)",
  "agent-gone": "its agent is no longer in the config",
  "vault-unmapped": "the vault that it uses is no longer its requester's (`personal_vaults`)",
};

export function noWorkLine(cause: NoWorkCause): string {
  return `This run takes no more work, since ${NO_WORK[cause]}. Start a new one, or ask the operator.`;
}

export function agentGoneLine(agent: string): string {
  return `The agent ${code(agent)} is no longer in the config, so its rules are unknown and nothing can be allowed or answered. Deny this, stop the run, or ask the operator to put the agent back.`;
}

export function newApproversNote(
  run: Run,
  [first, ...rest]: [CallRecord, ...CallRecord[]],
  to: string[],
  card: Posted | undefined,
): string {
  const what =
    rest.length > 0 ? plural(rest.length + 1, "open request") : `the request for ${code(first.tool)}`;
  return `🔔 ${mentions(to)} The config has changed, and you are now asked to decide ${what}.${linkToRequest(run, card)}`;
}

export function rulesBypassedNote(gaps: string[], to: string[], isStopping: boolean): string {
  const what = isStopping ? "I am stopping this run" : "This run cannot go on";
  return [
    `⏹️ ${what}: the config has changed, and its session could get past the rules. ${mentions(to)}`.trim(),
    escapeText(clip(gaps.join("\n"), GAPS_CHARS)),
    "A session keeps the agent that it started with, so start a new run once that is mended.",
  ].join("\n");
}
