import type { KnownBlock, View } from "@slack/types";
import { MAIN } from "../../session/state.js";
import type { ViewContext } from "../context.js";
import { archiveForm, closeForm, raiseForm } from "../forms/controls.js";
import { denyForm, fullInputForm, resolvedForm, respondForm, reviewForm } from "../forms/decisions.js";
import { detailsForm } from "../forms/details.js";
import { reasonForm } from "../forms/feedback.js";
import { noticeForm } from "../forms/forms.js";
import { PICK_RUNBOOK, runForm } from "../forms/run-form.js";
import { shortHelp } from "../help.js";
import { entryItems, requestItem, runItem } from "../items.js";
import { lines, runLine } from "../overview.js";
import { requestCard } from "../requests/request.js";
import type { Content } from "../text/limits.js";
import { whichRunQuestion } from "../which-run.js";
import { sampleCall, sampleFinishedView, sampleView } from "./sample-run.js";

/** A message, or a form or the Home tab. */
export type Sample = { blocks: KnownBlock[] } | View;

/**
 * One of every kind of thing that the engine shows, by name, for `doctor` to put before Slack.
 * A new message or form needs a line here. `user` is an id that the workspace knows.
 */
export function samples(user: string): Record<string, Sample> {
  const call = sampleCall("call");
  const cut = sampleCall("cut", { preview: { text: "cat <<EOF…", cut: true, masked: false } });
  const tool = sampleCall("tool", { step: "respond", tool: "look_up" });
  const question = sampleCall("question", {
    step: "respond",
    question: { text: "Which?", choices: ["This", "That"] },
  });
  const long = sampleCall("long", { step: "respond", question: { text: "Which?", choices: [..."abcdef"] } });
  const settled = sampleCall("settled", { stage: { kind: "settled", outcome: "allowed", wentOut: true } });
  const view = sampleView(user, [call, cut, tool, question]);
  const finished = sampleFinishedView(user);
  const { run } = view.snapshot;
  return {
    "run card": runItem(view).render(),
    ...Object.fromEntries(entries(view)),
    "finished run card": runItem(finished).render(),
    "final answer and folded activity": { blocks: entries(finished).flatMap(([, { blocks }]) => blocks) },
    "request for approval": requestItem(view, call).render(),
    "request with a long input": requestItem(view, cut).render(),
    "request for a result": requestItem(view, tool).render(),
    question: requestItem(view, question).render(),
    "long choices and a held reply": requestCard(run, long, view.needs(long), {
      ids: ["reply"],
      text: "A reply is held",
    }),
    "question about a DM": whichRunQuestion([{ run, record: question }], "1.000001"),
    "settled request": requestItem(view, settled).render(),
    help: shortHelp({ isDm: false, hasAgents: true }),
    list: lines([runLine(view.snapshot)]),
    "Run form": runForm({
      task: { picker: PICK_RUNBOOK, runbooks: { rollback: {} } },
      agents: ["lead"],
      budgetCents: 1_000,
      metadata: "{}",
      onMessage: true,
    }),
    "Deny form": denyForm(run, call),
    "Allow anyway form": resolvedForm(
      { ...run, alert: { resolvedAt: run.createdAt || 1, unheard: [] } },
      call,
      "card",
    ),
    "Respond form": respondForm(run, tool),
    "Full input form": fullInputForm(run, cut, { length: 2, at: () => "rm old.log" }, 1, true),
    "Review form": reviewForm(run, [{ record: call, input: "rm old.log" }], 1),
    "Archive form": archiveForm(run, "sthr_1"),
    "Raise form": raiseForm(run, 10_000),
    "Close form": closeForm(view.snapshot, true, run.channel),
    "Details form": detailsForm(view, MAIN, 0),
    "Feedback form": reasonForm(run),
    "notice form": noticeForm("Not done", "A reason"),
  };
}

/** What the session's own events show: an answer, an activity list, a subagent's card and so on. */
function entries(view: ViewContext): [name: string, Content][] {
  return [...view.state.entries.values()].flatMap((entry) => {
    const isMiss = entry.kind === "turn-end" && entry.status.reason === "end_turn";
    const name = `${isMiss ? "missed rubric" : entry.kind} in a thread`;
    return entryItems(view, entry).map((item): [string, Content] => [name, item.render()]);
  });
}
