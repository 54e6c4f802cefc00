import type { Button } from "@slack/types";
import type { Snapshot } from "../run/change.js";
import { sleepingWait } from "../run/waiting/wait-steps.js";
import { code, dotted, safe, section, sections } from "./blocks.js";
import { costWords, stateWords } from "./progress/run-state.js";
import { waitWords, wakeButton } from "./progress/waiting.js";
import type { Content } from "./text/limits.js";
import { linkToRun } from "./words.js";

export function runLine(snapshot: Snapshot): string {
  const { run } = snapshot;
  const wait = sleepingWait(snapshot);
  return dotted(
    `*${safe(run.agentName ?? run.agent)}*  ${safe(run.prompt)}`,
    linkToRun(run, `${stateWords(snapshot)} ↗`),
    wait && waitWords(wait),
    costWords(run.summary),
    safe(run.requesterName ?? (run.origin.kind === "person" ? "" : run.origin.name)),
    code(run.id),
  );
}

const COVERAGE = {
  all: [],
  more: ["There are more. Add a word or a person to narrow it down."],
  partial: ["This may have missed some. To be surer, search in the run's own channel."],
};

export function foundLines(found: Snapshot[], here: string, coverage: keyof typeof COVERAGE): Line[] {
  const place = (id: string): string | false =>
    id !== here && (id.startsWith("D") ? "in our DM" : `in <#${id}>`);
  const all = found.map((snapshot) => ({ text: dotted(runLine(snapshot), place(snapshot.run.channel)) }));
  return [
    ...(all.length > 0 ? all : ["I found no such run among those that you can see."]),
    ...COVERAGE[coverage],
  ];
}

/** A line, or one in a block of its own, which sets it apart when it wraps and can have a button. */
export type Line = string | { text: string; button?: Button };

/** For the run's own channel, which is where a press counts. */
export function runEntry(snapshot: Snapshot): Line {
  return { text: runLine(snapshot), button: wakeButton(snapshot) };
}

export function lines(all: Line[]): Content {
  const at = all.findIndex((each) => typeof each !== "string");
  const text = all.map((each) => (typeof each === "string" ? each : each.text));
  const apart = all[at];
  const blocks =
    typeof apart === "object"
      ? [
          ...sections(text.slice(0, at)),
          section(apart.text, apart.button),
          ...lines(all.slice(at + 1)).blocks,
        ]
      : sections(text);
  return { text: text.join("\n"), blocks };
}
