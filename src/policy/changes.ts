/** Whether what a run worked out from an earlier config still stands. */
import { digestOf } from "../config/digest.js";
import type { Config } from "../config/schema.js";
import { awaitsPerson, type CallRecord } from "../run/calls/call.js";
import type { Snapshot } from "../run/change.js";
import type { Allowance, Run } from "../run/run.js";
import { hasItsRules } from "./allowances.js";
import { channelPolicy } from "./channel.js";
import { needsCoverage } from "./coverage.js";
import { type AgentInChannel, ruleLists } from "./rules.js";
import { termsOf } from "./terms.js";
import { dependsOnWrites } from "./unasked-writes.js";

/** Of all that the config says about an open call: who decides it, what its card offers, and its timers. */
export function termsDigest(config: Config, run: Run, record: CallRecord): string {
  const { ruling, quorums, allowance, agentGone } = termsOf(config, run, { ...record, escalated: false });
  const policy = channelPolicy(config, run);
  const timers = [policy.remind_after_ms, policy.escalate_after_ms, policy.expire_after_ms];
  const woken = policy.escalation_may_approve ? policy.escalate_to : [];
  return digestOf([ruling.kind, quorums, allowance, agentGone, timers, ...woken]);
}

export function isOutdated(config: Config, run: Run, record: CallRecord): boolean {
  return awaitsPerson(record) && record.asked?.terms !== termsDigest(config, run, record);
}

export function outdatedAllowances(config: Config, run: Run): Allowance[] {
  return run.allowances.filter((allowance) => !hasItsRules(ruleLists(config, run), allowance));
}

/** Undefined if no rule depends on what a session's tools are. */
export function rulesDigest(config: Config, setting: AgentInChannel): string | undefined {
  const lists = ruleLists(config, setting);
  // The mark sends a run back to be checked if its last check did not record its file tools.
  if (dependsOnWrites(lists)) return digestOf([lists, "file tools"]);
  return needsCoverage(config, setting) ? digestOf(lists) : undefined;
}

/** Whether the run's owner would find anything to do about this config. */
export function isBehind(config: Config, { run, calls }: Snapshot): boolean {
  return (
    run.coverage?.rules !== rulesDigest(config, run) ||
    outdatedAllowances(config, run).length > 0 ||
    [...calls.values()].some((record) => isOutdated(config, run, record))
  );
}
