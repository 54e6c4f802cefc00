/** What a thread is told when an agent's turn ends, which is mostly nothing. */
import { isUnsent } from "../../run/inbox.js";
import type { Mrkdwn } from "../../run/text.js";
import { isWake } from "../../run/waiting/wait-steps.js";
import { closingTurnEnd, latestGoal, type Verdict, verdictOf } from "../../session/goals.js";
import { isExplained, waitedMs } from "../../session/progress.js";
import { MAIN, type Status } from "../../session/state.js";
import { latestAt } from "../../session/timeline.js";
import { line, safe, withButtons } from "../blocks.js";
import { nameOf, type ViewContext } from "../context.js";
import { finalLine, type Item, type Slot } from "../item.js";
import { duration, mention, mentions } from "../words.js";
import { tryAgainButton, VERDICTS } from "./goals.js";
import { stopNotice } from "./notices.js";
import { waitWords } from "./waiting.js";

/** After a turn this long, the requester may have left, and is mentioned. */
const LONG_TURN_MS = 60_000;

const GRADED: Record<Verdict, string> = {
  met: "has met its rubric",
  "not-met": "has not met its rubric",
  ungraded: "has stopped, and its work could not be graded",
};

/** One of the coordinator's turns. */
interface Turn {
  slot: Slot;
  end: Status;
  name: Mrkdwn;
  /** Whether anyone was waiting for it to end. */
  isAwaited: boolean;
  /** The requester's mention, and such as ", after 5 min". Both are empty unless the turn was long. */
  callBack: Mrkdwn;
  after: string;
}

export function turnEndItems(view: ViewContext, slot: Slot, thread: string, end: Status): Item[] {
  const { state, toldOfFailure } = view;
  const failure = stopNotice(end, thread === MAIN);
  const notice = isExplained(state, thread, end) ? undefined : failure;
  if (thread !== MAIN) return notice ? saying(slot, notice) : [];

  const turn = turnOf(view, slot, end);
  const isFinish = end.reason === "end_turn";
  const special = isFinish && (aroundWait(view, turn) ?? underRubric(view, turn));
  if (special) return special;
  if (failure && toldOfFailure.length > 0) return saying(slot, mentions(toldOfFailure), failure);
  if (notice) return saying(slot, turn.callBack, notice);
  const ending = `has ${isFinish ? "finished" : "stopped"}${turn.after}.`;
  return turn.callBack ? saying(slot, turn.callBack, turn.name, ending) : [];
}

function turnOf(view: ViewContext, slot: Slot, end: Status): Turn {
  const { requester } = view.snapshot.run;
  const waited = waitedMs(view.state, end);
  const isLong = waited > LONG_TURN_MS;
  return {
    slot,
    end,
    name: safe(nameOf(view, MAIN)),
    isAwaited: waited > 0,
    callBack: isLong && requester ? mention(requester) : "",
    after: isLong ? `, after ${duration(waited)}` : "",
  };
}

function sentence(...words: Mrkdwn[]): Mrkdwn {
  return words.filter(Boolean).join(" ");
}

function saying(slot: Slot, ...words: Mrkdwn[]): Item[] {
  return [finalLine(slot, sentence(...words))];
}

/** Undefined unless the turn ends in a wait, or is the last after one. */
function aroundWait({ state, snapshot }: ViewContext, turn: Turn): Item[] | undefined {
  const { slot, end, name } = turn;
  const { wait, requester } = snapshot.run;
  if (!turn.isAwaited) return undefined;
  if (wait && wait.calledAt <= end.at)
    return saying(slot, "💤", turn.callBack, name, `is waiting ${waitWords(wait)}.`);

  // A replay must not turn an earlier wait into a finish.
  const later = state.messages.filter(({ at }) => at > end.at);
  if (later.some(isWake) || snapshot.inbox.filter(isUnsent).some(isWake)) return [];

  const goal = latestAt(state.goals, end.at);
  if (goal && verdictOf(state, goal) !== "met") return undefined;
  // However short this turn was, the requester has long since left.
  const wasWoken = isWake(latestAt(state.messages, end.at));
  return wasWoken && requester ? saying(slot, mention(requester), name, "has finished.") : undefined;
}

/** Undefined if no rubric bears on the turn. */
function underRubric(
  view: ViewContext,
  { slot, end, name, isAwaited, callBack, after }: Turn,
): Item[] | undefined {
  const { state } = view;
  const goal = latestAt(state.goals, end.at);
  if (!goal) return undefined;
  const verdict = verdictOf(state, goal);
  const closingAt = closingTurnEnd(state, goal)?.at ?? Infinity;
  const isLater = end.at > closingAt;
  if (isLater && verdict === "met") return undefined;
  const isNews = isAwaited && verdict !== "met" && !isLater;
  if (!callBack && !isNews) return [];

  const told = callBack || mentions(view.toldOfFailure);
  const { icon } = VERDICTS[verdict];
  if (isLater) return saying(slot, icon, told, name, `has replied${after}. Its rubric is still not met.`);
  if (end.at < closingAt)
    return saying(
      slot,
      "⚠️",
      told,
      name,
      `has stopped${after}, before its work was graded. Reply here to go on.`,
    );
  const graded = line(sentence(icon, told, name, `${GRADED[verdict]}${after}.`));
  const again = goal === latestGoal(state) && tryAgainButton(view);
  return [{ ...slot, final: !again, render: () => withButtons(graded, again) }];
}
