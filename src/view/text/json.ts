/** How much of a huge input is read for a preview: enough to fill one even after masks have shortened it. */
export const WINDOW_CHARS = 16_000;
/** And how many of its values, long strings and levels. Each is more than a preview has room for. */
const WINDOW = { values: 1_000, chars: 4 * WINDOW_CHARS, depth: 40 };

const PARAGRAPH_CHARS = 200;
/** Some credentials are known only by the name before them, so the two must stay together to be masked. */
const SECRET_NAME = /(?:authorization|token|key)$/i;
/** Deeper levels are not indented, since that grows with the square of the depth. */
const MAX_INDENT = 40;

/**
 * JSON, but with prose and anything of several lines set out below it as literal text. No value can pass for
 * another field: all fields come first, a string there is always quoted, and each line of a text has a margin.
 */
export function describeJson(input: unknown): string {
  const texts: string[] = [];

  function write(value: unknown, name: string, indent: string): string {
    if (isProse(value) && !SECRET_NAME.test(name)) return `⟨text ${texts.push(value)}⟩`;
    if (typeof value !== "object" || value === null || indent.length > MAX_INDENT)
      return JSON.stringify(value);
    const inner = `${indent}  `;
    const isList = Array.isArray(value);
    const lines = Object.entries(value).map(
      ([key, each]) => inner + (isList ? "" : `${JSON.stringify(key)}: `) + write(each, key, inner),
    );
    const body = lines.length > 0 ? `\n${lines.join(",\n")}\n${indent}` : "";
    return isList ? `[${body}]` : `{${body}}`;
  }

  const fields = write(input, "", "");
  const below = texts.map((text, index) => `\n\n⟨text ${index + 1}⟩\n│ ${text.replaceAll("\n", "\n│ ")}`);
  return fields + below.join("");
}

function isProse(value: unknown): value is string {
  if (typeof value !== "string") return false;
  return value.includes("\n") || (value.length > PARAGRAPH_CHARS && value.includes(" "));
}

/** As much of an input as a preview can use, so that the cost of one does not follow the input's size. */
export function startOf(input: unknown): { value: unknown; cut: boolean } {
  const left = { ...WINDOW };
  let cut = false;

  function shorten(text: string): string {
    left.chars -= Math.min(text.length, WINDOW_CHARS);
    cut ||= text.length > WINDOW_CHARS;
    // One over, so that whoever masks it can tell that it does not end there.
    return text.slice(0, WINDOW_CHARS + 1);
  }

  function take(value: unknown, depth: number): unknown {
    if (typeof value === "string") return shorten(value);
    if (typeof value !== "object" || value === null) return value;
    const entries: [string, unknown][] = [];
    for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
      if (left.values-- <= 0 || left.chars <= 0 || depth > WINDOW.depth) {
        cut = true;
        break;
      }
      entries.push([shorten(String(key)), take(Reflect.get(value, key), depth + 1)]);
    }
    return Array.isArray(value) ? entries.map(([, each]) => each) : Object.fromEntries(entries);
  }

  const value = take(input, 0);
  return { value, cut };
}
