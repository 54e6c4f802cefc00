import { type Config, DEFAULT_MAX_BUDGET_CENTS, type Rule } from "../config/schema.js";
import type { Run } from "../run/run.js";
import { fitsInCase } from "./pattern.js";

/**
 * What decides which settings hold. A run is one, and keeps what its channel was when it began, so a rename changes
 * nothing for it. With `channel` alone it is that key of `channels`, as the file has it.
 */
export type Place = Pick<Run, "channel" | "channelName" | "channelCreator" | "wasListed" | "formerChannels">;

/** `label` says where the rule is in the config, such as `defaults.rules[0]`. */
export type LabelledRule = Rule & { label: string };

/** The settings in force in one channel or DM. */
export interface ChannelPolicy {
  agent: string | undefined;
  agents: string[];
  instructions?: string;
  budget_cents: number;
  max_budget_cents: number;
  daily_budget_cents?: number;
  monthly_budget_cents?: number;
  exempt_from_workspace_cap?: boolean;
  starters: string[];
  approvers: string[];
  steerers: string[];
  stoppers: string[];
  budget_raisers: string[];
  attachers?: string[];
  owners?: string[];
  reads?: string[];
  allow_guests: boolean;
  allow_outsiders: boolean;
  allow_shared_channels: boolean;
  /** `here`, or a channel id. */
  subagent_threads: string;
  wake_on: string[];
  remind_after_ms: number;
  escalate_after_ms?: number;
  escalate_to: string[];
  escalation_may_approve?: boolean;
  expire_after_ms?: number;
  rules: LabelledRule[];
}

export function labelled(rules: Rule[], owner: string): LabelledRule[] {
  return rules.map((rule, index) => ({ ...rule, label: `${owner}.rules[${index}]` }));
}

/** The patterns that a name fits, in the file's order. */
export function patternsFor({ patterns }: Config, name: string): string[] {
  return Object.keys(patterns).filter((key) => fitsInCase(key.replace(/^#/, "").toLowerCase(), name));
}

/** The key under `channels` that holds there, if any: the id, or else the first pattern. */
export function sectionKey(
  config: Config,
  { channel, channelName = "", channelCreator = [], wasListed, formerChannels = [] }: Place,
): string | undefined {
  if (Object.hasOwn(config.patterns, channel)) return channel;
  const id = [channel, ...formerChannels].find((each) => Object.hasOwn(config.channels, each));
  if (id || !channelName) return id;
  // The operator vouched for a channel that was listed, so its open runs go over to the pattern that replaces its id.
  return patternsFor(config, channelName).find(
    (key) => wasListed || config.patterns[key]?.created_by?.some((id) => channelCreator.includes(id)),
  );
}

/** For a channel that has no run in hand, `placeOf` finds the place. */
export function channelPolicy(config: Config, place: Place): ChannelPolicy {
  const key = sectionKey(config, place) ?? "";
  const channel = config.channels[key] ?? config.patterns[key];
  const merged = { ...config.defaults, ...channel };
  const agents = merged.agents ?? Object.keys(config.agents);
  const involved = [...new Set(["requester", ...merged.approvers])];
  const onlyAgent = agents.length === 1 ? agents[0] : undefined;
  return {
    max_budget_cents: Math.max(DEFAULT_MAX_BUDGET_CENTS, merged.budget_cents),
    starters: merged.allow_guests || merged.allow_outsiders ? ["anyone"] : ["members"],
    steerers: involved,
    stoppers: involved,
    budget_raisers: involved,
    ...merged,
    agents,
    agent: merged.agent && agents.includes(merged.agent) ? merged.agent : onlyAgent,
    rules: [
      ...labelled(channel?.rules ?? [], `channels.${key}`),
      ...labelled(config.defaults.rules, "defaults"),
    ],
  };
}

/** Whether nothing of a run may be shown in a channel, since another organisation can read it. */
export function isBarredAsShared(policy: ChannelPolicy, { isShared }: { isShared: boolean }): boolean {
  return isShared && !policy.allow_shared_channels;
}
