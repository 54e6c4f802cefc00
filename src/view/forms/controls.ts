/** The forms behind Close, Raise budget and Archive. */
import type { ModalView } from "@slack/types";
import type { Snapshot } from "../../run/change.js";
import type { Run } from "../../run/run.js";
import { encodeRef, FORM } from "../actions.js";
import { section } from "../blocks.js";
import { runLine } from "../overview.js";
import { acceptedLine, discreetRunLine } from "../replies.js";
import { usd } from "../words.js";
import { modal, noticeForm, textField } from "./forms.js";

/** `typedIn` is the command's channel, which a submission does not name. */
export function closeForm(snapshot: Snapshot, isVisible: boolean, typedIn: string): ModalView {
  const blocks = [
    section(isVisible ? runLine(snapshot) : discreetRunLine(snapshot)),
    section(
      "This run has not finished. Closing stops its work and archives its session, for good. To interrupt it and go on later, use Stop.",
    ),
  ];
  const metadata = encodeRef({ run: snapshot.run.id, extra: typedIn });
  return modal("Close this run?", blocks, { id: FORM.close, submit: "Close run", metadata });
}

export function closingForm(run: Run): ModalView {
  return noticeForm("Closing", acceptedLine("close", run));
}

export function raiseForm(run: Run, maxCents: number): ModalView {
  const { costCents, budgetCents } = run.summary;
  const suggested = Math.min(maxCents, Math.max(budgetCents, costCents) + budgetCents);
  const blocks = [
    section(
      `This run has spent ${usd(costCents)} of ${usd(budgetCents)}. The most allowed here is ${usd(maxCents)}.`,
    ),
    textField("budget", "New budget in dollars", false, usd(suggested).slice(1)),
  ];
  const metadata = encodeRef({ run: run.id });
  return modal("Raise budget", blocks, { id: FORM.raise, submit: "Raise", metadata });
}

export function archiveForm(run: Run, thread: string): ModalView {
  const warning =
    "This subagent is paused in the middle of its task. Archiving it drops that task for good, and the coordinator is told to expect no report.";
  const metadata = encodeRef({ run: run.id, id: thread });
  return modal("Archive subagent", [section(warning)], { id: FORM.archive, submit: "Archive", metadata });
}
