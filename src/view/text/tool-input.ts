import type { KnownBlock } from "@slack/types";
import { diffArrays } from "diff";
import { head, oneLine, reveal } from "./escape.js";
import { describeJson, startOf, WINDOW_CHARS } from "./json.js";
import { LIMITS } from "./limits.js";
import { mask, maskPartial } from "./mask.js";
import { splitText } from "./split.js";

type Fields = Record<string, unknown>;

const TARGET_CHARS = 120;
const PREVIEW_CHARS = 1_500;
const PREVIEW_LINES = 30;
const PAGE_CHARS = 10_000;
/** A diff costs lines × changes. Past this, all old lines are shown and then all new ones. */
const MAX_DIFF_CHANGES = 200;

/** The fields that say most about a call, in order. */
const TARGET_FIELDS = ["command", "pattern", "file_path", "url", "query", "question", "path"];

/** One short line that says what a call acts on. Masked and revealed, but not escaped. */
export function targetOf(tool: string, input: unknown): string {
  const fields = fieldsOf(input);
  if (tool === "bash" && fields.restart === true && !fields.command) return "restart";
  if (tool === "wait" && isText(fields.note)) return oneLine(shown(`for ${fields.note}`), TARGET_CHARS);
  const named =
    tool === "slack_read"
      ? [fields.channel || fields.thread || "this channel", fields.query].filter(isText).join(" · ")
      : TARGET_FIELDS.map((name) => fields[name]).find(isText);
  const target = named ?? (Object.keys(fields).length > 0 ? JSON.stringify(startOf(input).value) : "");
  // A line break in a command starts another command, so it must not pass for a space.
  return oneLine(shown(target.trim()).replace(/\n+/g, " ⏎ "), TARGET_CHARS);
}

/** What will run, in full. Revealed, but not masked: it is for an approver's eyes only. */
export function describeInput(tool: string, input: unknown): string {
  return reveal(describe(tool, input));
}

/** The start of the input, masked for a channel. */
export function inputPreview(tool: string, input: unknown): { text: string; cut: boolean; masked: boolean } {
  const start = startOf(input);
  const description = describe(tool, start.value);
  const text = shown(description);
  const lines = text.split("\n", PREVIEW_LINES + 1);
  const cut =
    start.cut ||
    description.length > WINDOW_CHARS ||
    text.length > PREVIEW_CHARS ||
    lines.length > PREVIEW_LINES;
  const masked = !cut && text !== reveal(description);
  if (!cut) return { text, cut, masked };

  const mark = "\n… (cut)";
  const shownLines = head(lines.slice(0, PREVIEW_LINES - 1).join("\n"), PREVIEW_CHARS - mark.length);
  return { text: shownLines + mark, cut, masked };
}

export interface Pages {
  length: number;
  at(page: number): string;
}

/** The whole of `describeInput`, in at least one page. Only a page that is read is revealed, which takes time. */
export function inputPages(tool: string, input: unknown): Pages {
  const pages = splitText(describe(tool, input), PAGE_CHARS);
  return { length: pages.length, at: (page) => reveal(pages[page] ?? "") };
}

/** Literal text. Empty text gives no blocks, since Slack refuses an empty one. */
export function codeBlocks(text: string): KnownBlock[] {
  return splitText(text, LIMITS.sectionChars).map((slice) => ({
    type: "rich_text",
    elements: [{ type: "rich_text_preformatted", elements: [{ type: "text", text: slice }] }],
  }));
}

function shown(raw: string): string {
  return reveal(raw.length > WINDOW_CHARS ? maskPartial(head(raw, WINDOW_CHARS)) : mask(raw));
}

function describe(tool: string, input: unknown): string {
  const fields = fieldsOf(input);
  const { command, file_path: path, content, old_string: before, new_string: after } = fields;
  if (tool === "bash" && isText(command)) return otherFields(fields, ["command"]) + command;

  // A path with a line break could pass part of itself off as content.
  if (isText(path) && !path.includes("\n")) {
    if (tool === "write" && isText(content)) {
      return `${otherFields(fields, ["file_path", "content"])}${path}\n\n${content}`;
    }
    if (tool === "edit" && typeof before === "string" && typeof after === "string") {
      return `${otherFields(fields, ["file_path", "old_string", "new_string"])}${path}\n\n${diff(before, after)}`;
    }
  }
  return describeJson(input ?? {});
}

/** They come first, where no cut can hide them, and as comments: a command that imitates one does nothing. */
function otherFields(fields: Fields, described: string[]): string {
  return Object.entries(fields)
    .filter(([name]) => !described.includes(name))
    .map(([name, value]) => `# ${JSON.stringify(name).slice(1, -1)}: ${JSON.stringify(value)}\n`)
    .join("");
}

function diff(before: string, after: string): string {
  const linesOf = (text: string): string[] => (text === "" ? [] : text.split("\n"));
  const [old, fresh] = [linesOf(before), linesOf(after)];
  const changes = diffArrays(old, fresh, { maxEditLength: MAX_DIFF_CHANGES }) ?? [
    { value: old, added: false, removed: true },
    { value: fresh, added: true, removed: false },
  ];
  return changes
    .flatMap(({ value, added, removed }) =>
      value.map((line) => `${added ? "+" : removed ? "-" : " "} ${line}`),
    )
    .join("\n");
}

function fieldsOf(input: unknown): Fields {
  return typeof input === "object" && input !== null && !Array.isArray(input) ? (input as Fields) : {};
}

function isText(value: unknown): value is string {
  return typeof value === "string" && value.trim() !== "";
}
