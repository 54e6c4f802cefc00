import type { Button, RichTextElement } from "@slack/types";
import { cancelledBy, decisionOf, recordId } from "../../run/calls/call.js";
import { hasEnded } from "../../run/run.js";
import { closedAt, needOf } from "../../session/calls.js";
import { turnCalls } from "../../session/progress.js";
import { type Call, MAIN, type SessionState, type Thread } from "../../session/state.js";
import { ACTION } from "../actions.js";
import { actions, button, context, dotted, label, richText, section } from "../blocks.js";
import type { ViewContext } from "../context.js";
import type { Content } from "../text/limits.js";
import { targetOf } from "../text/tool-input.js";
import { plural, stopWord } from "../words.js";

export const ACTIVITY_CALLS = 20;

/** What it takes to say how a call went. */
export type CallFacts = Pick<ViewContext, "state" | "snapshot" | "record">;

/** One turn's tool calls: the latest of them, and a count. */
export function activity(view: ViewContext, thread: Thread, since: number): Content {
  const { recent, total } = turnCalls(thread, since, ACTIVITY_CALLS);
  const summary = dotted(
    "Activity",
    plural(total, "tool call"),
    total > recent.length && `the latest ${recent.length}`,
  );
  const elements = recent.flatMap((call, index): RichTextElement[] => {
    const [icon, note] = standingOf(view, call);
    const target = !isOnRequest(view, call) && targetOf(call.tool, call.input);
    return [
      { type: "text", text: `${index > 0 ? "\n" : ""}${icon} ${toolName(call)} ` },
      ...(target ? [{ type: "text" as const, text: target, style: { code: true } }] : []),
      ...(note ? [{ type: "text" as const, text: target ? ` ${note}` : note }] : []),
    ];
  });
  const blocks = [context(summary), ...richText(elements), ...actions(detailsButton(view, thread, since))];
  return { text: summary, blocks };
}

/** Whether an open request in the same Slack thread shows the call's input already. */
function isOnRequest({ state, snapshot }: ViewContext, call: Call): boolean {
  const isSilent = [...snapshot.calls.values()].some((record) => record.call === call.id && record.silent);
  return call.thread === MAIN && !!needOf(state, call) && !isSilent && !hasEnded(snapshot.run);
}

/** A subagent's turn that is over, in one line, so that its report is not lost among its calls. */
export function foldedActivity(view: ViewContext, thread: Thread, since: number): Content {
  const { recent: calls } = turnCalls(thread, since, Infinity);
  const failed = calls.filter((call) => standingOf(view, call)[0] !== "✓").length;
  const text = dotted(
    "Activity",
    plural(calls.length, "tool call"),
    failed > 0 && `${failed} did not succeed`,
  );
  return { text, blocks: [section(text, detailsButton(view, thread, since))] };
}

function detailsButton({ snapshot: { run } }: ViewContext, thread: Thread, since: number): Button {
  return button("Details", ACTION.details, { run: run.id, id: thread.id, extra: String(since) });
}

export function toolName({ tool, server }: Call): string {
  return server ? `${label(server, 30)}: ${label(tool)}` : label(tool);
}

/** The words are not escaped. */
export function standingOf(facts: CallFacts, call: Call): [icon: string, words: string] {
  const [icon, words] = cancellation(facts, call) ?? standingInSession(facts.state, call);
  return [icon, dotted(words, automatic(facts, call))];
}

function standingInSession(state: SessionState, call: Call): [icon: string, words?: string] {
  const result = state.results.get(call.id);
  if (call.permission === "deny" && call.reason)
    return ["✗", `denied automatically: ${label(call.reason).replaceAll("_", " ")}`];
  if (call.permission === "deny" || state.confirmations.get(call.id)?.result === "deny")
    return ["✗", "denied"];
  if (result?.isError && wasCutShort(state, call, result.at)) return ["–", "interrupted"];
  if (result) return result.isError ? ["✗", "failed"] : ["✓"];
  if (closedAt(state, call) !== undefined) return ["–", "no result"];
  const need = needOf(state, call);
  return ["…", need && (need === "confirm" ? "waiting for approval" : "waiting for a result")];
}

function wasCutShort({ interrupts }: SessionState, call: Call, endedAt: number): boolean {
  return interrupts.some(
    ({ at, thread = call.thread }) => thread === call.thread && at > call.at && at <= endedAt,
  );
}

/** What only our own records know: that a Stop kept the call from running, or that the run ended over it. */
function cancellation(view: CallFacts, call: Call): [icon: string, words: string] | undefined {
  const record = (["respond", "gate", "confirm"] as const)
    .map((step) => view.record(recordId(step, call.id)))
    .find(Boolean);
  const stopper = record && cancelledBy(record);
  if (stopper)
    return [
      "–",
      `${record.silent && record.step === "respond" ? "cancelled" : "not run"}, because of ${label(stopper.name)}'s ${stopWord(stopper)}`,
    ];
  return hasEnded(view.snapshot.run) && standingInSession(view.state, call)[0] === "…"
    ? ["–", "the run ended first"]
    : undefined;
}

/** Calls that nobody is asked about have no card, so this is the only place that says why they ran. */
function automatic(view: CallFacts, call: Call): string | undefined {
  const decision = decisionOf(
    view.record(recordId("confirm", call.id)) ?? view.record(recordId("gate", call.id)),
  );
  if (decision?.result !== "allow" || decision.via === "people") return undefined;
  return decision.via === "rule" ? "allowed by a rule" : "allowed for this run";
}
