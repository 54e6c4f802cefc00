import { closest, distance } from "fastest-levenshtein";
import type { z } from "zod";

export interface Problem {
  path: PropertyKey[];
  message: string;
}

const KINDS: Record<string, string> = {
  array: "a list, such as [a, b]",
  object: "a mapping of keys to values",
  record: "a mapping of names to settings",
  string: "text",
};

/** Wording for the issues to which no schema gives its own. */
export const plainMessage: z.core.$ZodErrorMap = (issue) => {
  if (issue.code === "invalid_value") return `must be one of ${issue.values.join(", ")}`;
  if (issue.code !== "invalid_type") return undefined;
  if (issue.input === undefined) return "is missing";
  return `${issue.input === null ? "has no value, and " : ""}must be ${KINDS[issue.expected] ?? issue.expected}`;
};

export function problemsOf(issue: z.core.$ZodIssue): Problem[] {
  if (issue.code === "unrecognized_keys") {
    return issue.keys.map((key) => ({
      path: [...issue.path, key],
      message: `is not a setting.${suggestion(key, issue.message.split(", "))}`,
    }));
  }
  const { message } = (issue.code === "invalid_key" && issue.issues[0]) || issue;
  return [{ path: issue.path, message }];
}

/** The name that was probably meant, or all of them if none is close. It starts with a space. */
export function suggestion(written: string, names: string[]): string {
  if (names.length === 0) return "";
  const typed = written.toLowerCase();
  // By edit distance alone, `budget` is nearer to `agent` than to `budget_usd`.
  const longer = names.filter((name) => name.startsWith(typed));
  const nearest = closest(typed, longer.length > 0 ? longer : names);
  const isClose = longer.length > 0 || distance(typed, nearest.toLowerCase()) <= Math.ceil(typed.length / 3);
  return isClose ? ` Did you mean ${nearest}?` : ` The choices here are ${names.join(", ")}.`;
}

export function pathText(path: PropertyKey[]): string {
  const parts = path.map((part) => (typeof part === "number" ? `[${part}]` : `.${String(part)}`));
  return parts.join("").replace(/^\./, "") || "the file";
}
