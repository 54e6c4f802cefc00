import type { ModalView } from "@slack/types";
import type { Run } from "../../run/run.js";
import { encodeRef, FORM } from "../actions.js";
import { context, section } from "../blocks.js";
import { field, modal } from "./forms.js";

export const REASON_CHARS = 500;

export const VOTED = {
  up: "Thanks: your 👍 is recorded for this run. Press 👎 to change it.",
  down: "Your 👎 is recorded for this run. Press 👍 to change it.",
};

export function reasonForm(run: Run): ModalView {
  const input = { type: "plain_text_input", multiline: true, max_length: REASON_CHARS } as const;
  const blocks = [
    section(VOTED.down),
    field("text", "What was wrong?", input, true),
    context("The operator can read this. The agent does not."),
  ];
  const metadata = encodeRef({ run: run.id });
  return modal("Feedback", blocks, { id: FORM.feedback, submit: "Send", metadata });
}
