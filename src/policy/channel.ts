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

type Defaults = Config["defaults"];
type Defaulted = "agents" | "max_budget_cents" | "starters" | "steerers" | "stoppers" | "budget_raisers";

/** The settings in force in one channel or DM. */
export interface ChannelPolicy
  extends Omit<Defaults, Defaulted>,
    Required<Pick<Defaults, Defaulted>>,
    Partial<Pick<Config["channels"][string], "owners" | "reads">> {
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
  return {
    max_budget_cents: Math.max(DEFAULT_MAX_BUDGET_CENTS, merged.budget_cents),
    starters: merged.allow_guests || merged.allow_outsiders ? ["anyone"] : ["members"],
    steerers: involved,
    stoppers: involved,
    budget_raisers: involved,
    ...merged,
    agents,
    agent: defaultAgent(agents, merged.agent),
    rules: [
      ...labelled(channel?.rules ?? [], `channels.${key}`),
      ...labelled(config.defaults.rules, "defaults"),
    ],
  };
}

/** The one that is named, if it may run, or else the only one that may. */
export function defaultAgent(agents: string[], named: string | undefined): string | undefined {
  return agents.length === 1 ? agents[0] : agents.find((agent) => agent === named);
}

/** Whether nothing of a run may be shown in a channel, since another organisation can read it. */
export function isBarredAsShared(policy: ChannelPolicy, { isShared }: { isShared: boolean }): boolean {
  return isShared && !policy.allow_shared_channels;
}
