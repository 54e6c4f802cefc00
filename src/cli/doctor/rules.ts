import { channelSections } from "../../config/channels.js";
import { PROGRAM_NAMES, type ProgramName } from "../../config/rule.js";
import type { Config, Rule } from "../../config/schema.js";
import { type ChannelPolicy, channelPolicy, labelled } from "../../policy/channel.js";
import { restricts } from "../../policy/coverage.js";
import type { ToolCall } from "../../policy/parts.js";
import { PROGRAMS } from "../../policy/programs/index.js";
import { agentRules, quorumFor, rulingFor } from "../../policy/rules.js";
import type { Quorum, Ruling } from "../../run/calls/ruling.js";
import { distinct, type Finding, fail, warn } from "../../support/findings.js";
import { plural } from "../../view/words.js";

/** How many different people a list of user and group ids admits here. It may stop counting at `enough`. */
export type Headcount = (ids: string[], policy: ChannelPolicy, enough: number) => Promise<number>;

/** Without Slack, a group may hold any number of people. */
export const offlineHeadcount: Headcount = async (ids) =>
  ids.some((id) => id.startsWith("S")) ? Infinity : new Set(ids).size;

export interface NamedPolicy {
  /** A channel id, a name pattern, or `defaults`. */
  channel: string;
  where: string;
  policy: ChannelPolicy;
}

export function channelPolicies(config: Config): NamedPolicy[] {
  return ["defaults", ...Object.keys(channelSections(config))].map((channel) => ({
    channel,
    where: channel === "defaults" ? "DMs and unlisted channels" : channel,
    policy: channelPolicy(config, { channel }),
  }));
}

export async function checkRules(config: Config, headcount: Headcount): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const { policy, where } of channelPolicies(config)) {
    if (policy.agents.length === 0) continue;
    const ofAgents = policy.agents.flatMap((name) => agentRules(config, name));
    findings.push(
      ...(await checkQuorum(`Every call in ${where}`, quorumFor({}, policy.approvers), policy, headcount)),
    );
    for (const rule of [...ofAgents, ...policy.rules]) {
      if (rule.allow || rule.deny) continue;
      const subject = rule.approvers ? `The rule ${rule.label}` : `In ${where}, the rule ${rule.label}`;
      findings.push(...(await checkQuorum(subject, quorumFor(rule, policy.approvers), policy, headcount)));
    }
  }
  return distinct([...findings, ...sidesteps(config)]);
}

async function checkQuorum(
  subject: string,
  quorum: Quorum,
  policy: ChannelPolicy,
  headcount: Headcount,
): Promise<Finding[]> {
  const { approvers, approvals, selfApproval } = quorum;
  if (approvers.includes("members")) return [];
  const ids = approvers.filter((entry) => entry !== "requester");
  const listed = await headcount(ids, policy, approvals + 1);
  const available = listed + (selfApproval && approvers.includes("requester") ? 1 : 0);
  const needs = `${subject} needs ${plural(approvals, "approval")}`;
  if (available < approvals) {
    const why = selfApproval ? "" : ", since the requester's own does not count";
    return [
      fail(
        `${needs}, but ${available === 0 ? "nobody" : `only ${available}`} of [${approvers.join(", ")}] can give one${why}.`,
        "Add approvers, or ask for fewer approvals.",
      ),
    ];
  }
  if (!selfApproval && listed === approvals) {
    return [
      warn(
        `${needs} from exactly that many people, so it cannot be met in a run that one of them starts.`,
        "Add an approver.",
      ),
    ];
  }
  return [];
}

/** A channel's rule protects nothing if the same agent runs more freely somewhere else. */
function sidesteps(config: Config): Finding[] {
  const policies = channelPolicies(config);
  return policies.flatMap(({ channel, policy }) =>
    labelled(channelSections(config)[channel]?.rules ?? [], `channels.${channel}`)
      .filter(restricts)
      .flatMap((rule) =>
        policy.agents.flatMap((agent) => {
          const isLooser = (other: string, call: ToolCall): boolean =>
            !atLeastAsStrict(
              rulingFor(config, { agent, channel: other }, call),
              rulingFor(config, { agent, channel }, call),
            );
          const looser = policies.find(
            (other) =>
              other.policy.agents.includes(agent) &&
              other.policy.starters.length > 0 &&
              callsUnder(rule).some((call) => isLooser(other.channel, call)),
          );
          if (!looser) return [];
          return warn(
            `The rule ${rule.label} can be sidestepped by running ${agent} in ${looser.where}.`,
            `Move it to agents.${agent}.rules, or leave ${agent} out of the agents that may run there.`,
          );
        }),
      ),
  );
}

/** Calls that the rule matches, with its own patterns for names and fields. */
function callsUnder({ tool, server, agent = "*", commands, read_only, input = {} }: Rule): ToolCall[] {
  const scripts = read_only ? (read_only === true ? PROGRAM_NAMES : read_only).map(simplestRead) : commands;
  if (!scripts) return [{ tool, server, caller: agent, input }];
  return scripts.map((words) => ({ tool: "bash", caller: agent, input: { command: words.join(" ") } }));
}

function simplestRead(name: ProgramName): string[] {
  return [name, ...Object.keys(PROGRAMS[name].subcommands ?? {}).slice(0, 1)];
}

function atLeastAsStrict(ruling: Ruling, than: Ruling): boolean {
  if (ruling.kind === "deny" || than.kind === "allow") return true;
  if (ruling.kind === "allow" || than.kind === "deny") return false;
  const implies = (strict: Quorum, loose: Quorum): boolean =>
    strict.approvals >= loose.approvals &&
    (loose.selfApproval || !strict.selfApproval) &&
    strict.approvers.every((entry) => loose.approvers.includes(entry));
  return (
    (than.batch || !ruling.batch) &&
    (than.allowance || !ruling.allowance) &&
    than.quorums.every((quorum) => ruling.quorums.some((own) => implies(own, quorum)))
  );
}
