/** A run calls `wait`, falls asleep when its turn ends, and is woken once. */

import { SWITCHBOARD } from "../author.js";
import type { CallRecord } from "../calls/call.js";
import type { Change, Snapshot } from "../change.js";
import { isUnsent } from "../inbox.js";
import { automaticMessage, type MessageCommand } from "../messages/message.js";
import { hasEnded, type Run } from "../run.js";
import type { SharedMs, SlackMs } from "../time.js";
import type { Update, Wait } from "./wait.js";

/** A `user.message` carries authority, so a wake holds nothing that anyone else wrote. */
export const WAKE_WORDS =
  "Switchboard is waking you, and any wait is over. Call read_updates to learn what has happened. " +
  "If you must wait longer, call wait again.";

export const MOST_UNREAD_UPDATES = 100;
const REMEMBERED_WAKERS = 20;

export type WakeCause = Update["source"] | "resolution" | "time" | "person";

export const NOT_WAITING = { wait: undefined, watch: undefined };

/** A person's message ends a wait, in the step that fixes its content, and starts the count of wakes anew. */
export const SPOKEN_TO = { wait: undefined, wakes: undefined };

/** What goes before such a message. An agent that took its wait to stand would never be woken. */
export function endOfWaitWords(snapshot: Snapshot): string {
  const over = snapshot.run.wait
    ? "This message ends your wait. If you must wait longer, call wait again.\n"
    : "";
  return over + (hasUnread(snapshot) ? "There are updates that you have not read.\n" : "");
}

function hasUnread(snapshot: Snapshot): boolean {
  const { canWait, alert } = snapshot.run;
  return unreadUpdates(snapshot).length > 0 || (!!canWait && !!alert?.unheard.length);
}

export function isWake(message: { text: string } | undefined): boolean {
  return message?.text === WAKE_WORDS;
}

/** The wait, if the run has nothing to do but that. */
export function sleepingWait({ run, inbox, calls }: Snapshot): Wait | undefined {
  const isAsleep = run.summary.status === "asleep" && calls.size === 0 && !inbox.some(isUnsent);
  return isAsleep && !hasEnded(run) ? run.wait : undefined;
}

export function unreadUpdates({ inbox }: Snapshot): Update[] {
  return inbox.filter((command) => command.type === "update").filter(({ readIn }) => !readIn);
}

/** The updates in a call's result are done with if the session took it. If a Stop came first, they are unread again. */
export function settlingUpdates({ inbox }: Snapshot, { id, stage }: CallRecord): Change {
  const read = inbox.filter((command) => command.type === "update").filter(({ readIn }) => readIn === id);
  const wasTaken =
    stage.kind === "settled" &&
    stage.outcome === "answered" &&
    stage.decision?.result === "answer" &&
    !stage.overtaken;
  return wasTaken
    ? { done: read.map((each) => each.id) }
    : { put: read.map(({ readIn: _, ...update }) => update) };
}

export function wasWokenFor({ wokenFor = [] }: Run, { at }: { at: number }): boolean {
  return wokenFor.includes(at);
}

/** Any other update of its alert brings a turn of its own, which `takeUpdates` makes a wake. */
function hasNewResolution(run: Run): boolean {
  return !!run.alert?.unheard.some(
    (update) => update.at === run.alert?.resolvedAt && !wasWokenFor(run, update),
  );
}

/** The first thing that wakes a sleeping run, and when. */
export function nextWake(snapshot: Snapshot): { at: SharedMs; cause: WakeCause } | undefined {
  const wait = sleepingWait(snapshot);
  if (!wait) return undefined;
  if (wait.wokenBy) return { at: 0, cause: "person" };
  if (hasNewResolution(snapshot.run)) return { at: 0, cause: "resolution" };
  const news = unreadUpdates(snapshot).flatMap(({ at, dueAt, source }) =>
    dueAt === undefined || wasWokenFor(snapshot.run, { at }) ? [] : { at: dueAt, cause: source },
  );
  return [...news, { at: wait.until, cause: "time" as const }].sort((a, b) => a.at - b.at)[0];
}

/** When a resting run needs an owner. A wake that is held is tried ever more rarely, up to every ten minutes. */
export function nextLookForWake(snapshot: Snapshot, now: SharedMs, minuteMs: number): SharedMs | undefined {
  const [wake, held] = [nextWake(snapshot), snapshot.run.wait?.held];
  if (!wake || !held) return wake?.at;
  return now + Math.min(Math.max(now - held.since, minuteMs), 10 * minuteMs);
}

export function waking(snapshot: Snapshot, now: SlackMs): Change {
  const at = Math.max(now, (snapshot.run.stoppedAt ?? 0) + 1);
  return wakingWith(snapshot, automaticMessage(SWITCHBOARD, WAKE_WORDS, at));
}

/** Ends the wait and makes the message its one wake. An update that the agent leaves unread makes no other. */
export function wakingWith(snapshot: Snapshot, message: MessageCommand): Change {
  const { wait, wakes = 0, wokenFor = [], summary, alert } = snapshot.run;
  const inSlack = [
    ...unreadUpdates(snapshot).filter(({ source }) => source !== "pull"),
    ...(alert?.unheard ?? []),
  ];
  return {
    run: {
      wait: undefined,
      wakes: wait?.wokenBy ? 0 : wakes + 1,
      wokenFor: [...wokenFor, ...inSlack.map(({ at }) => at)].slice(-REMEMBERED_WAKERS),
      summary: { ...summary, status: "working", detail: undefined },
    },
    put: [
      { ...message, text: WAKE_WORDS, content: [{ type: "text", text: WAKE_WORDS }] },
      ...unreadUpdates(snapshot).flatMap(({ dueAt, ...update }) => (dueAt === undefined ? [] : update)),
    ],
  };
}

/** When there are too many, the oldest make way, and the channel's talk before anything else. */
export function addingUpdates(snapshot: Snapshot, updates: Update[]): Change {
  const all = [...unreadUpdates(snapshot), ...updates];
  const dropped = all
    .toSorted((a, b) => Number(b.source === "channel") - Number(a.source === "channel"))
    .slice(0, Math.max(0, all.length - MOST_UNREAD_UPDATES));
  if (dropped.length === 0) return { put: updates };
  const droppedUpdates = (snapshot.run.droppedUpdates ?? 0) + dropped.length;
  return { run: { droppedUpdates }, put: updates, done: dropped.map(({ id }) => id) };
}

/** The pull requests that are polled. One that changes between two waits is found by the second. */
export function polledPulls(run: Run): string[] {
  return run.wait && !hasEnded(run) ? (run.watch?.pulls ?? []) : [];
}

export function watchesChannel(run: Run): boolean {
  return run.watch?.channelSince !== undefined && !hasEnded(run);
}

/** What a run that has finished, or ended, no longer needs. */
export function tidying(snapshot: Snapshot): Change | undefined {
  const { run, inbox } = snapshot;
  const unread = unreadUpdates(snapshot).map(({ id }) => id);
  if (hasEnded(run))
    return run.wait || run.watch || unread.length > 0 ? { run: NOT_WAITING, done: unread } : undefined;
  const isDone = run.summary.status === "done" && !run.wait && !inbox.some(isUnsent);
  return isDone && run.watch ? { run: NOT_WAITING } : undefined;
}
