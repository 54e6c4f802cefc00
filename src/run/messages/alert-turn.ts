/** An alert's updates go with whichever message is sent next. One that cannot wait queues a message of its own. */

import type { AlertUpdate } from "../alert.js";
import type { Change, Snapshot } from "../change.js";
import { isUnsent } from "../inbox.js";
import { originName, type Run } from "../run.js";
import { wakingWith, wasWokenFor } from "../waiting/wait-steps.js";
import { isRemainder } from "./held.js";
import type { MessageCommand } from "./message.js";

const PREFIX = "alert:";

export function alertTurn(run: Run, { id, at }: AlertUpdate, text: string, ts: string): MessageCommand {
  const author = { kind: "origin", name: originName(run.origin) } as const;
  return { type: "message", id: PREFIX + id, at, ts, stage: { kind: "queued" }, author, text, files: [] };
}

export function isAlertTurn({ id }: MessageCommand): boolean {
  return id.startsWith(PREFIX);
}

function awaitsUpdates(message: MessageCommand): boolean {
  return isAlertTurn(message) && !message.updates;
}

/** Whether a turn is on its way that will take a further update along. */
export function isAlertTurnQueued({ run, inbox }: Snapshot): boolean {
  return inbox.filter(isUnsent).some((each) => awaitsUpdates(each) && each.at > (run.stoppedAt ?? 0));
}

/** The first step in preparing a message. Undefined if there is nothing to take, or that has been done. */
export function takeUpdates(snapshot: Snapshot, id: string): Change | undefined {
  const { run, inbox } = snapshot;
  const message = inbox.filter(isUnsent).find((each) => each.id === id);
  if (!message || message.context !== undefined || message.updates) return undefined;
  const updates = run.alert?.unheard ?? [];
  // An earlier message or wake has taken what this one was queued for.
  const isNeeded = updates.some((update) => update.needsTurn && !wasWokenFor(run, update));
  if (awaitsUpdates(message) && !isNeeded) return { done: [id] };
  // Such a run gets them from `read_updates`.
  if (run.canWait)
    return isAlertTurn(message) ? wakingWith(snapshot, { ...message, updates: [] }) : undefined;
  if (updates.length === 0 || message.automatic || message.retryOf || isRemainder(message)) return undefined;
  return { put: [{ ...message, updates }] };
}
