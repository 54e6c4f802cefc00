/** What people are shown while Slack is slow to answer us. */
import type { ModalView } from "@slack/types";
import { code, line, safe } from "./blocks.js";
import { noticeForm } from "./forms/forms.js";
import type { Content } from "./text/limits.js";
import { codeBlocks, type Pages } from "./text/tool-input.js";

export const DEFERRED_NOTICE =
  "Slack is slow to confirm your permissions. I have your command and will answer as soon as it does, so do not send it again.";

export const FORM_NOT_DONE = "About the form that you sent";

export function formRefusedLine(plainReason: string): string {
  return `The form that you sent was not accepted. ${safe(plainReason, 1_000)}`;
}

export function checkingForm(): ModalView {
  return noticeForm("One moment", "Checking your permissions with Slack…");
}

/** A response URL takes five posts. */
const INPUT_PAGES = 5;

export function inputAsMessages(tool: string, pages: Pages): Content[] {
  const part = pages.length > INPUT_PAGES ? "the start of the input" : "the input";
  const opening = line(
    `Slack did not open the form, so here is ${part} of ${code(tool)}. To allow it from the form, try again.`,
  );
  return Array.from({ length: Math.min(pages.length, INPUT_PAGES) }, (_, page) => ({
    text: page === 0 ? opening.text : "The input, continued",
    blocks: [...(page === 0 ? opening.blocks : []), ...codeBlocks(pages.at(page))],
  }));
}
