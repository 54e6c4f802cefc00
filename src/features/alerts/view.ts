/** What triggers say. */
import type { Run } from "../../run/run.js";
import type { Mrkdwn } from "../../run/text.js";
import { linkToAlertRun } from "../../view/alert.js";
import { code, label } from "../../view/blocks.js";
import { reason } from "../../view/refusals/refusals.js";
import { mentions, plural, utcTime } from "../../view/words.js";
import type { Ignored } from "./model/alert-steps.js";
import type { Verdict } from "./model/replay.js";

export const REACTED_TO_NOTHING = reason(
  "message_gone",
  "That message has been deleted, so no run was started.",
);

export function repeatNote(run: Run): Mrkdwn {
  return `🔁 This alert repeats an earlier one. ${linkToAlertRun(run, "It already has a run ↗")} Further repeats are counted on that run's card.`;
}

export function cappedNotice(trigger: string, maxPerHour: number, approvers: string[]): Mrkdwn {
  return (
    `⏸️ Trigger ${code(trigger)} has started ${plural(maxPerHour, "run")} within an hour, counting updates, which is its limit (\`max_per_hour\`). ` +
    `New and changed alerts reach no agent until that count falls. To have one looked at, mention me in its thread. ${mentions(approvers)}`
  ).trim();
}

export function refusedAlertNotice(
  trigger: string,
  why: Mrkdwn,
  isUpdate: boolean,
  approvers: string[],
): Mrkdwn {
  const what = isUpdate ? "tell a run that its alert has changed" : "start a run for an alert";
  return `⚠️ Trigger ${code(trigger)} could not ${what}. ${why} ${mentions(approvers)}`.trim();
}

const IGNORED: Record<Ignored, string> = {
  "no-match": "it does not fit match",
  excepted: "it fits except",
  paused: "an owner has paused the trigger",
  "other-trigger": "another trigger takes it",
  "too-old": "it is over an hour old",
  aside: "it is a note or an acknowledgement",
  unchanged: "it is an edit that says nothing new",
  "no-run": "it resolves no alert that has a run",
  outdated: "its alert has fired since",
};

/** For a terminal. */
export function verdictLine(verdict: Verdict): string {
  const { at, title } = verdict.sighting;
  return `${utcTime(at)}  "${label(title)}" ${fateOf(verdict)}`;
}

function fateOf({ step, alert, isCapped }: Verdict): string {
  if (isCapped) return "reaches no agent: max_per_hour is reached";
  const run = `the run of ${utcTime(Number(alert?.threads.at(-1) ?? 0) * 1000).slice(11, 19)}`;
  switch (step.do) {
    case "start":
      return `starts a run: ${alert?.heardAt ? "the cooldown has passed" : "it is a new alert"}`;
    case "update": {
      const news = step.kind === "returned" ? "it fires again" : "it says something new";
      return `joins ${run}: ${news}${step.needsTurn ? "" : ", but starts no turn, since it does not fit"}`;
    }
    case "count":
      return `is counted on ${run}: it says nothing new`;
    case "resolve":
      return `resolves the alert in ${run}`;
    case "ignore":
      return `is ignored: ${IGNORED[step.why]}`;
  }
}
