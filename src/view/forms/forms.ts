/** What forms are built of. */
import type { InputBlock, KnownBlock, ModalView, PlainTextOption } from "@slack/types";
import { plain, section } from "../blocks.js";
import { LIMITS } from "../text/limits.js";

export function modal(
  title: string,
  blocks: KnownBlock[],
  form?: { id: string; submit?: string; metadata: string },
): ModalView {
  return {
    type: "modal",
    title: plain(title, LIMITS.modalTitleChars),
    blocks,
    close: plain(form?.submit ? "Cancel" : "Close"),
    submit: form?.submit ? plain(form.submit) : undefined,
    callback_id: form?.id,
    private_metadata: form?.metadata,
  };
}

/** A field's block id is its name in the submission. */
export function field(
  name: string,
  text: string,
  element: InputBlock["element"],
  optional = false,
): InputBlock {
  return {
    type: "input",
    block_id: name,
    label: plain(text),
    element: { ...element, action_id: "value" },
    optional,
  };
}

export function textField(name: string, text: string, multiline: boolean, initial?: string): InputBlock {
  return field(name, text, {
    type: "plain_text_input",
    multiline,
    initial_value: initial,
    max_length: LIMITS.inputChars,
  });
}

export function hinted(block: InputBlock, hint: string): InputBlock {
  return { ...block, hint: plain(hint, LIMITS.inputChars) };
}

export function option(text: string, value: string): PlainTextOption {
  return { text: plain(text), value };
}

/** Each choice is a name, or a value and its label. */
export function selectField(
  name: string,
  text: string,
  choices: (string | string[])[],
  chosen?: string,
): InputBlock {
  const options = choices.slice(0, LIMITS.selectOptions).map((choice) => {
    const [value = "", words = value] = [choice].flat();
    return option(words, value);
  });
  const initial = options.find(({ value }) => value === chosen) ?? options[0];
  return field(name, text, { type: "static_select", options, initial_option: initial });
}

export function noticeForm(title: string, mrkdwn: string): ModalView {
  return modal(title, [section(mrkdwn)]);
}
