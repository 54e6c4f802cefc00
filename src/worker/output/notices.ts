import { echoMark, FOREIGN } from "../../run/echoes.js";
import { isUnsent, note } from "../../run/inbox.js";
import { hasEnded } from "../../run/run.js";
import { markedSince, sealedBefore } from "../../run/sealing.js";
import { budgetCents } from "../../session/progress.js";
import { DAY_MS } from "../../store/keys.js";
import { BUDGET_REMOVED, foreignMessageNote, SANDBOX_GONE } from "../../view/notes.js";
import { type Loop, noteOnce, type Owner } from "../runtime/context.js";
import type { SessionReader } from "../session/reader.js";

const SANDBOX_LIFETIME_MS = 30 * DAY_MS;

/** Tells the thread what has happened to the session from outside Slack. */
export function noticesLoop(owner: Owner, reader: SessionReader): Loop {
  const { cache, state } = owner;
  let checkedMessages = 0;

  async function showForeignMessages(): Promise<void> {
    const { run, inbox } = cache.snapshot;
    // One of ours can be in the history before its send is known to have worked, or after Redis forgot the send.
    const isSending = inbox.filter(isUnsent).some(({ stage }) => ["queued", "sending"].includes(stage.kind));
    if (isSending || checkedMessages === state.messages.length) return;
    const count = state.messages.length;
    const since = Math.max(markedSince(run), sealedBefore(cache.marks));
    // The first is the prompt, which the card shows.
    const foreign = state.messages
      .slice(1)
      .filter(({ id, at }) => at > since && !cache.marks.has(echoMark(id)));
    for (const { id, text } of foreign)
      await cache.change(() => ({
        marks: { [echoMark(id)]: FOREIGN },
        put: [note(id, foreignMessageNote(text))],
      }));
    checkedMessages = count;
  }

  return async () => {
    const { run } = cache.snapshot;
    if (!reader.ready || hasEnded(run)) return undefined;
    await showForeignMessages();
    if (Number.isFinite(run.budgetCents) && !Number.isFinite(budgetCents(state)))
      await noteOnce(owner, "budget-removed", BUDGET_REMOVED);
    if (owner.sharedNow() > reader.createdAt + SANDBOX_LIFETIME_MS)
      await noteOnce(owner, "sandbox-gone", SANDBOX_GONE);
    return undefined;
  };
}
