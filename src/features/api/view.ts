import { dotted, label } from "../../view/blocks.js";
import { plural, usd } from "../../view/words.js";
import type { Denial, Outcome, Report } from "./model/schemas.js";

const LINE_CHARS = 500;

export const DETAILS: Record<Report["state"] | Outcome, string> = {
  starting: "Starting.",
  working: "Working.",
  needs_decision: "Waiting for a person to decide, in Slack.",
  paused: "Paused at its budget, until a person raises that in Slack.",
  waiting: "The agent is asleep.",
  stopping: "Stopping.",
  finished: "Finished.",
  done: "Done.",
  denied: "Finished, but a call was denied.",
  unmet: "Finished without meeting its rubric.",
  stopped: "Stopped.",
  failed: "Failed.",
};

/** An agent's text must not drive the terminal that shows it. */
export function printable(text: string): string {
  return text.replace(/(?![\n\t])\p{Cc}/gu, "");
}

const DENIERS: Record<Denial["by"], string> = {
  person: "Denied",
  rule: "Denied by a rule",
  expiry: "Not decided in time",
  elsewhere: "Denied outside Slack",
};

function denialLine({ tool, target, by, reason }: Denial): string {
  return `${DENIERS[by]}: ${dotted(tool, target, !!reason && `“${reason}”`)}`;
}

function linesOf({ id, url, denials, detail, outcome, cost_usd, files }: Report): string[] {
  const totals = [usd(Math.round(cost_usd * 100)), files.length > 0 && plural(files.length, "file")];
  return [
    `Run ${id}`,
    ...(url ? [`In Slack: ${url}`] : []),
    ...denials.map(denialLine),
    outcome ? `${detail} (${dotted(...totals)})` : detail,
  ].map((line) => label(line, LINE_CHARS));
}

/** What `switchboard run` has yet to say of the run. */
export function progressLines(before: Report | undefined, now: Report): string[] {
  const said = before ? linesOf(before) : [];
  return linesOf(now).filter((line) => !said.includes(line));
}
