import type { ModalView } from "@slack/types";
import type { Snapshot } from "../../run/change.js";
import type { Run } from "../../run/run.js";
import { encodeRef, FORM } from "../actions.js";
import { section } from "../blocks.js";
import { runLine } from "../overview.js";
import { acceptedLine, discreetRunLine } from "../replies.js";
import { modal, noticeForm } from "./forms.js";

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
