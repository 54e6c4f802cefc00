/** What triggers say. Escaped mrkdwn. */
import type { Run } from "../../run/run.js";
import { code } from "../blocks.js";
import { reason } from "../refusals/refusals.js";
import { linkToRun, mentions, permalink, plural } from "../words.js";

const EXACT_REPEATS = 10;
const ROUND_REPEATS = [10_000, 5_000, 2_000, 1_000, 500, 200, 100, 50, 20, EXACT_REPEATS];

export const REACTED_TO_NOTHING = reason(
  "message_gone",
  "That message has been deleted, so no run was started.",
);

export function repeatNote(run: Run): string {
  const words = "It already has a run ↗";
  const link = run.startedIn
    ? `<${permalink(run, { channel: run.channel, ts: run.startedIn })}|${words}>`
    : linkToRun(run, words);
  return `🔁 This alert repeats an earlier one. ${link} Further repeats are counted on that run's card.`;
}

/** Large counts are rounded, or a storm would spend the edits that the whole workspace shares. */
export function repeatsLine({ repeats = 0 }: Run): string | false {
  const passed = ROUND_REPEATS.find((count) => repeats > count);
  return repeats > 0 && `alert repeated ${passed ? `over ${passed} times` : plural(repeats, "time")}`;
}

export function cappedNotice(trigger: string, maxPerHour: number): string {
  return (
    `⏸️ Trigger ${code(trigger)} has started ${plural(maxPerHour, "run")} within an hour, which is its limit (\`max_per_hour\`). ` +
    "New alerts start none until that count falls. To have one looked at, mention me in its thread."
  );
}

export function refusedAlertNotice(trigger: string, why: string, approvers: string[]): string {
  return `⚠️ Trigger ${code(trigger)} could not start a run for an alert. ${why} ${mentions(approvers)}`.trim();
}
