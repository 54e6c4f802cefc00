/** Why a request is turned down. */

import type { Vote } from "../../run/calls/call.js";
import type { Reason, RefusalCode } from "../../run/refusal.js";
import type { Mrkdwn } from "../../run/text.js";
import { code, codeList, safe } from "../blocks.js";
import { firstFew, mention, people, plural, usd } from "../words.js";

export function reason(code: RefusalCode, sentence: Mrkdwn): Reason {
  return { code, sentence };
}

/** Each ends "Only … can". The audit log's refusals begin with the same words. */
export const DEEDS = {
  start: "start a run here",
  attach: "attach a session here",
  steer: "steer this run",
  stop: "stop this run",
  raise: "raise this run's budget",
  revoke: "revoke this allowance",
  takeOver: "take over this run",
  share: "share this run",
  seeDetails: "see the details",
  getTranscript: "get this run's transcript",
  seeInput: "see the full input",
  review: "review these",
  keepMemory: "manage this channel's memory",
  changeSettings: "change this channel's settings",
  manageSchedule: "manage this schedule",
};
export type Deed = keyof typeof DEEDS;

export const ACCESS = {
  lookupFailed: (cause: string) =>
    reason(
      "lookup_failed",
      `I could not look up your permissions in Slack (${safe(cause)}), so nothing was done. Try again.`,
    ),
  notAdmitted: (standing: Vote["standing"]) =>
    reason(
      "not_admitted",
      standing === "guest"
        ? "Guests cannot do that here."
        : "People from outside this workspace cannot do that here.",
    ),
  notListed: (entries: string[], deed: Deed) =>
    reason("not_listed", `Only ${people(entries)} can ${DEEDS[deed]}.`),
  otherWorkspace: reason("other_workspace", "That request is from another workspace."),
  otherRunsButton: reason(
    "other_runs_button",
    "That button does not belong to this run, so nothing was done.",
  ),
  notInChannel: reason("not_in_channel", "You are not in this run's channel, so nothing was done."),
};

export const LIMIT = {
  halted: reason(
    "halted",
    "The operator has stopped all runs. Nothing starts until they run `switchboard runs resume`.",
  ),
  tooLong: (chars: number, limit: number) =>
    reason(
      "too_long",
      `That is ${chars} characters, and the limit is ${limit} (\`limits.message_chars\`). Attach it as a file instead.`,
    ),
  /** Someone else may be the one who replies to a run, or raises its budget. */
  runsPerPerson: (count: number, isOpen: boolean) =>
    reason(
      "runs_per_person",
      `${isOpen ? "The run's requester has" : "You have"} ${plural(count, "live run")}, which is the limit (\`limits.runs_per_person\`). Stop one from my Home tab, or wait for one to finish.`,
    ),
  runsPerClient: (count: number) =>
    reason(
      "runs_per_person",
      `The API client has ${plural(count, "live run")}, which is the limit (\`limits.runs_per_person\`). Try again when one has finished.`,
    ),
  liveRuns: (count: number) =>
    reason(
      "live_runs",
      `The workspace has ${plural(count, "live run")}, which is the limit (\`limits.live_runs\`). Try again later.`,
    ),
};

export const START = {
  noAgent: reason("no_agent", "No agent may run here. Ask the operator to list one for this channel."),
  unknownAgent: (asked: string, agents: string[]) =>
    reason(
      "unknown_agent",
      `There is no agent ${code(asked)} here. Choose with \`--agent\`: ${codeList(agents)}.`,
    ),
  severalAgents: (agents: string[]) =>
    reason("several_agents", `Several agents can run here. Choose with \`--agent\`: ${codeList(agents)}.`),
  unknownRepository(asked: string, known: string[]) {
    const choices = known.length > 0 ? `Choose from ${codeList(known)}.` : "The operator has listed none.";
    return reason("unknown_repository", `This agent has no repository ${code(asked)}. ${choices}`);
  },
  cannotPost: (bot: string) =>
    reason(
      "cannot_post",
      `I cannot post here. Type \`/invite\` and ${mention(bot)} in this channel and try again, or DM me.`,
    ),
  sharedChannel: reason(
    "shared_channel",
    "This channel is shared with another organisation, so runs are off here unless the operator sets `allow_shared_channels`.",
  ),
  threadHasRun: reason(
    "thread_has_run",
    "This thread already has a run. Mention me in the thread to go on with it.",
  ),
  noPrompt: reason("no_prompt", "Say what the agent should do."),
};

export const BUDGET = {
  notAnAmount: (typed: string) =>
    reason("not_an_amount", `${code(typed)} is not an amount. Give dollars, such as \`25\` or \`12.50\`.`),
  tooHigh: (maxCents: number) =>
    reason("budget_too_high", `The most that a run may have here is ${usd(maxCents)}.`),
  tooLow: (leastCents: number) =>
    reason("budget_too_low", `The new budget must be more than ${usd(leastCents)}.`),
  atMost: (maxCents: number) =>
    reason(
      "budget_at_most",
      `This run already has the most that a run may have here, ${usd(maxCents)}. Close it and start another, or ask the operator to raise \`max_budget_usd\`.`,
    ),
};

export const RUN = {
  expired: reason(
    "run_expired",
    "This run has expired: runs are kept for 30 days after their last activity. Start a new one.",
  ),
  ended: (why: string) => reason("run_ended", why),
  alreadyRevoked: reason("already_revoked", "That allowance has already been revoked."),
};

export const TAKEOVER = {
  alreadyYours: reason("already_yours", "This run is already yours."),
  noRequester: reason("no_requester", "This run has no requester, so there is nobody to take it over from."),
  cannotTell: reason(
    "cannot_see_channel",
    "I am not in that run's channel, so I cannot tell who has left it. Invite me back first.",
  ),
  stillHere: (requester: string) =>
    reason(
      "requester_present",
      `${mention(requester)} is still in this channel. A run can be taken over only once its requester has left.`,
    ),
  beaten: (by: string) => reason("taken_over", `${mention(by)} has just taken over this run.`),
};

export const MESSAGE = {
  notSent: (why: Reason) => reason(why.code, `Your message was not sent. ${why.sentence}`),
  runIsOver: (why: Reason) =>
    reason(why.code, `Your message was not sent. ${why.sentence} Mention me to start one in this thread.`),
  tooManyHeld: (limit: number) =>
    reason(
      "held_replies",
      `Your message was not sent: this run already holds ${limit}, which is the limit (\`limits.held_replies\`).`,
    ),
};

const CANDIDATES = 5;

export const COMMAND = {
  badFlag: (problem: string) => reason("bad_flag", problem),
  unknownRun: (id: string) =>
    reason("unknown_run", `There is no run ${code(id)} here. \`/agent list\` shows the ids.`),
  noOpenRun: reason("no_open_run", "There is no open run in this channel."),
  whichRun(verb: string, runLines: string[]) {
    const opening =
      runLines.length > 1
        ? "There are several runs here"
        : "The only run here that this could mean is not yours";
    const advice = `${opening}, so nothing was done. Type \`/agent ${verb}\` with the id of the one you mean:`;
    return reason("several_runs", [advice, ...firstFew(runLines, CANDIDATES)].join("\n"));
  },
  formNotOpened: reason("form_not_opened", "Slack did not open the form. Try again."),
};
