import type { References } from "./agent-schema.js";
import { cronProblem, isTimeZone, tidyCron } from "./cron.js";
import { runOptionKeys, withBudgetCents } from "./run-options.js";
import { section, text } from "./values.js";

const cron = text.overwrite(tidyCron).superRefine((pattern, context) => {
  const message = cronProblem(pattern);
  if (message) context.addIssue({ code: "custom", message });
});

export function scheduleSchema(references: References) {
  return section({
    cron: cron.describe(
      'When it fires: minute, hour, day, month and weekday, in quotes, as in `"0 9 * * 1-5"`.',
    ),
    timezone: text
      .refine(isTimeZone, "must be a time zone's name, such as Europe/Berlin or UTC")
      .prefault("UTC")
      .describe("Whose clock `cron` goes by, such as `Europe/Berlin`."),
    prompt: text.describe("What the agent is asked to do."),
    ...runOptionKeys(references),
  }).transform(withBudgetCents);
}
