import type {
  KnownBlock,
  RichTextBlock,
  RichTextLink,
  RichTextList,
  RichTextSection,
  RichTextText,
  TableBlock,
} from "@slack/types";
import { escapeText } from "./escape.js";
import { type Content, LIMITS } from "./limits.js";

/** A stretch of literal text in one style. A link's text is its target. */
export interface Span {
  text: string;
  style?: RichTextText["style"];
  isLink?: boolean;
}

export interface Table {
  header: Span[][];
  align: ("left" | "center" | "right")[];
}

interface Written {
  spans: Span[];
  quoted: boolean;
}
type Item = Written & { kind: "item"; depth: number; number?: number };
export type Passage = Item | (Written & { kind: "prose" | "heading" | "code" });
export type Row = { kind: "row"; table: Table; cells: Span[][] };

/** A document is a flat list of parts, and any slice of that list makes a message. */
export type Part = Passage | Row;

export function assemble(parts: Part[]): Content {
  const blocks: KnownBlock[] = [];
  let text = "";
  parts.forEach((part, index) => {
    const previous = parts[index - 1];
    const joined = previous !== undefined && continues(previous, part);
    if (part.kind === "row") addRow(blocks, part, joined);
    else addPassage(blocks, part, joined);
    if (previous) text += joined && (part.kind === "row" || part.kind === "item") ? "\n" : "\n\n";
    if (part.kind === "row" && !joined) text += `${rowText(part.table.header)}\n`;
    text += fallback(part);
  });
  return { text: escapeText(text), blocks };
}

export function plainText(spans: Span[]): string {
  return spans.map((span) => span.text).join("");
}

export function rowText(cells: Span[][]): string {
  return `| ${cells.map(plainText).join(" | ")} |`;
}

function continues(previous: Part, part: Part): boolean {
  if (previous.kind === "row") return part.kind === "row" && previous.table === part.table;
  if (part.kind === "row" || part.kind === "code" || previous.kind === "code") return false;
  return previous.quoted === part.quoted && (previous.kind === "item") === (part.kind === "item");
}

function fallback(part: Part): string {
  if (part.kind === "row") return rowText(part.cells);
  const text = plainText(part.spans);
  if (part.kind === "code") return `\`\`\`\n${text}\n\`\`\``;
  const quote = part.quoted ? "> " : "";
  if (part.kind !== "item") return quote + text;
  return `${quote}${"  ".repeat(indentOf(part))}${part.number ? `${part.number}.` : "•"} ${text}`;
}

function addPassage(blocks: KnownBlock[], part: Passage, joined: boolean): void {
  if (blocks.at(-1)?.type !== "rich_text") blocks.push({ type: "rich_text", elements: [] });
  const { elements } = blocks.at(-1) as RichTextBlock;
  const last = elements.at(-1);
  const inline = inlineElements(part.spans);

  if (part.kind === "code") {
    elements.push({ type: "rich_text_preformatted", elements: inline, ...(part.quoted && { border: 1 }) });
  } else if (part.kind === "item") {
    const section: RichTextSection = { type: "rich_text_section", elements: inline };
    if (joined && last?.type === "rich_text_list" && isNextIn(last, part)) last.elements.push(section);
    else elements.push(startList(part, section));
  } else if (joined && (last?.type === "rich_text_section" || last?.type === "rich_text_quote")) {
    // Slack leaves no gap between sections, so paragraphs share one, as in its own composer.
    last.elements.push({ type: "text", text: "\n\n" }, ...inline);
  } else {
    elements.push({ type: part.quoted ? "rich_text_quote" : "rich_text_section", elements: inline });
  }
}

/** Slack numbers a list from `offset + 1`; its published types leave the field out. */
type List = RichTextList & { offset?: number };

function startList(item: Item, section: RichTextSection): List {
  return {
    type: "rich_text_list",
    style: item.number ? "ordered" : "bullet",
    elements: [section],
    ...(item.depth > 0 && { indent: indentOf(item) }),
    ...(item.number !== undefined && item.number > 1 && { offset: item.number - 1 }),
    ...(item.quoted && { border: 1 }),
  };
}

function isNextIn(list: List, item: Item): boolean {
  const next = list.style === "ordered" ? (list.offset ?? 0) + list.elements.length + 1 : undefined;
  return (list.indent ?? 0) === indentOf(item) && item.number === next;
}

function indentOf(item: Item): number {
  return Math.min(item.depth, LIMITS.listIndent);
}

function addRow(blocks: KnownBlock[], { table, cells }: Row, joined: boolean): void {
  if (!joined) {
    blocks.push({
      type: "table",
      column_settings: table.align.map((align) => ({ align, is_wrapped: true })),
      rows: [table.header.map(tableCell)],
    });
  }
  (blocks.at(-1) as TableBlock).rows.push(cells.map(tableCell));
}

function tableCell(spans: Span[]): TableBlock["rows"][number][number] {
  return spans.some((span) => span.style || span.isLink || span.text.includes("\n"))
    ? { type: "rich_text", elements: [{ type: "rich_text_section", elements: inlineElements(spans) }] }
    : { type: "raw_text", text: plainText(spans) || " " };
}

function inlineElements(spans: Span[]): (RichTextText | RichTextLink)[] {
  // Slack refuses an empty element, and an empty list of them.
  if (spans.length === 0) return [{ type: "text", text: " " }];
  return spans.map(({ text, style, isLink }) => ({
    ...(isLink ? { type: "link", url: text } : { type: "text", text }),
    ...(style && { style }),
  }));
}
