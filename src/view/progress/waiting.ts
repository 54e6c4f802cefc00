/** What Slack shows of a run that waits. */

import type { Button, KnownBlock } from "@slack/types";
import type { Snapshot } from "../../run/change.js";
import type { Run } from "../../run/run.js";
import type { Mrkdwn } from "../../run/text.js";
import type { Wait } from "../../run/waiting/wait.js";
import { sleepingWait, type WakeCause, watchesChannel } from "../../run/waiting/wait-steps.js";
import { ACTION } from "../actions.js";
import { button, context, safe, safeCause, section } from "../blocks.js";
import { reason } from "../refusals/refusals.js";
import { localTime } from "../words.js";

const NOTE_CHARS = 200;

const CAUSES: Record<Exclude<WakeCause, "person">, string> = {
  time: "its time is up",
  thread: "a bot has replied here",
  channel: "there are new messages in the channel",
  resolution: "its alert has resolved",
  pull: "there is news of a pull request",
};

export const WAKE = {
  notWaiting: reason("nothing_waiting", "That wait is over."),
  personGone: "It acts with the accounts of someone who is no longer in this workspace.",
};

/** Such as "for “CI to finish”, until today at 14:00". */
export function waitWords({ note, until, held }: Wait): Mrkdwn {
  return `for “${safe(note, NOTE_CHARS)}”, ${held ? "and cannot be woken yet" : `until ${localTime(until)}`}`;
}

function pullLink(url: string): Mrkdwn {
  const [, , , owner, repo, , number] = url.split("/");
  return `<${url}|${safe(`${owner}/${repo}`)}#${number}>`;
}

function soonerWords(run: Run): Mrkdwn {
  const causes = [
    "a reply",
    ...(run.watch?.pulls ?? []).map((url) => `a change to ${pullLink(url)}`),
    ...(watchesChannel(run) ? ["talk in this channel"] : []),
  ];
  return `It wakes sooner at ${new Intl.ListFormat("en-GB", { type: "disjunction" }).format(causes)}.`;
}

/** For the run's card. */
export function waitBlocks(snapshot: Snapshot): KnownBlock[] {
  const wait = sleepingWait(snapshot);
  return wait
    ? [section(`Waiting ${waitWords(wait)}.`), context(wait.held?.why ?? soonerWords(snapshot.run))]
    : [];
}

export function wakeButton(snapshot: Snapshot): Button | undefined {
  const wait = sleepingWait(snapshot);
  return wait && button("Wake now", ACTION.wake, { run: snapshot.run.id, id: wait.id });
}

export function wokenNote({ wokenBy = "" }: Wait, cause: WakeCause): Mrkdwn {
  return cause === "person"
    ? `⏰ ${safe(wokenBy)} pressed Wake now.`
    : `⏰ Waking the agent: ${CAUSES[cause]}.`;
}

export function heldWakeNote(why: Mrkdwn): Mrkdwn {
  return `⚠️ The agent is due to wake, and cannot yet. ${why} I keep trying.`;
}

export function refusedWakeNote(cause: string): Mrkdwn {
  return `⚠️ The agent could not be woken. ${safeCause(cause)} Reply here to go on.`;
}

export function wakeLimitNote(wakes: number): Mrkdwn {
  return `⚠️ The agent has been woken ${wakes} times since anyone spoke to it, which is the limit. Reply here to let it go on.`;
}
