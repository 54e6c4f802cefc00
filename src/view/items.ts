import { type CallRecord, isSettled } from "../run/calls/call.js";
import { PRIORITY } from "../run/delivery.js";
import type { NoteCommand } from "../run/inbox.js";
import { cardMemo, requestMemo } from "../run/recovery/memos.js";
import { hasEnded } from "../run/run.js";
import { isFinalAnswer } from "../session/answers.js";
import type { Text } from "../session/events.js";
import { budgetCents, isBusy, threadStatus, turnCalls, wasInterrupted } from "../session/progress.js";
import { type Entry, keyOf, MAIN, type Thread } from "../session/state.js";
import { ACTION } from "./actions.js";
import { actions, button, context, excerpt, line, safe, section, withButtons } from "./blocks.js";
import { nameOf, type ViewContext, whereIs } from "./context.js";
import { finalLine, type Item, type Slot } from "./item.js";
import { activity, foldedActivity } from "./progress/activity.js";
import { runCard, subagentCard } from "./progress/cards.js";
import { gradingItem } from "./progress/goals.js";
import { errorNotice } from "./progress/notices.js";
import { undeliveredLines } from "./progress/run-state.js";
import { liveText, textItem } from "./progress/texts.js";
import { turnEndItems } from "./progress/turn-end.js";
import { workflowCard } from "./progress/workflow-card.js";
import { heldOffer } from "./requests/held.js";
import { requestCard } from "./requests/request.js";
import { capName } from "./spending.js";
import type { Content } from "./text/limits.js";
import { mentions, usd } from "./words.js";

export function runItem(view: ViewContext): Item {
  const { channel, startedIn } = view.snapshot.run;
  return {
    key: keyOf.runCard,
    where: { channel, underTs: startedIn },
    priority: view.locate(keyOf.runCard) ? PRIORITY.result : PRIORITY.answer,
    final: false,
    role: "card",
    thread: MAIN,
    memo: () => cardMemo(view.snapshot.run, view.state.latestAt),
    render: () => runCard(view),
    plain: () => `${view.snapshot.run.prompt} · run ${view.snapshot.run.id}`,
  };
}

export function requestItem(view: ViewContext, record: CallRecord): Item {
  return {
    key: record.id,
    where: whereIs(view, MAIN),
    priority: PRIORITY.request,
    final: isSettled(record),
    role: "request",
    memo: () => requestMemo(view.record(record.id) ?? record, excerpt),
    plain: () => `${record.label}, ${record.tool}: ${record.preview.text}`,
    render() {
      const { run } = view.snapshot;
      const newest = view.record(record.id) ?? record;
      const { text, blocks } = requestCard(run, newest, view.needs(newest), heldOffer(view.snapshot));
      return { text, blocks: [...blocks, ...undeliveredLines(view.snapshot, record.id).map(context)] };
    },
  };
}

export function noteItem(
  view: ViewContext,
  { id, text, to, underTs, about = MAIN, urgent }: NoteCommand,
): Item {
  const where = to ? { channel: to, underTs } : whereIs(view, about);
  const { coauthors } = view.snapshot.run;
  const item = finalLine({ key: id, where, priority: urgent ? PRIORITY.request : PRIORITY.answer }, text);
  return coauthors ? { ...item, memo: () => ({ coauthors }) } : item;
}

/** What one entry of the state shows, if anything. An entry that cannot be shown fails as its item is rendered. */
export function entryItems(view: ViewContext, entry: Entry): Item[] {
  try {
    return itemsOf(view, entry);
  } catch (error) {
    const render = (): never => {
      throw error;
    };
    return [
      { key: entry.key, where: whereIs(view, entry.thread), priority: PRIORITY.result, final: false, render },
    ];
  }
}

