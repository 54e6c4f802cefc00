/** What is said in answer to a command, a press or a message, other than a refusal. */

import type { ModalView } from "@slack/types";
import type { CallRecord } from "../run/calls/call.js";
import type { Snapshot } from "../run/change.js";
import type { Run } from "../run/run.js";
import { code, codeList, dotted, safe, safeCause } from "./blocks.js";
import { noticeForm } from "./forms/forms.js";
import type { Line } from "./overview.js";
import { costWords, stateWords } from "./progress/run-state.js";
import { headline } from "./requests/request.js";
import { mention } from "./words.js";

export const DEFAULT_PROMPT = "Look into this.";
export const DEFAULT_TASK = "Make the work so far meet the rubric.";
export const NO_RUNS = "No runs here yet. Start one with `/agent run <prompt>`.";
export const NO_AGENTS = "No agent may run here.";
export const DECIDE_ON_CARD = "Decide this one on its own card.";

export const REQUEST_FAILED = {
  outage: "That was not recorded, try again: Switchboard could not reach its store.",
  unexpected:
    "That failed with an unexpected error. Try again, and if it fails again, ask the operator to look in Switchboard's log.",
};

export const MESSAGE_FAILED = {
  outage:
    "Your message is not recorded yet: Switchboard cannot reach its store. It will be picked up once it can, so there is no need to send it again.",
  unexpected:
    "Your message is not recorded yet: Switchboard met an unexpected error. If nothing happens in a few minutes, ask the operator to look in its log.",
};

export const FLAG_PROBLEMS = {
  unknown: (name: string) =>
    `There is no \`--${name}\` flag. Use \`--runbook\`, \`--agent\`, \`--budget\`, \`--repo\`, \`--rubric\` or \`--attempts\`, or put \`--\` before a prompt that starts with a dash.`,
  noValue: (name: string, example: string) => `\`--${name}\` needs a value, as in \`${example}\`.`,
  repeated: (name: string) => `\`--${name}\` is given twice. Keep one of them.`,
  repeatedParam: (name: string) => `\`${name}\` is given twice. Keep one of them.`,
};

const ACCEPTED = { stop: "Stopping run", close: "Closing run", takeover: "You have taken over run" };

export function acceptedLine(verb: keyof typeof ACCEPTED, run: Run): string {
  return `${ACCEPTED[verb]} ${code(run.id)}. Its thread will say what happened.`;
}

export function statusLines(run: Line, ended: string | undefined, waiting: CallRecord[]): Line[] {
  return [run, ...(ended ? [ended] : []), ...waiting.map((record) => `✋ ${headline(record)}`)];
}

/** For someone outside the run's channel. */
export function discreetRunLine(snapshot: Snapshot): string {
  return dotted(stateWords(snapshot), costWords(snapshot.run.summary), code(snapshot.run.id));
}

const PURPOSE_CHARS = 300;

interface ListedAgent {
  name: string;
  isDefault: boolean;
  isPinned: boolean;
  repos: string[];
}

interface Team {
  name: string;
  model: string;
  version: number;
  members: { name: string; model: string; version?: number; kind: string }[];
}

function agentTitle({ name, isDefault }: ListedAgent): string {
  return `${code(name)}${isDefault ? " (default)" : ""}`;
}

export function agentLines(agent: ListedAgent, team: Team, purpose: string | null | undefined): string[] {
  return [
    dotted(
      `${agentTitle(agent)}  *${safe(team.name)}*`,
      safe(team.model),
      `version ${team.version}${agent.isPinned ? ", pinned" : ""}`,
      agent.repos.length > 0 && `repositories ${codeList(agent.repos)}`,
    ),
    ...(purpose?.trim() ? [safe(purpose, PURPOSE_CHARS)] : []),
    ...team.members.map(({ name, model, version, kind }) =>
      dotted(
        `    • ${safe(name)}${kind === "self" ? " (self)" : ""}`,
        safe(model),
        version !== undefined && `version ${version}`,
      ),
    ),
  ];
}

/** `refusal` is the API's own explanation, if it answered. */
export function unreadAgentLine(agent: ListedAgent, refusal: string | undefined): string {
  return `${agentTitle(agent)}  ${refusal === undefined ? "Anthropic did not answer. Try again." : safe(refusal, 300)}`;
}

export function notDoneForm(sentence: string): ModalView {
  return noticeForm("Not done", sentence);
}

export function loadingDetailsForm(): ModalView {
  return noticeForm("Details", "Loading…");
}

export function unreadDetailsForm(refusal: string | undefined): ModalView {
  return noticeForm(
    "Details",
    refusal === undefined ? "Anthropic did not answer. Close this and try again." : safeCause(refusal),
  );
}

export function partialReviewForm(
  ticked: number,
  refused: { record: CallRecord; sentence: string }[],
): ModalView {
  const done = `${ticked - refused.length} of ${ticked} were recorded. The rest were not:`;
  const rest = refused.map(({ record, sentence }) => `${headline(record)}: ${sentence}`);
  return noticeForm("Review", [done, ...rest].join("\n"));
}

export function othersJoinedNote(bot: string, actsAs?: string): string {
  const between = actsAs
    ? `It acts as ${mention(actsAs)}, so nobody else's words go to it.`
    : "What is said in between goes along as context.";
  return `Others have joined in, so from now on mention ${mention(bot)} to reach the agent. ${between} \`stop\`, or an answer to its question, needs no mention.`;
}

export function takeoverNote(name: string, previousName: string): string {
  return `${safe(name)} has taken over this run from ${safe(previousName)}.`;
}

const WHEN_ASKED = {
  afterRaise: "and the run is paused at its budget. I will ask it once that is raised",
  afterRequest: "and it is waiting on a request. I will ask it once that is settled",
  now: "so I am asking it to",
};

export function workflowStopNote(name: string, when: keyof typeof WHEN_ASKED): string {
  return `${safe(name)} pressed Stop. Only the coordinator can end a workflow, ${WHEN_ASKED[when]}. Until it has ended, its requests are denied.`;
}
