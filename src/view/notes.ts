/** What a run's owner says by itself, in the run's thread or to one person. Escaped mrkdwn. */
import type { CallRecord } from "../run/calls/call.js";
import type { Posted } from "../run/delivery.js";
import type { HoldCause } from "../run/messages/message.js";
import type { Undeliverable } from "../run/messages/message-steps.js";
import { type Allowance, type Ending, endingOf, type Run, sessionOf } from "../run/run.js";
import { code, safe, safeCause } from "./blocks.js";
import { noWorkLine } from "./requests/config-changes.js";
import { clip, escapeText } from "./text/escape.js";
import {
  consoleLink,
  duration,
  linkToRequest,
  linkToRun,
  mention,
  mentions,
  people,
  plural,
} from "./words.js";

const START_CAUSE_CHARS = 2_000;

export function endingLine(ending: Ending): string {
  switch (ending.code) {
    case "archived":
    case "deleted":
      return `The session has been ${ending.code}. Start a new run to go on.`;
    case "terminated":
      return "The session has ended. Start a new run to go on.";
    case "closed":
      return `${safe(ending.by)} closed the run. Start a new one to go on.`;
    case "stopped":
      return `${safe(ending.by)} stopped the run before it started.`;
    case "not-started":
      return `The run did not start. ${ending.cause}`;
  }
}

export const SLOW_START = "⏳ Anthropic is busy or out of reach. I keep trying; press Stop to give up.";

export const START_FAILED = {
  cause: (plain: string) => escapeText(clip(plain, START_CAUSE_CHARS)),
  agentGone: (agent: string) => escapeText(`The agent ${agent} is no longer in the config.`),
  cannotPost: (run: Run, cause: string, bot: string) =>
    `I cannot post in <#${run.channel}> (${safe(cause)}). Type \`/invite\` and ${mention(bot)} there, then try again.`,
};

export const BUDGET_REMOVED =
  "⚠️ This session's budget was removed outside Slack, so nothing limits its cost any more.";

export const SANDBOX_GONE =
  "⚠️ This session is over 30 days old, which is as long as its sandbox lasts, so the agent may have lost its files. Start a new run if it needs them.";

export const CHANNEL_NOW_SHARED =
  "⏹️ This channel is now shared with another organisation, so I am stopping this run. Runs are off here unless the operator sets `allow_shared_channels`.";

export const BUTTONS_LOST = "Slack refused this message's buttons. Decide it in the app's Home tab.";

export function foreignMessageNote(text: string): string {
  return `💬 The agent was sent a message from the Console or the API:\n>${safe(text, 300)}`;
}

export function lapsedAllowanceNote({ caller, tool }: Allowance, giver: string): string {
  return `${safe(caller)} must ask again to run ${code(tool)}: ${safe(giver)}, who allowed it for this run, can no longer approve it alone.`;
}

export function outdatedAllowanceNote({ caller, tool }: Allowance): string {
  return `The allowance for ${safe(caller)} to run ${code(tool)} has ended, since the rules that it was given under have changed.`;
}

export function badKeyNote(cause: string): string {
  return `⚠️ ${escapeText(cause)} This run goes on once that is mended.`;
}

export function spendLimitNote(cause: string): string {
  return `⚠️ ${safeCause(cause)} What this run has not sent yet is kept. I try again at the next reply here, and at least once an hour.`;
}

export function unreachableNote(run: Run, cause: string, consoleUrl: string): string {
  const session = sessionOf(run);
  return (
    `⏹️ I can no longer post in <#${run.channel}> (${safe(cause)}), so I have stopped ${run.requester ? "your" : "the"} run “${safe(run.prompt)}”. ` +
    `Invite me back and reply in its thread to go on${session ? `, or see it in the ${consoleLink(consoleUrl, session)}` : ""}.`
  );
}

export function unreadableNote(runId: string): string {
  return `Switchboard cannot read what it stored about run ${code(runId)}, so that run cannot go on. Start a new one, and ask the operator to look in Switchboard's log.`;
}

