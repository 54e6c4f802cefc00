import { EDITS } from "../../pacing/rate-limits.js";
import { PRIORITY } from "../../run/delivery.js";
import { sleep } from "../../support/async.js";
import type { Item } from "../../view/item.js";
import { troubleOf } from "../errors.js";
import { compose, mostUrgent } from "./compose.js";
import type { Board, Message } from "./state.js";

/** Progress is compared with Slack at most this often, however fast events come. */
const GATHER_MS = 200;

/** Edits a message until it matches its items. */
export async function refresh(board: Board, message: Message): Promise<void> {
  while (message.stale) {
    const priority = mostUrgent(itemsOf(board, message));
    const spacedAt = Math.max(message.writtenAt + board.timing.progressMs, Date.now() + GATHER_MS);
    const waitMs = priority >= PRIORITY.result ? spacedAt - Date.now() : 0;
    if (!(await message.turn.wait(priority, (signal) => sleep(waitMs, signal)))) continue;

    const items = itemsOf(board, message);
    message.stale = items.length > 0 && compose(items, false).hash !== message.posted.hash;
    const take = (signal: AbortSignal): Promise<void> => board.slack.pacer.take([EDITS], priority, signal);
    if (message.stale && (await message.turn.wait(priority, take))) {
      await message.writing(() => edit(board, message, itemsOf(board, message)));
    }
  }
}

/** None if one is absent from the view, or the message is no longer ours: it is then left alone. */
function itemsOf(board: Board, message: Message): Item[] {
  const { keys } = message.posted;
  const items = keys.flatMap((key) => (board.messages.get(key) === message && board.items.get(key)) || []);
  return items.length === keys.length ? items : [];
}

/** Makes one edit, for which the caller has taken a slot. Returns the hash of what Slack now shows. */
export async function edit(
  board: Board,
  message: Message,
  items: Item[],
  asText = false,
): Promise<string | undefined> {
  if (items.length === 0) return undefined;
  const { slack, ledger } = board;
  const { channel, ts } = message.posted;
  // If we die now, the next owner must not trust the old hash: the content may since have changed back.
  message.posted.hash = "";
  await ledger.save([message.posted]);

  const { text, blocks, hash } = compose(items, asText);
  try {
    await slack.web.chat.update({ channel, ts, text, blocks, parse: "none" });
  } catch (error) {
    const trouble = troubleOf(error);
    if (trouble === "unclear") throw error;
    if (trouble === "throttled") await slack.throttled(EDITS, error);
    else if (trouble === "gone") await board.forget(message);
    else if (trouble !== "blocks" || asText) for (const item of items) board.refuse(item, error);
    else
      return slack.pacer
        .take([EDITS], mostUrgent(items), board.signal)
        .then(() => edit(board, message, items, true));
    return undefined;
  }
  message.writtenAt = Date.now();
  message.posted.hash = hash;
  await ledger.save([message.posted]);
  return hash;
}
