import type { KnownBlock, ModalView } from "@slack/types";
import { turnCalls } from "../../session/progress.js";
import type { Call } from "../../session/state.js";
import { ACTION } from "../actions.js";
import { actions, button, context, dotted, safe, section } from "../blocks.js";
import { ACTIVITY_CALLS, type CallFacts, standingOf, toolName } from "../progress/activity.js";
import { reveal } from "../text/escape.js";
import { mask } from "../text/mask.js";
import { codeBlocks, inputPreview } from "../text/tool-input.js";
import { modal } from "./forms.js";

/** The inputs and results of one turn's calls. Page 0 has the latest. */
export function detailsForm(facts: CallFacts, thread: string, since: number, page = 0): ModalView {
  const own = facts.state.threads.get(thread);
  const all = own ? turnCalls(own, since, Infinity).recent : [];
  const to = Math.max(0, all.length - page * ACTIVITY_CALLS);
  const from = Math.max(0, to - ACTIVITY_CALLS);
  if (to === 0) return modal("Details", [section("The session lists no calls for this turn yet.")]);

  const ref = { run: facts.snapshot.run.id, id: thread };
  const turning = actions(
    from > 0 && button("Earlier", ACTION.details, { ...ref, extra: `${since},${page + 1}` }),
    page > 0 && button("Later", ACTION.details, { ...ref, extra: `${since},${page - 1}` }),
  );
  return modal("Details", [
    ...(turning.length > 0 ? [context(`Calls ${from + 1} to ${to} of ${all.length}`), ...turning] : []),
    ...all.slice(from, to).flatMap((call) => callBlocks(facts, call)),
  ]);
}

function callBlocks(facts: CallFacts, call: Call): KnownBlock[] {
  const [icon, words] = standingOf(facts, call);
  const { text = "", omitted = 0 } = facts.state.results.get(call.id)?.output ?? {};
  const cut = omitted > 0 ? `\n… (cut: ${omitted} more characters are in the transcript)` : "";
  const output = reveal(mask(text)) + cut;
  return [
    section(dotted(`${icon} *${safe(toolName(call), 100)}*`, words && safe(words, 200))),
    ...codeBlocks(inputPreview(call.tool, call.input).text).slice(0, 1),
    ...(output ? [context("Result"), ...codeBlocks(output).slice(0, 1)] : []),
  ];
}
