import type { Nodes } from "mdast";
import { asModelsWrite } from "./dialect.js";
import { head, oneLine, revealDirection } from "./escape.js";
import { mask, maskPartial } from "./mask.js";
import { parseMarkdown } from "./parse.js";

/** Little enough to be parsed on the event loop. */
const READ_CHARS = 800;
const HOLDS_LINES = ["list", "listItem", "blockquote", "table"];

/** The first lines of a Markdown text as bare words. Masked, but not escaped. */
export function openingLines(markdown: string, most: { lines: number; chars: number }): string {
  const isCut = markdown.length > READ_CHARS;
  const source = isCut ? maskPartial(head(markdown, READ_CHARS)) : markdown;
  const nodes = parseMarkdown(source, asModelsWrite);
  // Code and tables read badly as bare words, so they show only if the text opens with one.
  const proseEnd = nodes.findIndex(({ type }, index) => index > 0 && (type === "code" || type === "table"));
  const opening = proseEnd < 0 ? nodes : nodes.slice(0, proseEnd);
  const words = revealDirection(mask(opening.map(wordsOf).join("\n")));
  const all = words.split("\n").flatMap((line) => oneLine(line, Infinity) || []);
  const kept = all.slice(0, most.lines);
  // A last line that leads in to something is no use without it.
  if (kept.length > 1 && kept.at(-1)?.endsWith(":")) kept.pop();
  const whole = kept.join("\n");
  if (whole.length <= most.chars) return whole;
  return `${head(whole, most.chars - 1).replace(/\s+\S{0,20}$/, "")}…`;
}

function wordsOf(node: Nodes): string {
  if (node.type === "break") return "\n";
  if ("value" in node) return node.value;
  if (!("children" in node)) return "";
  const separator = HOLDS_LINES.includes(node.type) ? "\n" : node.type === "tableRow" ? " · " : "";
  return (node.type === "listItem" ? "• " : "") + node.children.map(wordsOf).join(separator);
}
