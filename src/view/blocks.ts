import type { Button, KnownBlock, MrkdwnElement, PlainTextElement, RichTextElement } from "@slack/types";
import type { Mrkdwn, RawText } from "../run/text.js";
import { encodeRef } from "./actions.js";
import { clip, escapeText, oneLine, reveal } from "./text/escape.js";
import { type Content, LIMITS } from "./text/limits.js";
import { mask, maskPartial } from "./text/mask.js";
import { firstFew } from "./words.js";

const NAME_CHARS = 60;
const CAUSE_CHARS = 500;
const LISTED_NAMES = 30;
const MASK_CHARS = 8_000;
const STYLED = /(?<![\p{L}\p{N}])([*_~])\S.*?\1(?![\p{L}\p{N}])/u;

/** Someone else's words, cut to `maxChars` and with no credential in them. Literal: not for mrkdwn. */
export function excerpt(raw: RawText, maxChars: number): RawText {
  return clip(raw.length > MASK_CHARS ? maskPartial(raw.slice(0, MASK_CHARS)) : mask(raw), maxChars);
}

/** The same on one line, with nothing hidden in it. */
export function label(raw: RawText, maxChars = NAME_CHARS): RawText {
  return oneLine(reveal(oneLine(excerpt(raw, MASK_CHARS), MASK_CHARS)), maxChars);
}

/** A name or a phrase that we did not write, made safe inside our own mrkdwn. */
export function safe(raw: RawText, maxChars = NAME_CHARS): Mrkdwn {
  return escapeText(unstyled(label(raw, maxChars)));
}

/** A service's own account of a failure. */
export function safeCause(raw: RawText): Mrkdwn {
  return safe(raw, CAUSE_CHARS);
}

/** Mrkdwn has no escape for a pair of `*`, `_` or `~`. Only in code are they shown, so their words go as that. */
function unstyled(text: string): string {
  if (!STYLED.test(text)) return text;
  return text.replace(/`[^`]+`|[^\s`]+/g, (word) => (/^[^`]*[*_~]/.test(word) ? `\`${word}\`` : word));
}

export function code(raw: RawText, maxChars = NAME_CHARS): Mrkdwn {
  return `\`${escapeText(label(raw, maxChars)).replaceAll("`", "'")}\``;
}

export function codeList(names: RawText[]): Mrkdwn {
  const shown = names.map((name) => code(name));
  return firstFew(shown, LISTED_NAMES).join(", ");
}

export function plain(text: string, maxChars: number = LIMITS.optionChars): PlainTextElement {
  return { type: "plain_text", text: clip(text, maxChars) || " " };
}

function mrkdwnText(mrkdwn: Mrkdwn): MrkdwnElement {
  return { type: "mrkdwn", text: clip(mrkdwn, LIMITS.sectionChars), verbatim: true };
}

export function section(mrkdwn: Mrkdwn, accessory?: Button): KnownBlock {
  return { type: "section", text: mrkdwnText(mrkdwn), accessory };
}

export function context(mrkdwn: Mrkdwn): KnownBlock {
  return { type: "context", elements: [mrkdwnText(mrkdwn)] };
}

/** Small print: ours, and then someone else's words as plain text, since mrkdwn would drop their `*` and `_`. */
export function footnote(mrkdwn: Mrkdwn, literal = ""): KnownBlock[] {
  const elements = [
    ...(mrkdwn ? [mrkdwnText(mrkdwn)] : []),
    ...(literal ? [{ ...plain(literal, LIMITS.sectionChars), emoji: false }] : []),
  ];
  return elements.length > 0 ? [{ type: "context", elements }] : [];
}

/** Slack reads no markup in rich text. It refuses an empty block, so there is none without elements. */
export function richText(elements: RichTextElement[]): KnownBlock[] {
  return elements.length > 0
    ? [{ type: "rich_text", elements: [{ type: "rich_text_section", elements }] }]
    : [];
}

export function paragraph(text: RawText): KnownBlock[] {
  return richText(text ? [{ type: "text", text }] : []);
}

export function quote(text: RawText): KnownBlock[] {
  return text.trim()
    ? [{ type: "rich_text", elements: [{ type: "rich_text_quote", elements: [{ type: "text", text }] }] }]
    : [];
}

/** As few sections as will hold these lines. */
export function sections(lines: string[]): KnownBlock[] {
  const chunks: string[] = [];
  for (const line of lines) {
    const joined = `${chunks.at(-1)}\n${line}`;
    if (chunks.length > 0 && joined.length <= LIMITS.sectionChars) chunks[chunks.length - 1] = joined;
    else chunks.push(line);
  }
  return chunks.map((chunk) => section(chunk));
}

/** Its handler gets `value` as it is. */
export function valueButton(text: string, action_id: string, value: string): Button {
  return { type: "button", text: plain(text, LIMITS.buttonLabelChars), action_id, value };
}

/** A button about a run. */
export function button(
  text: string,
  action: string,
  ref: Parameters<typeof encodeRef>[0],
  style?: Button["style"],
): Button {
  // An action id may stand only once in a block, so buttons that come in rows take their `extra` into it.
  const action_id = ref.extra ? `${action}:${ref.extra}` : action;
  return { ...valueButton(text, action_id, encodeRef(ref)), style };
}

/** No block at all if no button applies. */
export function actions(...buttons: (Button | false | undefined)[]): KnownBlock[] {
  const elements = buttons.filter((each) => !!each);
  return elements.length > 0 ? [{ type: "actions", elements }] : [];
}

/** Splits buttons into rows of at most so many, whose labels have at most so many characters together. */
export function buttonRows(buttons: Button[], most: { buttons: number; chars: number }): Button[][] {
  const rows: Button[][] = [];
  for (const each of buttons) {
    const row = rows.at(-1);
    const chars = [...(row ?? []), each].reduce((sum, { text }) => sum + text.text.length, 0);
    if (row && row.length < most.buttons && chars <= most.chars) row.push(each);
    else rows.push([each]);
  }
  return rows;
}

/** One of our own sentences as a whole item. */
export function line(mrkdwn: Mrkdwn): Content {
  return { text: clip(mrkdwn, LIMITS.sectionChars), blocks: [section(mrkdwn)] };
}

export function withButtons({ text, blocks }: Content, ...buttons: (Button | false | undefined)[]): Content {
  return { text, blocks: [...blocks, ...actions(...buttons)] };
}

export function dotted(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(" · ");
}
