import { posix } from "node:path";
import type { Doubt } from "../run/calls/piece.js";

/** A rule whose fit is in doubt can hold a call back, but not let it through. */
export type Fit = "yes" | "no" | Doubt;

/** Linux takes no longer path, and normalising is not linear. */
const PATH_CHARS = 4_096;

/** `*` stands for any run of characters. Never backtracks: a model chooses `text`. */
export function fitsInCase(pattern: string, text: string): boolean {
  if (!pattern.includes("*")) return text === pattern;
  const [head = "", ...middle] = pattern.split("*");
  const tail = middle.pop() ?? "";
  let position = head.length;
  for (const part of middle) {
    const found = text.indexOf(part, position);
    if (found < 0) return false;
    position = found + part.length;
  }
  return text.startsWith(head) && text.endsWith(tail) && position <= text.length - tail.length;
}

export function inputFit(patterns: Record<string, string>, input: Record<string, unknown>): Fit {
  const fits = Object.entries(patterns).map(([name, pattern]) => fieldFit(name, pattern, input[name]));
  return fits.includes("no") ? "no" : (fits.find((fit) => fit !== "yes") ?? "yes");
}

function fieldFit(name: string, pattern: string, value: unknown): Fit {
  if (typeof value === "string") return textFit(name, pattern, value);
  const fits = textsIn(value).map((text) => textFit(name, pattern, text));
  return fits.includes("yes") ? "value" : (fits.find((fit) => fit !== "no") ?? "no");
}

/** Every key and value at any depth, as text. It does not recurse, since a model chooses the depth. */
function textsIn(value: unknown): string[] {
  const texts: string[] = [];
  const pending = [value];
  for (const each of pending) {
    if (each === undefined || each === null) continue;
    if (typeof each !== "object") texts.push(String(each));
    else for (const inner of Array.isArray(each) ? each : Object.entries(each).flat()) pending.push(inner);
  }
  return texts;
}

function textFit(name: string, pattern: string, value: string): Fit {
  if (/path$/i.test(name) || pattern.startsWith("/")) return pathFit(pattern, value);
  if (!fitsInCase(pattern, value)) return "no";
  // The tool may take it for a path or a URL all the same.
  return climbs(value) ? "path" : "yes";
}

/** A URL's parser drops tabs, line breaks and a blank at the end, and a server may decode a slash. */
function climbs(value: string): boolean {
  const bare = value.replace(/[\t\n\r]/g, "");
  return /([/\\]|%2f|%5c)(\.|%2e){2}([/\\?#; \p{Cc}]|%2f|%5c|$)/iu.test(bare);
}

function pathFit(pattern: string, path: string): Fit {
  if (path.length > PATH_CHARS || path.includes("\0")) return "path";
  // Only the sandbox knows where a relative path starts.
  if (pattern.startsWith("/") && !path.startsWith("/")) return "path";
  return fitsInCase(posix.normalize(pattern), posix.normalize(path)) ? "yes" : "no";
}
