import { randomUUID } from "node:crypto";
import type { ChatPostMessageResponse } from "@slack/web-api";
import { postLimits, type RateLimit } from "../../pacing/rate-limits.js";
import { type Posted, PRIORITY, type Where } from "../../run/delivery.js";
import { keyOf } from "../../session/state.js";
import { sleep } from "../../support/async.js";
import { stampAttempt } from "../../support/attempt.js";
import type { Item } from "../../view/item.js";
import { AS_WRITTEN } from "../api.js";
import { codeOf, isFinal, troubleOf } from "../errors.js";
import { readSince, type SlackMessage } from "../history.js";
import { openDm } from "../privately.js";
import { compose, mostUrgent, pack } from "./compose.js";
import { metadataOf } from "./metadata.js";
import { replacePreview } from "./preview.js";
import type { Address, Lane, ReconcileState } from "./state.js";
import { settleStray, strayCard } from "./stray.js";
import { cutsOf, renderAhead, renderNext } from "./texts.js";

/** Progress waits this share of the gap between its edits, so that a quick turn arrives as one message. */
const GATHER_SHARE = 1 / 3;

type Landed = Pick<SlackMessage, "ts" | "thread_ts">;

/** Posts a lane's items in order, until none is left or the message that they go under is missing. */
export async function drainLane(state: ReconcileState, lane: Lane): Promise<void> {
  let asText = false;
  for (;;) {
    if (lane.doubt) await settleDoubt(state, lane, lane.doubt);
    await lookUp(state, queued(state, lane));
    const [head] = queued(state, lane);
    if (!head) return;
    if (await replacePreview(state, head)) continue;

    const address = await addressOf(state, lane.where).catch((error) => {
      if (!isFinal(error)) throw error;
      for (const item of queued(state, lane)) state.refuse(item, error);
    });
    if (!address) return;
    const recalled = (await state.recall?.(address)) ?? [];
    for (const posted of recalled) await state.takeUp(posted);
    if (recalled.length > 0) continue;
    if (head.unrendered) {
      await renderNext(state, lane, head);
      continue;
    }

    const priority = mostUrgent(queued(state, lane));
    const gatherMs =
      priority === PRIORITY.progress && !head.role ? state.timing.progressMs * GATHER_SHARE : 0;
    const granted = await lane.waiting.wait(priority, async (signal) => {
      await sleep((lane.queue.get(head.key) ?? 0) + gatherMs - state.sharedNow(), signal);
      await state.slack.pacer.take(postLimits(address.channel), priority, signal);
    });
    const batch = granted ? pack(ready(state, lane)) : [];
    if (lane.suspects?.has(head.key)) batch.splice(1);
    // Items that joined during the wait have yet to be looked up.
    if (batch.length === 0 || (await lookUp(state, batch))) continue;
    asText = await post(state, lane, address, batch, asText);
  }
}

/** Nothing is posted before the sealed messages have been searched for it. True if one of them has any of these. */
function lookUp(state: ReconcileState, items: Iterable<Item>): Promise<boolean> {
  return state.lookUp([...items].flatMap(({ key, unrendered }) => (unrendered ? [] : key)));
}

function* queued(state: ReconcileState, lane: Lane): Generator<Item> {
  for (const key of lane.queue.keys()) yield state.items.get(key) as Item;
}

/** What is queued ahead of the first text that takes long to render. */
function* ready(state: ReconcileState, lane: Lane): Generator<Item> {
  renderAhead(state, lane);
  for (const item of queued(state, lane)) {
    if (item.unrendered) return;
    yield item;
  }
}

async function addressOf(
  state: ReconcileState,
  { channel, underKey, underTs }: Where,
): Promise<Address | undefined> {
  if (underKey) {
    const parent = state.messages.get(underKey)?.posted;
    return parent && { channel: parent.channel, threadTs: parent.ts };
  }
  if (!/^[UW]/.test(channel)) return { channel, threadTs: strayCard(state, underTs)?.ts ?? underTs };
  return { channel: await openDm(state.slack, channel) };
}

