/** What Slack shows of a rubric and its gradings. */
import type { Button, KnownBlock } from "@slack/types";
import { hasEnded } from "../../run/run.js";
import {
  attemptOf,
  closingTurnEnd,
  endOf,
  goalWithId,
  isMiss,
  latestGoal,
  type Verdict,
  verdictOf,
} from "../../session/goals.js";
import type { Goal, Grading } from "../../session/state.js";
import { ACTION } from "../actions.js";
import { button, context, dotted, safe } from "../blocks.js";
import type { ViewContext } from "../context.js";
import { finalLine, type Item, type Slot } from "../item.js";
import { textItem } from "./texts.js";

const TITLE_CHARS = 80;

export const VERDICTS: Record<Verdict, { icon: string; words: string }> = {
  met: { icon: "✅", words: "met" },
  "not-met": { icon: "❌", words: "not met" },
  ungraded: { icon: "⚠️", words: "could not be graded" },
};

function attemptWords(attempt: number, maxAttempts: number | undefined): string {
  return maxAttempts ? `${attempt} of ${maxAttempts}` : String(attempt);
}

/** Such as "❌ Attempt 2 of 3: not met". */
export function gradingWords(
  grading: Pick<Grading, "attempt" | "result">,
  maxAttempts: number | undefined,
): string {
  const attempt = `Attempt ${attemptWords(grading.attempt, maxAttempts)}`;
  if (grading.result === "interrupted") return `⏹️ ${attempt}: stopped, so nothing more is graded`;
  const { icon, words } =
    VERDICTS[grading.result === "satisfied" ? "met" : isMiss(grading) ? "not-met" : "ungraded"];
  return `${icon} ${attempt}: ${words}`;
}

export function gradingItem({ state }: ViewContext, slot: Slot, grading: Grading): Item {
  const words = gradingWords(grading, goalWithId(state, grading.goal)?.maxAttempts);
  return grading.reason.text.trim() ? textItem(slot, `*${words}*`, grading.reason) : finalLine(slot, words);
}

/** A rubric is known by its first line. */
function titleOf({ rubric }: Goal): string {
  if (rubric?.type !== "text") return "Rubric";
  return `Rubric “${safe(/[^\s#].*/.exec(rubric.content)?.[0] ?? "", TITLE_CHARS)}”`;
}

/** The run card's line about the latest goal. */
export function goalBlocks({ state, snapshot }: ViewContext): KnownBlock[] {
  const goal = latestGoal(state);
  if (!goal) return [];
  const attempt = `attempt ${attemptWords(attemptOf(state, goal), goal.maxAttempts)}`;
  const isOver = endOf(state, goal) !== undefined || hasEnded(snapshot.run);
  return [context(dotted(titleOf(goal), attempt, isOver && VERDICTS[verdictOf(state, goal)].words))];
}

/** For the latest goal, once it is over without having been met. */
export function tryAgainButton({ state, snapshot: { run } }: ViewContext): Button | undefined {
  const goal = latestGoal(state);
  if (!goal?.rubric || hasEnded(run) || !closingTurnEnd(state, goal)) return undefined;
  if (verdictOf(state, goal) === "met") return undefined;
  return button("Try again", ACTION.tryAgain, { run: run.id, id: goal.id }, "primary");
}

export function tryAgainNote(name: string): string {
  return `🔁 ${safe(name)} asked for another try.`;
}
