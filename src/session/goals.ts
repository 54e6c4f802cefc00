/** The API's outcomes. They are goals here, since an `Outcome` is how a call ended. */
import { type Goal, type Grading, MAIN, type SessionState, type Status } from "./state.js";
import { firstAfter } from "./timeline.js";

export type Verdict = "met" | "not-met" | "ungraded";

export function latestGoal({ goals }: SessionState): Goal | undefined {
  return goals.at(-1);
}

export function goalWithId({ goals }: SessionState, id: string): Goal | undefined {
  return goals.find((goal) => goal.id === id);
}

function gradingsOf({ gradings }: SessionState, goal: Goal): Grading[] {
  return gradings.filter((grading) => grading.goal === goal.id);
}

export function isMiss({ result }: Pick<Grading, "result">): boolean {
  return result === "needs_revision" || result === "max_iterations_reached";
}

/** When it was over. An interrupt ends it too, whether or not a grading says so. */
export function endOf(state: SessionState, goal: Goal): number | undefined {
  const last = gradingsOf(state, goal).find(({ result }) => result !== "needs_revision");
  return (last ?? state.interrupts.find(({ at, thread }) => !thread && at > goal.at))?.at;
}

/** A session takes one goal at a time. */
export function goalStanding(state: SessionState): { id: string; isOpen: boolean } | undefined {
  const goal = latestGoal(state);
  return goal && { id: goal.id, isOpen: endOf(state, goal) === undefined };
}

/** The attempt that is under way, or the last that was made. */
export function attemptOf(state: SessionState, goal: Goal): number {
  const last = gradingsOf(state, goal).at(-1);
  if (!last) return 1;
  return last.result === "needs_revision" ? Math.min(last.attempt + 1, goal.maxAttempts) : last.attempt;
}

/** What the grader last made of the work. Only its own word makes a goal met. */
export function verdictOf(state: SessionState, goal: Goal): Verdict {
  const last = gradingsOf(state, goal).findLast(({ result }) => result !== "interrupted");
  if (last?.result === "satisfied") return "met";
  return last && isMiss(last) ? "not-met" : "ungraded";
}

/** The end of the coordinator's turn in which the goal was over. */
export function closingTurnEnd(state: SessionState, goal: Goal): Status | undefined {
  const endAt = endOf(state, goal);
  return endAt === undefined ? undefined : firstAfter(state.threads.get(MAIN)?.turnEnds ?? [], endAt - 1);
}
