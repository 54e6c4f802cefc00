import type { RootContent } from "mdast";
import type { Dialect } from "./dialect.js";

/** The parser's work for one document, in units of about one markup character. */
const EFFORT_BUDGET = 12_000;
const SECTION_EFFORT = 4;
/** Emphasis and brackets can nest as deep as there are pairs of them, and the parser recurses. */
const MAX_DELIMITERS = 1_200;
const TOO_DEEP = /^(?:[ \t]*(?:>|[-+*][ \t]|\d{1,9}[.)][ \t])){20}/m;

const FENCE = /^( {0,3})(`{3,}(?=[^`]*$)|~{3,})(.*)$/s;
const CONTINUES_LIST = /^(?:\s|[-+*]\s|\d+[.)]\s|$)/;

interface Section {
  lines: string[];
  /** What follows the opening fence, if this section is a top-level code block. */
  info?: string;
}

/**
 * The parser is quadratic in markup, so it gets one section at a time and a budget.
 * A section that would cost too much is kept as plain text; code blocks cost nothing.
 */
export function parseMarkdown(markdown: string, dialect: Dialect): RootContent[] {
  let budget = EFFORT_BUDGET;
  return sectionsOf(markdown).flatMap(({ lines, info }): RootContent[] => {
    const value = lines.join("\n");
    if (info !== undefined) {
      const [lang, ...meta] = info.trim().split(" ");
      return [{ type: "code", lang, meta: meta.join(" "), value }];
    }
    const effort = effortFor(value);
    if (effort > budget) return [{ type: "paragraph", children: [{ type: "text", value: value.trimEnd() }] }];
    budget -= effort;
    return dialect(value).children;
  });
}

function effortFor(section: string): number {
  const delimiters = section.match(/[*_~[\]]/g)?.length ?? 0;
  if (delimiters > MAX_DELIMITERS || TOO_DEEP.test(section)) return Number.POSITIVE_INFINITY;
  const marks = countMarks(section);
  return SECTION_EFFORT + marks + marks ** 2 / 2_000;
}

/** The characters that may be markup. */
export function countMarks(markdown: string): number {
  return markdown.match(/-+|[\n!-,.:-@[-`{-~]/g)?.length ?? 0;
}

/** Cuts only where Markdown itself starts afresh: at an unindented fence, or an unindented line after a blank. */
function sectionsOf(markdown: string): Section[] {
  let current: Section = { lines: [] };
  const sections = [current];
  const start = (section: Section): void => {
    current = section;
    sections.push(section);
  };

  let openFence = "";
  for (const line of markdown.split(/\r\n?|\n/)) {
    const [, indent, fence, info = ""] = FENCE.exec(line) ?? [];
    if (openFence) {
      if (fence?.startsWith(openFence) && info.trim() === "") openFence = "";
      if (!openFence && current.info !== undefined) start({ lines: [] });
      else current.lines.push(line);
      continue;
    }
    openFence = fence ?? "";
    if (fence && indent === "") start({ lines: [], info });
    else if (current.lines.at(-1)?.trim() === "" && !CONTINUES_LIST.test(line)) start({ lines: [line] });
    else current.lines.push(line);
  }
  return sections.filter((section) => section.lines.length > 0 || section.info);
}
