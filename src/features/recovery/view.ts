import type { Loss } from "../../run/recovery/era.js";
import type { Mrkdwn } from "../../run/text.js";
import { label } from "../../view/blocks.js";
import { alignColumns } from "../../view/text/columns.js";
import { duration, plural, usd, utcTime } from "../../view/words.js";
import type { Outcome } from "./model.js";

/** Only Redis held these. */
const GONE = [
  "Schedules made in Slack, channel owners' settings, and pauses of schedules and triggers: make them again.",
  "What a waiting run had yet to read, and the idempotency keys of API messages.",
  "The audit log of the time that was lost, and 👍 and 👎.",
  "Standing allowances, votes and who was added to a run: people are asked, or added, again.",
  "People's sign-ins are safe at Anthropic, but each must `/agent connect` again to go on with a run that acts as them.",
];

/** For the admins. */
export function lossNotice({ fromMs, toMs, isHaltKnown, stage, runs = 0 }: Loss): Mrkdwn {
  const extent = !isHaltKnown
    ? "lacks some of what Switchboard had recorded, as after a restore or a restart with no data"
    : fromMs === 0
      ? `lost all of Switchboard's data at about ${utcTime(toMs)}`
      : `lost the ${duration(Math.max(1_000, toMs - fromMs))} of Switchboard's writes before ${utcTime(toMs)}`;
  const rebuilt = runs > 0 ? `, and ${plural(runs, "run")} rebuilt` : "";
  const missing =
    runs > 0 ? `It has no record of ${plural(runs, "run")}, whose agents may still be at work. ` : "";
  const next =
    stage === "over"
      ? `Runs have been read back from Slack${rebuilt}, so there is nothing to do.`
      : `${missing}Alerts and schedules start nothing until the operator runs \`switchboard recover\`.`;
  const dropped =
    "Standing allowances, votes and people added to runs are dropped, in case they had been withdrawn.";
  return `⚠️ Redis ${extent}. ${next} ${dropped}`;
}

interface Planned {
  isRunning: boolean;
  costCents: number;
  labels: { installation?: string; channel?: string };
}

/** For the terminal, as is the rest. */
export function planLines(sessions: Planned[], loss: Loss | undefined): string[] {
  const ours = sessions.filter(({ labels }) => labels.installation);
  const older = sessions.length - ours.length;
  const rows = [...new Set(ours.map(({ labels }) => labels.channel ?? ""))].map((channel) => {
    const here = ours.filter(({ labels }) => labels.channel === channel);
    const running = here.filter(({ isRunning }) => isRunning);
    const costCents = here.reduce((sum, each) => sum + each.costCents, 0);
    return [label(channel), String(here.length), String(running.length), usd(costCents)];
  });
  return [
    ours.length > 0
      ? `Redis lacks ${plural(ours.length, "run")}. Each is rebuilt in its own thread, if its card in Slack bears it out.`
      : "Redis lacks no run that can be rebuilt.",
    ...(rows.length > 0 ? alignColumns([["CHANNEL", "RUNS", "RUNNING", "COST"], ...rows]) : []),
    older > 0 &&
      `${plural(older, "session")} of an earlier release cannot be rebuilt. Any of ours that is at work or waits for a person is stopped.`,
    loss?.stage === "held" && "Alerts and schedules may then start runs again.",
    !loss?.isHaltKnown &&
      "A halt may have been lost. If one was in force, first run `switchboard runs stop --all` again.",
    "",
    "What cannot come back:",
    ...GONE.map((line) => `- ${line}`),
  ].filter((line) => line !== false);
}

/** Undefined for what needs no word of its own. */
export function outcomeLine(
  session: string,
  labelled: string | undefined,
  outcome: Outcome,
): string | undefined {
  // Whoever can edit the session wrote this, and must not drive the terminal.
  const run = label(labelled ?? "");
  switch (outcome.kind) {
    case "rebuilt":
      return outcome.asks ? `${run} is rebuilt, and waits for a person` : undefined;
    case "first-release":
      return outcome.wasStopped
        ? `${session} is stopped: its run ${run} is of an earlier release`
        : undefined;
    case "no-card":
      return `${session} is left alone: no card of ours in Slack bears out its run ${run}`;
    case "failed":
    case "unreadable":
      return `${session} could NOT be rebuilt: ${outcome.cause}`;
    case "known":
      return undefined;
  }
}
