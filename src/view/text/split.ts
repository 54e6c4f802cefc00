import { head } from "./escape.js";
import { type Content, fits, type Room } from "./limits.js";
import { assemble, type Part, type Passage, plainText, type Span } from "./parts.js";

/** Less than a whole message, so that the caller can add a heading. */
const PIECE: Room = { messageBlocks: 40, messageJsonChars: 10_000, messageTextBytes: 3_500 };

export function fitsPiece(parts: Part[]): boolean {
  return fits([assemble(parts)], PIECE);
}

/** Deals parts into messages. Every table row must fit in a piece by itself. */
export function splitParts(parts: Part[]): Content[] {
  const waiting = [...parts];
  const pieces: Content[] = [];
  while (waiting.length > 0) {
    const taken = waiting.splice(
      0,
      longest(waiting.length, (count) => fitsPiece(waiting.slice(0, count))),
    );
    const next = waiting[0];
    if (next && next.kind !== "row" && shouldDivide(taken, next)) {
      const [first, rest] = divide(next, taken);
      taken.push(...first);
      waiting.splice(0, 1, ...rest);
    }
    // A heading belongs with what follows it.
    if (next && taken.length > 1 && taken.at(-1)?.kind === "heading") waiting.unshift(...taken.splice(-1));
    if (taken.length > 0) pieces.push(assemble(taken));
  }
  return pieces;
}

/** Slices of at most `maxChars` that join back into the text. */
export function splitText(text: string, maxChars: number): string[] {
  const slices: string[] = [];
  for (let rest = text; rest !== ""; ) {
    const end = rest.length <= maxChars ? rest.length : breakBefore(rest, maxChars);
    slices.push(rest.slice(0, end));
    rest = rest.slice(end);
  }
  return slices;
}

/** A passage that no piece could hold starts in this one, if at least half of it is free. */
function shouldDivide(taken: Part[], next: Passage): boolean {
  const { text, blocks } = assemble(taken);
  const halfFree =
    Buffer.byteLength(text) < PIECE.messageTextBytes / 2 &&
    JSON.stringify(blocks).length < PIECE.messageJsonChars / 2;
  return halfFree && !fitsPiece([next]);
}

function divide(passage: Passage, taken: Part[]): [first: Passage[], rest: Passage[]] {
  const text = plainText(passage.spans);
  const upTo = (end: number): Passage => ({ ...passage, spans: sliceSpans(passage.spans, 0, end) });
  const room = longest(text.length, (end) => fitsPiece([...taken, upTo(head(text, end).length)]));
  const end = breakBefore(text, room);
  const rest: Passage = {
    kind: passage.kind === "item" ? "prose" : passage.kind,
    quoted: passage.quoted,
    spans: sliceSpans(passage.spans, end, text.length),
  };
  // The gap between two messages stands for the line break.
  const first = upTo(text[end - 1] === "\n" ? end - 1 : end);
  const shows = (part: Passage): boolean => part.kind === "code" || plainText(part.spans).trim() !== "";
  return [[first].filter(shows), [rest].filter(shows)];
}

/** Where to cut: after a line, else after a word, unless that would waste half of the room. */
function breakBefore(text: string, maxChars: number): number {
  const room = head(text, maxChars);
  const breaks = ["\n", " "].map((separator) => room.lastIndexOf(separator) + 1);
  return breaks.find((end) => end > room.length / 2) ?? room.length;
}

function sliceSpans(spans: Span[], start: number, end: number): Span[] {
  const sliced: Span[] = [];
  let offset = 0;
  for (const span of spans) {
    if (offset >= end) break;
    const text = span.text.slice(Math.max(0, start - offset), end - offset);
    // Half an address would lead somewhere else.
    if (text !== "") sliced.push({ ...span, text, isLink: span.isLink && text === span.text });
    offset += span.text.length;
  }
  return sliced;
}

/** The largest count up to `max` that `holds`. It doubles first, so the cost follows the answer, not `max`. */
function longest(max: number, holds: (count: number) => boolean): number {
  let low = 0;
  let high = 1;
  for (; high <= max && holds(high); high *= 2) low = high;
  high = Math.min(high, max + 1);
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (holds(middle)) low = middle;
    else high = middle;
  }
  return low;
}
