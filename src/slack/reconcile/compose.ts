import { createHash } from "node:crypto";
import { PRIORITY, type Priority } from "../../run/delivery.js";
import { context } from "../../view/blocks.js";
import type { Item } from "../../view/item.js";
import { BUTTONS_LOST } from "../../view/notes.js";
import { clipFallback } from "../../view/text/fallback.js";
import { type Content, fits } from "../../view/text/limits.js";

const REQUESTS_PER_MESSAGE = 10;
/** An answer gains a row of buttons after it is posted, and its message must still be legal then. */
const ROOM_FOR_VOTES: Content = { text: "", blocks: [context("-".repeat(300))] };

/** The first item, and as many of the next as may share its message. */
export function pack(queue: Iterable<Item>): Item[] {
  const batch: Item[] = [];
  const contents: Content[] = [];
  for (const item of queue) {
    const shares = item.role === "request" ? batch.length < REQUESTS_PER_MESSAGE : item.final && !item.role;
    contents.push(item.render());
    if (batch.length > 0 && !(shares && fits([...contents, ...(item.role ? [] : [ROOM_FOR_VOTES])]))) break;
    batch.push(item);
    if (!shares) break;
  }
  return batch;
}

/** `asText` is for a message that Slack has refused as blocks. Its text is then all there is, and is left whole. */
export function compose(items: Item[], asText: boolean): Content & { hash: string } {
  const contents = items.map((item) => item.render());
  const text = contents.map((content) => content.text).join("\n");
  const blocks = contents.flatMap((content) => content.blocks);
  const hash = createHash("sha1")
    .update(JSON.stringify([text, blocks]))
    .digest("base64");
  if (!asText) return { text: clipFallback(text), blocks, hash };
  const asks = items.some((item) => item.role === "request" && !item.final);
  return { text: asks ? `${text}\n${BUTTONS_LOST}` : text, blocks: [], hash };
}

export function mostUrgent(items: Iterable<Item>): Priority {
  let priority: Priority = PRIORITY.progress;
  for (const item of items) if (item.priority < priority) priority = item.priority;
  return priority;
}