function itemsOf(view: ViewContext, entry: Entry): Item[] {
  const { state } = view;
  const { key, thread } = entry;
  const slot = {
    key,
    where: whereIs(view, thread),
    priority: thread === MAIN ? PRIORITY.answer : PRIORITY.result,
  };
  const name = (): string => `*${safe(nameOf(view, thread))}*`;
  switch (entry.kind) {
    case "message":
      return [messageItem(view, slot, name(), entry)];
    case "task":
      return [textItem(slot, `Task from *${safe(nameOf(view, MAIN))}*`, entry.content)];
    case "report":
      return [textItem(slot, `${name()} reports`, entry.content)];
    case "preview": {
      const text = state.previews.get(entry.eventId)?.text;
      if (text === undefined) return [];
      const render = (): Content => liveText(name(), text);
      return [{ ...slot, priority: PRIORITY.progress, final: false, role: "preview", render }];
    }
    case "activity": {
      const own = state.threads.get(thread) as Thread;
      const final = turnCalls(own, entry.since, 0).ended || hasEnded(view.snapshot.run);
      const draw = final && thread !== MAIN ? foldedActivity : activity;
      const priority = final ? PRIORITY.result : PRIORITY.progress;
      return [{ ...slot, priority, final, render: () => draw(view, own, entry.since) }];
    }
    case "error":
      return [finalLine(slot, errorNotice(entry.error))];
    case "turn-end":
      return turnEndItems(view, slot, thread, entry.status);
    case "grading":
      return [gradingItem(view, slot, entry.grading)];
    case "budget":
      return [budgetItem(view, slot, entry)];
    case "advisor":
      return [advisorItem(view, slot, entry.child)];
    case "subagent": {
      const where = { channel: whereIs(view, entry.child).channel };
      const render = (): Content => subagentCard(view, entry.child);
      return [
        { key, where, priority: PRIORITY.result, final: false, role: "card", thread: entry.child, render },
      ];
    }
    case "workflow": {
      const workflow = state.workflows.get(entry.workflow);
      if (!workflow) return [];
      const render = (): Content => workflowCard(view, workflow);
      return [{ ...slot, priority: PRIORITY.result, final: !!workflow.end, render }];
    }
  }
}

/** A final answer gets its votes when its turn ends, which is mostly by an edit that can wait. */
function messageItem(view: ViewContext, slot: Slot, heading: string, entry: Entry & { content: Text }): Item {
  const item = { ...slot, replaces: keyOf.preview(slot.key) };
  if (entry.thread !== MAIN || !isFinalAnswer(view.state, entry.at))
    return textItem(item, heading, entry.content);
  const ref = { run: view.snapshot.run.id };
  const votes = actions(button("👍", ACTION.voteUp, ref), button("👎", ACTION.voteDown, ref));
  const isWhole = view.locate(slot.key)?.texts?.[slot.key]?.pieces === 1;
  return textItem(isWhole ? { ...item, priority: PRIORITY.result } : item, heading, entry.content, votes);
}

function budgetItem(view: ViewContext, place: Slot, { at, capCents }: Entry & { kind: "budget" }): Item {
  const { run } = view.snapshot;
  const slot: Slot = { ...place, priority: PRIORITY.request, role: "request" };
  const reached = `This run reached its budget of ${usd(capCents)}`;
  const nowCents = budgetCents(view.state);
  if (nowCents > capCents) {
    const cents =
      view.state.budgets.find((each) => each.at >= at && each.cents > capCents)?.cents ?? nowCents;
    return finalLine(
      slot,
      `▶️ ${reached}, which was ${cents === Infinity ? "removed" : `raised to ${usd(cents)}`}.`,
    );
  }
  if (hasEnded(run)) return finalLine(slot, `⏹️ ${reached}, and has ended.`);

  const cause =
    run.capped?.budgetCents === capCents ? `, all that was left under ${capName(run.capped.cap)},` : "";
  const text = `⏸️ ${reached}${cause} and is paused. Raise the budget to go on, or close the run. ${mentions(view.raisers)}`;
  const ref = { run: run.id };
  const buttons = [button("Raise budget", ACTION.raise, ref, "primary"), button("Close", ACTION.close, ref)];
  return { ...slot, final: false, render: () => withButtons(line(text), ...buttons) };
}

/** Never final without advice, which can arrive after the advisor's thread has ended. */
function advisorItem(view: ViewContext, slot: Slot, thread: string): Item {
  const { state, snapshot } = view;
  const advice = state.threads.get(thread)?.advice;
  if (advice?.text) return textItem(slot, "*Advisor*", advice);
  if (advice)
    return finalLine(
      slot,
      "💡 The advisor has answered. Its advice is redacted: only the agent can read it.",
    );

  const skipped =
    snapshot.run.subagents[thread]?.stoppedAt || state.interrupts.some((each) => each.thread === thread);
  const consulting = !skipped && !hasEnded(snapshot.run) && isBusy(threadStatus(state, thread));
  const stopped = !skipped && (hasEnded(snapshot.run) || wasInterrupted(state, thread));
  const ending = stopped
    ? "was stopped"
    : `${skipped ? "was skipped" : "failed"}; the agent goes on without advice`;
  const text = consulting ? "💡 Consulting the advisor…" : `💡 The consultation ${ending}.`;
  const skip = consulting
    ? button("Skip", ACTION.stopThread, { run: snapshot.run.id, id: thread })
    : undefined;
  const render = (): Content => ({ text, blocks: [section(text, skip)] });
  return { ...slot, priority: PRIORITY.result, final: false, render };
}
