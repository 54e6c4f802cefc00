/** What the thread is told of a Stop, Close, Raise or Archive. Escaped mrkdwn. */
import type { Control } from "../../run/controls/control.js";
import type { Report } from "../../run/controls/control-steps.js";
import { safe, safeCause } from "../blocks.js";
import { endingLine } from "../notes.js";
import { noWorkLine } from "../requests/config-changes.js";
import { plural, usd } from "../words.js";

export function closedNote({ by }: Control): string {
  return `⏹️ ${endingLine({ code: "closed", by: by.name })}`;
}

/** `subagent` is the name of the one that the control is about, if any. */
export function reportLine(control: Control, report: Report, subagent: string | undefined): string {
  const who = safe(control.by.name);
  const what = subagent ? safe(subagent) : "the run";
  switch (report.kind) {
    case "stopped":
      return [
        report.wasIdle ? `⏹️ ${who} asked to stop the run; nothing was running.` : `⏹️ Stopped by ${who}.`,
        report.handedBack > 0 && `${plural(report.handedBack, "held message")} went back unsent.`,
        report.endsWorkflows &&
          "Stopping does not end a workflow, so I have asked the coordinator to. Until then its requests are denied.",
        report.mayGoOn && "Reply here to go on.",
      ]
        .filter(Boolean)
        .join(" ");
    case "at-budget":
      return `⏸️ ${who} pressed Stop, but the run is paused at its budget, so there was nothing to stop.`;
    case "deferred":
      return `⏸️ ${who} pressed Stop, and the run is paused at its budget. Any open request is denied${subagent ? "" : " and any held reply goes back"}, and if the budget is raised I will stop ${what} at once.`;
    case "not-working":
      return `${who} asked to stop ${what}, which was not working, so nothing changed.`;
    case "subagent-stopped":
      return `⏹️ ${who} stopped ${what}.`;
    case "unconfirmed":
      return `${who} asked to archive ${what}, which has not finished its task, so nothing changed. Press Archive on its card again to confirm.`;
    case "discarded":
      return `📦 ${who} archived ${what} before it had finished, so its task is dropped. I will tell the coordinator.`;
    case "raised":
      return `▶️ ${who} raised the budget to ${usd(report.cents)}.`;
    case "no-work":
      return `⚠️ ${who} asked to raise the budget, but that did not happen. ${noWorkLine(report.cause)}`;
    case "refused":
      return `⚠️ ${who} asked to ${whatWasAsked(control, what)}, but that did not happen. ${safeCause(report.cause)}`;
  }
}

function whatWasAsked({ type }: Control, what: string): string {
  return {
    stop: "stop the run",
    "stop-thread": `stop ${what}`,
    close: "close the run",
    raise: "raise the budget",
    "archive-thread": "archive a subagent",
  }[type];
}
