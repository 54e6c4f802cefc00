import ms from "ms";
import { z } from "zod";
import { parseUsd } from "./money.js";

/** A mapping that refuses unknown keys. That issue's message lists the real ones, for a suggestion. */
export function section<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error: (issue) => (issue.code === "unrecognized_keys" ? Object.keys(shape).join(", ") : undefined),
  });
}

/** YAML reads a heading whose entries are all commented out as null. */
export function orEmpty<Schema extends z.ZodType>(
  schema: Schema,
  empty: object,
): z.ZodType<z.output<Schema>> {
  return z.preprocess((value) => value ?? empty, schema).prefault(empty);
}

export function oneOrMore(entry: z.ZodType<string>): z.ZodType<string[]> {
  return z
    .preprocess(
      (value) => (typeof value === "string" ? [value] : value),
      z.array(entry).min(1, "must not be empty"),
    )
    .meta({ title: "text or list", type: ["string", "array"] });
}

/** A number or a string, quoted or not, that `read` turns into a number. */
function numeric(message: string, read: (text: string) => number | undefined): z.ZodType<number> {
  return z.union([z.number(), z.string()], message).transform((value, context) => {
    const result = read(String(value).trim());
    if (result !== undefined) return result;
    context.addIssue({ code: "custom", message });
    return z.NEVER;
  });
}

export const count = numeric("must be a whole number, 1 or more", (text) =>
  /^[1-9]\d{0,8}$/.test(text) ? Number(text) : undefined,
).meta({ title: "number" });

export const cents = numeric("must be dollars above zero, such as 10, $10 or 12.50", parseUsd).meta({
  title: "dollars",
});

export const durationMs = numeric("must be a time with its unit, such as 30s, 10m, 2h or 365d", (text) => {
  const value = /^\d.*[a-z]$/i.test(text) ? Math.round(ms(text as ms.StringValue)) : 0;
  return value > 0 ? value : undefined;
}).meta({ title: "duration" });

export const flag = z
  .union([z.boolean(), z.stringbool()], "must be true or false")
  .meta({ title: "boolean" });

export const text = z.string().trim().min(1, "must not be empty");

/** What a word processor or a chat makes of straight quotes. Neither YAML nor `.env` takes them for quotes. */
export const CURLY_QUOTED = /^[‘’“”„].*[‘’“”]$/s;

/** Text to match something by. With its quotes as part of it, a rule or a trigger would be idle in silence. */
export const pattern = text.refine(
  (value) => !CURLY_QUOTED.test(value),
  "is in curly quotes. Use straight ones",
);

export const httpUrl = z
  .url({ protocol: /^https?$/, error: "must be an http or https URL" })
  .meta({ title: "URL" });

export const person = text.regex(
  /^(requester|members|[UWS][A-Z0-9]+)$/,
  "must be requester, members, a user id (U…) or a user group id (S…), not a name",
);

export const userOrGroup = text.regex(
  /^[UWS][A-Z0-9]+$/,
  "must be a user id (U…) or a user group id (S…), not a name",
);

export const channelId = text.regex(/^[CGD][A-Z0-9]+$/, "must be a channel id (C…), not a name");
