/** What is said of the alert that started a run, once it changes. */
import type { AlertUpdate } from "../run/alert.js";
import type { NoWorkCause, Run } from "../run/run.js";
import type { Mrkdwn } from "../run/text.js";
import { safe } from "./blocks.js";
import { noWorkLine } from "./requests/config-changes.js";
import { linkToRun, localTime, mentions, permalink, plural } from "./words.js";

const TITLE_CHARS = 150;

export function resolvedLine({ alert }: Run): Mrkdwn | undefined {
  return alert?.resolvedAt ? `🟢 The alert resolved ${localTime(alert.resolvedAt)}.` : undefined;
}

export const RESOLUTION_ENDS_ALLOWANCES =
  "🟢 The alert has resolved, so this run's standing allowances have ended. Such calls ask again.";

/** For the run's card and its open requests. */
export function alertLine(run: Run): Mrkdwn | undefined {
  const last = run.alert?.unheard.at(-1);
  return resolvedLine(run) ?? (last && `🔺 The alert ${happened(last)}. The agent has yet to hear.`);
}

function happened({ kind }: Pick<AlertUpdate, "kind">): string {
  return kind === "returned" ? "is firing again" : "has changed";
}

/** In the run's thread. `deciders` are given if the agent cannot hear until someone acts. */
export function updateNote(
  run: Run,
  update: AlertUpdate,
  { ts, threadTs, title }: { ts: string; threadTs: string; title: string },
  deciders?: string[],
): Mrkdwn {
  const link = permalink(run, { channel: run.channel, ts, threadTs });
  const held = deciders
    ? `\nThe agent hears once this run no longer waits for a person. ${mentions(deciders)}`
    : "";
  return `🔺 The alert <${link}|${happened(update)} ↗>: ${safe(title, TITLE_CHARS)}${held}`.trimEnd();
}

export function unsentUpdateNote(cause: NoWorkCause, approvers: string[]): Mrkdwn {
  return `⚠️ The agent was not sent the alert's update. ${noWorkLine(cause)} ${mentions(approvers)}`.trim();
}

/** Under an update that was posted outside the run's thread. */
export function updatePointer(run: Run, update: AlertUpdate): Mrkdwn {
  return `🔺 This is an earlier alert that ${happened(update)}. ${linkToAlertRun(run, "It goes to that alert's run ↗")}`;
}

/** The alert's thread is there before the run's card is. */
export function linkToAlertRun(run: Run, words: string): Mrkdwn {
  return run.startedIn
    ? `<${permalink(run, { channel: run.channel, ts: run.startedIn })}|${words}>`
    : linkToRun(run, words);
}

/** For the agent: what its turn is for. */
export function alertTurnWords({ kind }: AlertUpdate): string {
  const news =
    kind === "returned" ? "had resolved and is firing again, so any fix did not hold" : "has changed";
  return `The alert that started this run ${news}. Look at what it now says, and go on with this run's request.`;
}

/** For the agent: what stands above an update's words. */
export function updateHeading({ kind, leftOut }: AlertUpdate): string {
  const gap = leftOut ? `(${plural(leftOut, "earlier update")} of the alert left out)\n\n` : "";
  return `${gap}The alert ${kind === "resolved" ? "has resolved" : happened({ kind })}:`;
}
