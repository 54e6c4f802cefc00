import { z } from "zod";
import { chartBlock } from "./charts.js";
import { richTextBlock } from "./rich-text.js";

const flag = z.boolean().optional();
const id = z.string().min(1).max(255).optional();

const plain = (max: number) =>
  z.strictObject({ type: z.literal("plain_text"), text: z.string().min(1).max(max), emoji: flag });
const anyText = (max: number) =>
  z.discriminatedUnion("type", [
    plain(max),
    z.strictObject({ type: z.literal("mrkdwn"), text: z.string().min(1).max(max), verbatim: flag }),
  ]);

const confirm = z
  .strictObject({
    title: plain(100),
    text: anyText(300),
    confirm: plain(30),
    deny: plain(30),
    style: z.enum(["primary", "danger"]).optional(),
  })
  .optional();

const richOption = z.strictObject({
  text: anyText(75),
  value: z.string().min(1).max(75),
  description: anyText(75).optional(),
});
const plainOption = richOption.extend({ text: plain(75), description: plain(75).optional() });

function soundOptions(element: {
  options: Option[];
  initial_option?: Option;
  initial_options?: Option[];
}): boolean {
  const initial = element.initial_options ?? (element.initial_option ? [element.initial_option] : []);
  return (
    new Set(element.options.map(({ value }) => value)).size === element.options.length &&
    initial.every((one) => element.options.some((option) => JSON.stringify(option) === JSON.stringify(one)))
  );
}
const OPTIONS_RULE = "option values must differ, and an initial option must equal one of the options";
const chooser = { action_id: id, confirm, focus_on_load: flag };

const button = z.strictObject({
  type: z.literal("button"),
  action_id: id,
  text: plain(75),
  value: z.string().min(1).max(2000).optional(),
  url: z.url().max(3000).optional(),
  style: z.enum(["primary", "danger"]).optional(),
  accessibility_label: z.string().max(75).optional(),
  confirm,
});
const overflow = z
  .strictObject({
    type: z.literal("overflow"),
    action_id: id,
    options: z
      .array(plainOption.extend({ url: z.url().max(3000).optional() }))
      .min(1)
      .max(5),
    confirm,
  })
  .refine(soundOptions, OPTIONS_RULE);
const select = z
  .strictObject({
    type: z.literal("static_select"),
    ...chooser,
    placeholder: plain(150).optional(),
    options: z.array(plainOption).min(1).max(100),
    initial_option: plainOption.optional(),
  })
  .refine(soundOptions, OPTIONS_RULE);
const radios = z
  .strictObject({
    type: z.literal("radio_buttons"),
    ...chooser,
    options: z.array(richOption).min(1).max(10),
    initial_option: richOption.optional(),
  })
  .refine(soundOptions, OPTIONS_RULE);
const checkboxes = z
  .strictObject({
    type: z.literal("checkboxes"),
    ...chooser,
    options: z.array(richOption).min(1).max(10),
    initial_options: z.array(richOption).min(1).optional(),
  })
  .refine(soundOptions, OPTIONS_RULE);
const textInput = z.strictObject({
  type: z.literal("plain_text_input"),
  action_id: id,
  placeholder: plain(150).optional(),
  initial_value: z.string().max(3000).optional(),
  multiline: flag,
  min_length: z.int().min(0).max(3000).optional(),
  max_length: z.int().min(1).max(3000).optional(),
  focus_on_load: flag,
});

const verdict = z.strictObject({
  text: plain(75),
  value: z.string().min(1).max(2000),
  accessibility_label: z.string().max(75).optional(),
});
const feedback = z.strictObject({
  type: z.literal("feedback_buttons"),
  action_id: id,
  positive_button: verdict,
  negative_button: verdict,
});

const control = z.discriminatedUnion("type", [button, overflow, select, radios, checkboxes]);
const field = z.discriminatedUnion("type", [textInput, select, radios, checkboxes]);
const cell = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("raw_text"), text: z.string().min(1) }),
  richTextBlock,
]);
const column = z.strictObject({ align: z.enum(["left", "center", "right"]).optional(), is_wrapped: flag });

const block = z.discriminatedUnion("type", [
  z
    .strictObject({
      type: z.literal("section"),
      block_id: id,
      text: anyText(3000).optional(),
      fields: z.array(anyText(2000)).min(1).max(10).optional(),
      accessory: control.optional(),
      expand: flag,
    })
    .refine((section) => section.text ?? section.fields, "a section needs text or fields"),
  z.strictObject({
    type: z.literal("context"),
    block_id: id,
    elements: z.array(anyText(3000)).min(1).max(10),
  }),
  z.strictObject({ type: z.literal("actions"), block_id: id, elements: z.array(control).min(1).max(25) }),
  z.strictObject({
    type: z.literal("context_actions"),
    block_id: id,
    elements: z.array(feedback).min(1).max(5),
  }),
  z.strictObject({ type: z.literal("divider"), block_id: id }),
  z.strictObject({ type: z.literal("header"), block_id: id, text: plain(150) }),
  z.strictObject({ type: z.literal("markdown"), block_id: id, text: z.string().min(1) }),
  z.strictObject({
    type: z.literal("input"),
    block_id: id,
    label: plain(2000),
    hint: plain(2000).optional(),
    optional: flag,
    dispatch_action: flag,
    element: field,
  }),
  z.strictObject({
    type: z.literal("table"),
    block_id: id,
    rows: z.array(z.array(cell).min(1).max(20)).min(1).max(100),
    column_settings: z.array(column).max(20).optional(),
  }),
  richTextBlock,
  chartBlock,
]);

export const messageSchema = z.object({ blocks: z.array(block).max(50) });

const surface = {
  blocks: z.array(block).max(100),
  callback_id: z.string().max(255).optional(),
  external_id: id,
  private_metadata: z.string().max(3000).optional(),
};

export const viewSchema = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("home"), ...surface }),
  z.strictObject({
    type: z.literal("modal"),
    ...surface,
    title: plain(24),
    submit: plain(24).optional(),
    close: plain(24).optional(),
    clear_on_close: flag,
    notify_on_close: flag,
  }),
]);

export type Block = z.infer<typeof block>;
export type Control = z.infer<typeof control>;
export type Feedback = z.infer<typeof feedback>;
export type Field = z.infer<typeof field>;
export type Option = z.infer<typeof richOption>;
export type TextObject = Option["text"];
export type ViewDefinition = z.infer<typeof viewSchema>;

export function elementsOf(block: Block): (Control | Feedback | Field)[] {
  if (block.type === "actions" || block.type === "context_actions") return block.elements;
  if (block.type === "input") return [block.element];
  return block.type === "section" && block.accessory ? [block.accessory] : [];
}
