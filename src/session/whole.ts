import { z } from "zod";
import { blocks, optional, parseEvent, type RunEvent } from "./events.js";

/** An event with all of its text, of which a run's state keeps only the opening. */
export interface WholeEvent {
  event: RunEvent;
  text: string;
}

const textsSchema = z.object({
  content: blocks,
  explanation: optional(z.string()),
  deny_message: optional(z.string()),
});

export function parseWholeEvent(raw: unknown): WholeEvent | undefined {
  const event = parseEvent(raw);
  if (!event) return undefined;
  const { content, explanation, deny_message: denial } = textsSchema.parse(raw);
  // A person's message is sent in blocks that bring their own line breaks.
  const separator = event.type === "user.message" ? "" : "\n\n";
  const text = content.map((each) => each.text ?? `[${each.type}]`).join(separator);
  return { event, text: explanation ?? denial ?? text };
}