export const HELD: Record<HoldCause, string> = {
  call: "Your reply is held: the agent is waiting on a request. It will be sent once that is settled.",
  budget: "Your reply is held: the run is paused at its budget. It will be sent once the budget is raised.",
};

export function undeliverableNote(run: Run, why: Undeliverable): string {
  if (why === "goal-open")
    return "Your message was not sent: the agent is still working to the last rubric. Send it again once that has ended, or reply `stop` first. A reply without a rubric goes at once.";
  if (why === "goal-replaced")
    return "Nothing was sent: that has been tried again already, or has a newer rubric.";
  if (why === "closing") return "The run is being closed, so your message was not sent.";
  if (why === "stopped") return "The run was stopped, so your message was not sent.";
  if (why !== "ended") return `Your message was not sent. ${noWorkLine(why)}`;
  const ending = endingOf(run);
  return `${sessionOf(run) ? "Your message was not sent. " : ""}${ending ? endingLine(ending) : ""}`;
}

export function refusedMessageNote(cause: string): string {
  return `Your message was not sent. ${safeCause(cause)}`;
}

export function refusedDecisionNote({ tool }: CallRecord, cause: string, isOpenAgain: boolean): string {
  const again = isOpenAgain ? " Its card is open again." : "";
  return `⚠️ The decision on ${code(tool)} did not take effect. ${safeCause(cause)}${again}`;
}

/** Why a file did not get through, as a clause. Not escaped. */
export const NOT_TRANSFERRED = {
  slackWithheld: (cause: string | undefined) => `Slack would not hand it over (${cause})`,
  slackRefused: (cause: string | undefined) => `Slack refused it (${cause})`,
  anthropicWithheld: (cause: string | null) => `Anthropic would not hand it over (${cause})`,
  anthropicRefused: (cause: string | null) => `Anthropic refused it (${cause})`,
  downloadRefused: "Slack would not hand it over (the app may lack the files:read scope)",
  notInSlack: "it is not stored in Slack",
  leavesSlack: (host: string) => `its download leads out of Slack, to ${host}`,
  keptRedirecting: "Slack keeps redirecting its download",
  empty: "it is empty",
  unlisted: "the session's history does not have it",
  keptFailing: "the transfer kept failing",
};

export function notFetchedNote(cause: string): string {
  return `📎 I cannot fetch this run's files just now. ${safeCause(cause)} Any that do not arrive are in the Console.`;
}

export function maskedFileNote(name: string): string {
  return `📎 ${code(name)} holds what looks like a credential, which is masked in the copy here. The original is in the Console.`;
}

export function notUploadedNote(name: string, cause: string): string {
  return `📎 ${code(name)} was not uploaded: ${safe(cause, 200)}. It is in the Console.`;
}

/** The calls of one burst that nobody has decided, oldest first. */
export type Overdue = [CallRecord, ...CallRecord[]];

function waited(records: Overdue, now: number): string {
  const [{ label, tool, openedAt }] = records;
  const time = duration(now - openedAt);
  return records.length > 1
    ? `${plural(records.length, "request")} have waited ${time} for a decision`
    : `${safe(label)} has waited ${time} for a decision on ${code(tool)}`;
}

export function reminderNote(
  run: Run,
  records: Overdue,
  now: number,
  to: string[],
  card: Posted | undefined,
): string {
  return `⏰ ${mentions(to)} Reminder: ${waited(records, now)}.${linkToRequest(run, card)}`;
}

/** No prompt and no input: the person may not be in the channel. */
export function escalationNote(run: Run, records: Overdue, now: number, deciders: string[]): string {
  const only = (entries: string[]): string => `Only ${people(entries, run.requester)} can decide.`;
  if (!run.channel.startsWith("D"))
    return `⏰ In <#${run.channel}>, ${waited(records, now)}. ${only(deciders)} ${linkToRun(run, "Open the run ↗")}`;
  // Nobody else can open a DM, so others have a say only in a request that is sent on to them.
  const isSentOn = records.some(({ forwardedTo }) => forwardedTo);
  return `⏰ In ${safe(run.requesterName ?? "someone")}'s DM, ${waited(records, now)}. ${only(isSentOn ? deciders : ["requester"])}`;
}
