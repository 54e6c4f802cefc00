import type { Posted } from "../../run/delivery.js";
import { keyOf } from "../../session/state.js";
import { unlessFinal } from "../errors.js";
import type { ReconcileState } from "./state.js";

/**
 * Slack takes a reply to a deleted message, and puts it in the channel. If that message was ours, both are posted
 * again. If it was a person's, the reply stays where it is, since its thread cannot be had back.
 */
export async function settleStray(state: ReconcileState, stray: Posted & { ts: string }): Promise<void> {
  const { slack, signal } = state;
  const { channel, ts, where, threadTs } = stray;
  const parent = state.messages.get(where.underKey ?? keyOf.runCard);
  const isUnderOurs = where.underKey !== undefined || parent?.posted.ts === threadTs;
  if (!isUnderOurs) return state.confirm({ ...stray, threadTs: undefined });

  await slack.call("chat.delete", (web) => web.chat.delete({ channel, ts }), { signal }).catch(unlessFinal);
  if (parent && parent.posted.ts === threadTs) await state.forget(parent);
  await state.ledger.remove(stray.id);
}

/** The run's card, if it was meant for this thread and has landed in the channel. It then heads the thread. */
export function strayCard(state: ReconcileState, underTs: string | undefined): Posted | undefined {
  const card = state.messages.get(keyOf.runCard)?.posted;
  return underTs && card?.where.underTs === underTs && !card.threadTs ? card : undefined;
}
