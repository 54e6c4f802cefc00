/** The forms in which people decide calls. */
import type { ModalView } from "@slack/types";
import type { CallRecord } from "../../run/calls/call.js";
import type { Run } from "../../run/run.js";
import { ACTION, encodeRef, FORM, type Ref } from "../actions.js";
import { alertLine, resolvedLine } from "../alert.js";
import { actions, button, context, dotted, label, quote, section } from "../blocks.js";
import { headline, inputBlocks } from "../requests/request.js";
import { codeBlocks, type Pages } from "../text/tool-input.js";

import { field, modal, option, textField } from "./forms.js";

export const REVIEW_CALLS = 30;

export function denyForm(run: Run, record: CallRecord): ModalView {
  const blocks = [
    section(headline(record)),
    ...inputBlocks(record),
    textField("text", "Reason", true),
    context("The agent reads this."),
  ];
  const metadata = encodeRef({ run: run.id, id: record.id });
  return modal("Deny with reason", blocks, { id: FORM.deny, submit: "Deny", metadata });
}

export function respondForm(run: Run, record: CallRecord): ModalView {
  const box = option("Send as an error", "error");
  const asError = field("error", "Did it fail?", { type: "checkboxes", options: [box] }, true);
  const fields = record.question
    ? [textField("text", "Answer", true)]
    : [textField("text", "Result", true), asError];
  const form = { id: FORM.respond, submit: "Send", metadata: encodeRef({ run: run.id, id: record.id }) };
  return modal("Respond", [section(headline(record)), ...inputBlocks(record), ...fields], form);
}

/** One page of the whole, unmasked input. Only the last can be submitted, and that is an Allow. */
export function fullInputForm(
  run: Run,
  record: CallRecord,
  pages: Pages,
  page: number,
  mayAllow: boolean,
): ModalView {
  const ref = (at: number): Ref => ({ run: run.id, id: record.id, extra: String(at) });
  const isLast = page === pages.length - 1;
  const blocks = [
    section(headline(record)),
    ...codeBlocks(pages.at(page)),
    context(
      dotted(`Page ${page + 1} of ${pages.length}`, mayAllow && !isLast && "Allow is on the last page"),
    ),
    ...actions(
      page > 0 && button("Previous", ACTION.turnPage, ref(page - 1)),
      !isLast && button("Next", ACTION.turnPage, ref(page + 1), "primary"),
    ),
  ];
  const submit = mayAllow && isLast ? "Allow" : undefined;
  return modal("Full input", blocks, { id: FORM.fullInput, submit, metadata: encodeRef(ref(page)) });
}

export interface ReviewRow {
  record: CallRecord;
  input: string;
  /** Why it has no tick box. */
  unavailable?: string;
}

export function reviewForm(run: Run, rows: ReviewRow[], more: number): ModalView {
  const resolved = resolvedLine(run);
  const allow = resolved ? [] : [option("Allow the ticked calls", "allow")];
  const verdicts = [...allow, option("Deny the ticked calls", "deny")];
  const blocks = rows.flatMap(({ record, input, unavailable }, index) => {
    const box = option(`${index + 1}. ${label(record.tool, 20)} ${record.target}`, record.id);
    return [
      section(headline(record)),
      ...(record.question ? quote(record.question.text) : codeBlocks(input)),
      unavailable
        ? context(unavailable)
        : field(record.id, `Call ${index + 1}`, { type: "checkboxes", options: [box] }, true),
    ];
  });
  if (more > 0)
    blocks.push(context(`${more} more ${more === 1 ? "is" : "are"} waiting. Open Review again after these.`));
  if (resolved) blocks.unshift(section(`${resolved} To allow a call anyway, press Allow on its card.`));
  if (rows.every((row) => row.unavailable)) return modal("Review", blocks);
  const verdict = field("verdict", "Decision", { type: "radio_buttons", options: verdicts });
  const metadata = encodeRef({ run: run.id });
  return modal("Review", [verdict, ...blocks], { id: FORM.review, submit: "Decide", metadata });
}

/** `from` says how the Allow was given, and comes back with the submission. */
export function resolvedForm(run: Run, record: CallRecord, from: string): ModalView {
  const blocks = [
    section(`${alertLine(run)} This may no longer be needed.`),
    section(headline(record)),
    ...inputBlocks(record),
  ];
  const submit = from === "allowance" ? "Allow for this run" : "Allow anyway";
  const metadata = encodeRef({ run: run.id, id: record.id, extra: from });
  return modal("The alert has resolved", blocks, { id: FORM.allowResolved, submit, metadata });
}