/** Returns whether the next try should leave the blocks out. */
async function post(
  state: ReconcileState,
  lane: Lane,
  address: Address,
  batch: Item[],
  asText: boolean,
): Promise<boolean> {
  const { slack, ledger } = state;
  const { text, blocks, hash } = compose(batch, asText);
  const keys = batch.map((item) => item.key);
  const { thread, where } = batch[0] as Item;
  const draft = {
    id: randomUUID(),
    keys,
    lane: lane.id,
    where,
    ...address,
    thread,
    hash,
    texts: cutsOf(batch),
  };
  const { at } = await stampAttempt(state.sharedNow, (attemptAt) => ledger.save([{ ...draft, attemptAt }]));
  const intent = { ...draft, attemptAt: at };

  let reply: ChatPostMessageResponse | undefined;
  try {
    reply = await slack.web.chat.postMessage({
      channel: address.channel,
      thread_ts: address.threadTs,
      text,
      ...(asText ? {} : { blocks }),
      ...AS_WRITTEN,
      metadata: metadataOf(state.runId, intent, batch),
    });
  } catch (error) {
    if (troubleOf(error) !== "unclear") {
      await ledger.remove(intent.id);
      return recover(state, lane, intent, batch, asText, error);
    }
    state.onDoubt?.(error);
  }
  const ts = reply?.ts;
  if (ts && (!address.threadTs || !reply?.message || reply.message.thread_ts)) {
    await state.confirm({ ...intent, ts });
    return false;
  }
  lane.doubt = { ...intent, ts };
  return asText;
}

async function recover(
  state: ReconcileState,
  lane: Lane,
  intent: Posted,
  batch: Item[],
  asText: boolean,
  error: unknown,
): Promise<boolean> {
  const trouble = troubleOf(error);
  const parent = state.messages.get(intent.where.underKey ?? "");
  if (trouble === "throttled") {
    await state.slack.throttled(postLimits(intent.channel)[0] as RateLimit, error);
    return asText;
  }
  if ((trouble === "blocks" || trouble === "refused") && batch.length > 1) {
    lane.suspects = new Set(intent.keys);
    return false;
  }
  if (trouble === "blocks" && !asText) return true;
  if (trouble === "gone" && parent) await state.forget(parent);
  else if (!(await joined(state, intent, error))) for (const item of batch) state.refuse(item, error);
  return false;
}

/** Only a run's first card joins a channel. A bot that has been removed since stays out. */
async function joined(state: ReconcileState, { channel, keys }: Posted, error: unknown): Promise<boolean> {
  const isFirst = keys[0] === keyOf.runCard && state.messages.size === 0 && !state.hasSealed;
  if (!isFirst || codeOf(error) !== "not_in_channel") return false;
  try {
    await state.slack.call("conversations.join", (web) => web.conversations.join({ channel }));
    return true;
  } catch (failure) {
    if (isFinal(failure)) return false;
    throw failure;
  }
}

/**
 * Looks for the post at once, and again when it can no longer land. Only then may it be sent anew.
 * One that already has a `ts` is known to have missed its thread.
 */
async function settleDoubt(state: ReconcileState, lane: Lane, intent: Posted): Promise<void> {
  const { slack, signal } = state;
  const find = async (range: Address = intent): Promise<Landed | undefined> => {
    try {
      const messages = await readSince(slack, range, intent.attemptAt, { signal });
      return messages.find((message) => message.metadata?.event_payload.id === intent.id);
    } catch (error) {
      if (!isFinal(error)) throw error;
      return range.threadTs && troubleOf(error) === "gone" ? find({ channel: range.channel }) : undefined;
    }
  };

  const waitMs = (): number => intent.attemptAt + state.timing.doubtMs - state.sharedNow();
  let landed: Landed | undefined = intent.ts ? { ts: intent.ts } : undefined;
  if (waitMs() > 0) landed ??= await find();
  landed ??= await sleep(waitMs(), signal).then(() => find());

  if (!landed) await state.ledger.remove(intent.id);
  else if (intent.threadTs && !landed.thread_ts) await settleStray(state, { ...intent, ts: landed.ts });
  else await state.confirm({ ...intent, ts: landed.ts });
  lane.doubt = undefined;
}
