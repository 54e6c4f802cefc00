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
import { waitedMs } from "../../session/progress.js";
import { type Goal, type Grading, MAIN, type Status } from "../../session/state.js";
import { latestAt } from "../../session/timeline.js";
import { ACTION } from "../actions.js";
import { actions, button, context, dotted, line, safe, section } from "../blocks.js";
import { nameOf, type ViewContext } from "../context.js";
import type { Item } from "../item.js";
import { duration, LONG_TURN_MS, mention, mentions } from "../words.js";
import { textItem } from "./texts.js";

const TITLE_CHARS = 80;

const VERDICTS: Record<Verdict, { icon: string; words: string; ending: string }> = {
  met: { icon: "✅", words: "met", ending: "has met its rubric" },
  "not-met": { icon: "❌", words: "not met", ending: "has not met its rubric" },
  ungraded: {
    icon: "⚠️",
    words: "could not be graded",
    ending: "has stopped, and its work could not be graded",
  },
};

type Base = Pick<Item, "key" | "where" | "priority">;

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

export function gradingItem({ state }: ViewContext, base: Base, grading: Grading): Item {
  const words = gradingWords(grading, goalWithId(state, grading.goal)?.maxAttempts);
  if (grading.reason.text.trim()) return textItem(base, `*${words}*`, grading.reason);
  return { ...base, final: true, render: () => line(words) };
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

/** What the coordinator's turn ends with in place of "has finished". Undefined if no rubric bears on it. */
export function goalTurnEnd(view: ViewContext, base: Base, end: Status): Item[] | undefined {
  const { state } = view;
  const goal = latestAt(state.goals, end.at);
  if (!goal || end.reason !== "end_turn") return undefined;
  const verdict = verdictOf(state, goal);
  const closingAt = closingTurnEnd(state, goal)?.at ?? Infinity;
  const isLater = end.at > closingAt;
  if (isLater && verdict === "met") return undefined;

  const waited = waitedMs(state, end);
  const { requester } = view.snapshot.run;
  const callsBack = waited > LONG_TURN_MS && requester && mention(requester);
  const isNews = waited > 0 && verdict !== "met" && !isLater;
  if (!callsBack && !isNews) return [];

  const name = safe(nameOf(view, MAIN));
  const after = waited > LONG_TURN_MS ? `, after ${duration(waited)}` : "";
  const told = callsBack || mentions(view.toldOfFailure);
  const sentence = (icon: string, words: string): string =>
    [icon, told, name, words].filter(Boolean).join(" ");
  const { icon, ending } = VERDICTS[verdict];
  const text = isLater
    ? sentence(icon, `has replied${after}. Its rubric is still not met.`)
    : end.at < closingAt
      ? sentence("⚠️", `has stopped${after}, before its work was graded. Reply here to go on.`)
      : sentence(icon, `${ending}${after}.`);
  const again = end.at === closingAt && goal === latestGoal(state) && tryAgainButton(view);
  return [{ ...base, final: !again, render: () => ({ text, blocks: [section(text), ...actions(again)] }) }];
}

export function tryAgainNote(name: string): string {
  return `🔁 ${safe(name)} asked for another try.`;
}
