import type { KnownBlock } from "@slack/types";
import type { Text } from "../../session/events.js";
import { context, line, safe } from "../blocks.js";
import type { Item, Slot } from "../item.js";
import type { Content } from "../text/limits.js";
import { maskPartial } from "../text/mask.js";
import { isQuick, renderText } from "../text/render.js";

/** Live text shows its newest words, in one message. */
const PREVIEW_CHARS = 2_500;
const PREVIEW_SHRINK = 0.8;

/** What an agent wrote. It can take many messages and much time, so reconcile renders it when its turn comes. */
export function textItem(slot: Slot, heading: string, source: Text, footer: KnownBlock[] = []): Item {
  const frame = (contents: Content[]): Content[] =>
    [...contents, ...whatIsMissing(source, contents.length > 0)].map((content, index, all) => {
      const { text, blocks } = index === 0 ? headed(heading, content) : content;
      return { text, blocks: index === all.length - 1 ? [...blocks, ...footer] : blocks };
    });
  return {
    ...slot,
    final: true,
    unrendered: { source, frame, hasGrown: footer.length > 0 },
    render: () => frame(renderText(source).contents)[0] ?? line(heading),
  };
}

function whatIsMissing({ omitted, redacted }: Text, hasWords: boolean): Content[] {
  const notes: string[] = [];
  if (omitted > 0)
    notes.push(
      `✂️ Cut here: ${omitted.toLocaleString("en")} more characters. The whole text follows as a file.`,
    );
  if (redacted) notes.push(hasWords || omitted > 0 ? "_Part of this is redacted._" : "_This is redacted._");
  return notes.map(line);
}

export const WHOLE_TEXT_FILE = "whole-text.md";

export function notAttachedNote(cause: string): string {
  return `📎 The whole text was not attached: ${safe(cause, 200)}. The run's transcript has it.`;
}

/** It is rendered on the event loop, again and again, so the denser its markup, the less of it shows. */
export function liveText(name: string, text: string): Content {
  const masked = maskPartial(text);
  let chars = PREVIEW_CHARS;
  while (!isQuick(masked.slice(-chars))) chars = Math.floor(chars * PREVIEW_SHRINK);
  const tail = masked.length > chars ? `…${masked.slice(-chars).replace(/^\S{0,80}/, "")}` : masked;
  return headed(`${name} is writing`, renderText({ text: tail, omitted: 0 }).contents.at(-1) ?? line("…"));
}

function headed(heading: string, { text, blocks }: Content): Content {
  return { text: `${heading.replaceAll("*", "")}: ${text}`, blocks: [context(heading), ...blocks] };
}
