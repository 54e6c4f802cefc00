import type { Config } from "../../config/schema.js";
import { channelId } from "../../config/values.js";
import { channelPolicy, type LabelledRule, sectionKey } from "../../policy/channel.js";
import { asks, type Part } from "../../policy/parts.js";
import { type AgentInChannel, ruleLists, rulerFor } from "../../policy/rules.js";
import { dependsOnWrites, unaskedWrites } from "../../policy/unasked-writes.js";
import type { Quorum, Ruling } from "../../run/calls/ruling.js";
import { OperatorError } from "../../support/errors.js";
import { label } from "../../view/blocks.js";
import { misfitText, pieceText } from "../../view/requests/pieces.js";
import { plural } from "../../view/words.js";

const PIECE_CHARS = 200;

export interface CheckOptions {
  agent?: string;
  channel?: string;
  server?: string;
  caller?: string;
}

/** The lines of `rules check`. */
export function check(config: Config, tool: string, text: string, options: CheckOptions): string[] {
  const setting = settingOf(config, options);
  const { server, caller = setting.agent } = options;
  const input = jsonObject(text) ?? (tool === "bash" ? { command: text } : undefined);
  if (!input)
    throw new OperatorError(
      "bad_arguments",
      `Give the input of ${tool} as a JSON object, such as '{"file_path": "/tmp/a"}'.`,
    );

  const lists = ruleLists(config, setting);
  const { parts, ruling } = rulerFor(config, setting)({ tool, server, caller, input });
  const mayFitPattern =
    options.channel && !sectionKey(config, setting) && Object.keys(config.patterns).length > 0;
  const dependsOnCaller = !options.caller && lists.flat().some((rule) => rule.agent);
  return [
    verdict(ruling),
    ...parts.flatMap(partLines),
    ...configNotes(lists, parts),
    ...(mayFitPattern
      ? [
          `The config does not list ${setting.channel}, so this goes by the defaults. If a name pattern holds there, give that to --channel.`,
        ]
      : []),
    ...(dependsOnCaller
      ? [`Some rules name an agent. This is for a call by ${caller}; --caller names another.`]
      : []),
  ];
}

export function jsonObject(text: string): object | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return value instanceof Object && !Array.isArray(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

function settingOf(config: Config, { agent: named, channel }: CheckOptions): AgentInChannel {
  if (channel && !channelId.safeParse(channel).success && !Object.hasOwn(config.patterns, channel))
    throw new OperatorError(
      "bad_arguments",
      `--channel takes a channel id (C…) or a pattern that the config has, not ${channel}.`,
    );
  const setting = { channel: channel ?? "defaults" };
  const agent = named ?? channelPolicy(config, setting).agent;
  if (agent && Object.hasOwn(config.agents, agent)) return { ...setting, agent };
  const known = Object.keys(config.agents).join(", ");
  if (!known)
    throw new OperatorError("no_agent", "No agent is configured. Run this where switchboard.yml is.");
  throw new OperatorError(
    "bad_arguments",
    `${agent ? `There is no agent ${agent}. ` : ""}Give --agent one of: ${known}.`,
  );
}

function verdict(ruling: Ruling): string {
  if (ruling.kind === "allow") return "Allowed: nobody is asked.";
  if (ruling.kind === "deny") return `Denied: ${ruling.reason}`;
  const allowance = ruling.allowance ? " A standing allowance is offered." : "";
  return `Asks: ${ruling.quorums.map(quorumText).join(", and ")}.${allowance}`;
}

function quorumText({ approvals, approvers, selfApproval }: Quorum): string {
  return `${plural(approvals, "approval")} from [${approvers.join(", ")}]${selfApproval ? "" : " (not the requester)"}`;
}

function partLines(part: Part): string[] {
  const kind = part.rules.some(({ deny }) => deny) ? "deny" : asks(part) ? "ask" : "allow";
  const rules = part.rules.map((rule) => rule.label).join(" + ") || "default";
  const prefix = part.piece.kind === "script" ? "not plain: " : "";
  const misfit = kind === "ask" && part.piece.kind === "command" && part.piece.misfit;
  return [
    `  ${kind.padEnd(5)}  ${prefix}${label(pieceText(part.piece), PIECE_CHARS)}  (${rules})`,
    ...(misfit ? [`         ${misfitText(misfit, (word) => label(word, PIECE_CHARS))}`] : []),
  ];
}

/** What lets the agents write the config of git or kubectl, or else what a config alone cannot show. */
function configNotes(lists: LabelledRule[][], parts: Part[]): string[] {
  const isHeldByWrites = ({ piece }: Part): boolean =>
    piece.kind === "command" && piece.misfit?.cause === "config";
  if (parts.filter(asks).some(isHeldByWrites))
    return unaskedWrites(lists).causes.map((cause) => `It may write because ${cause}.`);
  const isAssumed = parts.some((part) => part.command?.invocation?.program.configWithin && !asks(part));
  return isAssumed && dependsOnWrites(lists)
    ? ["This takes every agent's bash, write and edit to ask. `switchboard doctor` checks that."]
    : [];
}
