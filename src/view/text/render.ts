import type { TextFormat } from "../../run/delivery.js";
import type { Text } from "../../session/events.js";
import { asModelsWrite, strictGfm } from "./dialect.js";
import type { Content } from "./limits.js";
import { renderMarkdown, renderPlain } from "./markdown.js";
import { maskPartial } from "./mask.js";
import { countMarks } from "./parse.js";

/** Within both, a text takes milliseconds, however it is written. */
const QUICK = { chars: 4_000, marks: 300 };

/**
 * A text that is half posted must be cut in the same places by whoever posts the rest. So a change to where
 * one of these cuts needs a new format, and the old one stays.
 */
const FORMATS: Record<TextFormat, (text: string) => Content[]> = {
  markdown: (text) => renderMarkdown(text, asModelsWrite),
  gfm: (text) => renderMarkdown(text, strictGfm),
  plain: renderPlain,
};

export interface Rendering {
  format: TextFormat;
  contents: Content[];
  /** Why it is plain text, if that was not asked for. */
  failure?: string;
}

/** `attempt` may cut the work short by throwing, as the parser does when deep nesting overflows its stack. */
export function renderText(
  { text, omitted }: Pick<Text, "text" | "omitted">,
  format: TextFormat = "markdown",
  attempt = (work: () => Content[]): Content[] => work(),
): Rendering {
  const source = omitted > 0 ? maskPartial(text) : text;
  try {
    return { format, contents: attempt(() => FORMATS[format](source)) };
  } catch (error) {
    return { format: "plain", contents: renderPlain(source), failure: String(error) };
  }
}

/** Whether it may be rendered on the event loop. */
export function isQuick(text: string): boolean {
  return text.length <= QUICK.chars && countMarks(text) <= QUICK.marks;
}
