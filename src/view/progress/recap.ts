/** What a finished card tells someone who did not watch. */
import type { Button, KnownBlock } from "@slack/types";
import type { Recap } from "../../run/recap.js";
import { endingOf, type Run, sessionOf } from "../../run/run.js";
import { finalAnswer } from "../../session/answers.js";
import { ACTION } from "../actions.js";
import { button, code, context, dotted, paragraph } from "../blocks.js";
import type { ViewContext } from "../context.js";
import { openingLines } from "../text/opening.js";
import { duration, permalink, plural } from "../words.js";

const ANSWER = { lines: 3, chars: 280 };
/** About a line of small print on a phone. */
const REPORT = { lines: 1, chars: 60 };
const FILE_NAME_CHARS = 40;
/** Calls that rules allow wait a moment too. */
const NOTABLE_WAIT_MS = 10_000;

function isFinished(run: Run): boolean {
  return ["done", "ended"].includes(run.summary.status) && !!sessionOf(run);
}

export function recapBlocks(view: ViewContext): KnownBlock[] {
  const { run } = view.snapshot;
  const { recap } = run.summary;
  if (!isFinished(run) || !recap) return [];
  const answer = finalAnswer(view.state);
  const posted = answer && view.locate(answer.key);
  const { worked, waited } = timesOf(recap);
  const facts = dotted(
    posted && `<${permalink(run, posted)}|Read the answer ↗>`,
    worked && `worked ${worked}`,
    waited && `waited ${waited}`,
    callsWords(recap),
  );
  const lines = [facts, filesLine(recap)].filter(Boolean).join("\n");
  return [...paragraph(openingLines(answer?.content.text ?? "", ANSWER)), ...(lines ? [context(lines)] : [])];
}

export function timesOf({ workedMs, waitedMs = 0 }: Recap): Record<"worked" | "waited", string | false> {
  return {
    worked: workedMs > 0 && duration(Math.max(1_000, workedMs)),
    waited: waitedMs >= NOTABLE_WAIT_MS && duration(waitedMs),
  };
}

function callsWords({ allowed, denied }: Recap): string | undefined {
  return allowed + denied > 0 ? `${plural(allowed, "call")} allowed, ${denied || "none"} denied` : undefined;
}

function filesLine(recap: Recap): string {
  const names = fileNames(recap, (name) => code(name, FILE_NAME_CHARS));
  return names && `${plural(recap.files, "file")} in the thread: ${names}`;
}

export function fileNames({ files, fileNames: named }: Recap, show: (name: string) => string): string {
  return (
    named.map((name) => show(name)).join(", ") +
    (files > named.length ? ` and ${files - named.length} more` : "")
  );
}

export function transcriptButton(run: Run): Button | false {
  const hasHistory = endingOf(run)?.code !== "deleted";
  return isFinished(run) && hasHistory && button("Transcript", ACTION.transcript, { run: run.id });
}

export function reportOpening({ state }: ViewContext, thread: string): string {
  return openingLines(state.threads.get(thread)?.report?.opening ?? "", REPORT);
}
