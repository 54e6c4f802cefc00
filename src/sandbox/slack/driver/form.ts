import { type Block, elementsOf, type Field, type Option } from "../content/blocks.js";
import { impossible } from "../errors.js";
import type { Json } from "../wire.js";

const MAX_INPUT_CHARS = 3000;

/** Text; an option's label or value; several of them; or, for tick boxes, all or none. */
type Answer = string | string[] | boolean;

/** By the input's label, its block id, `block id/action id`, or the label of one tick box. */
export type Answers = Record<string, Answer>;

interface Input {
  block: Block;
  element: Field;
  label: string;
  text: string;
  chosen: Option[];
}

export interface FilledForm {
  /** As `view.state.values` carries them. */
  values: Record<string, Json>;
  /** What Slack's client objects to before it sends anything, by block id. */
  errors: Record<string, string>;
}

export function fillIn(blocks: Block[], answers: Answers): FilledForm {
  const inputs = blocks.flatMap(inputsOf);
  for (const [key, answer] of Object.entries(answers)) enter(inputs, key, answer);
  const form: FilledForm = { values: {}, errors: {} };
  for (const input of inputs) {
    const { block_id: blockId = "" } = input.block;
    form.values[blockId] = { ...form.values[blockId], [input.element.action_id ?? ""]: stateOf(input) };
    const objection = objectionTo(input);
    if (objection) form.errors[blockId] = objection;
  }
  return form;
}

function inputsOf(block: Block): Input[] {
  const label = block.type === "input" ? block.label.text : "";
  return elementsOf(block).flatMap((element): Input[] => {
    if (element.type === "button" || element.type === "overflow" || element.type === "feedback_buttons")
      return [];
    if (element.type === "plain_text_input")
      return [{ block, element, label, text: element.initial_value ?? "", chosen: [] }];
    const initial = element.type === "checkboxes" ? element.initial_options : element.initial_option;
    return [{ block, element, label, text: "", chosen: [initial ?? []].flat() }];
  });
}

function enter(inputs: Input[], key: string, answer: Answer): void {
  const named = inputs.find(({ label, block, element }) =>
    [label, block.block_id, `${block.block_id}/${element.action_id}`].includes(key),
  );
  if (named) {
    setAnswer(named, answer);
    return;
  }
  const boxes = inputs.flatMap((input) =>
    input.element.type === "checkboxes" ? input.element.options.map((option) => ({ input, option })) : [],
  );
  const exact = boxes.filter(({ option }) => option.text.text === key);
  const [box, ...others] =
    exact.length > 0 ? exact : boxes.filter(({ option }) => option.text.text.includes(key));
  if (!box || others.length > 0) {
    const labels = [...inputs.map(({ label }) => label), ...boxes.map(({ option }) => option.text.text)];
    impossible(`"${key}" does not name one input. The form has: ${labels.filter(Boolean).join(", ")}`);
  }
  box.input.chosen = box.input.chosen.filter(({ value }) => value !== box.option.value);
  if (answer) box.input.chosen.push(box.option);
}

function setAnswer(input: Input, answer: Answer): void {
  const { element } = input;
  if (element.type === "plain_text_input") input.text = String(answer);
  else if (typeof answer === "boolean") input.chosen = answer ? [...element.options] : [];
  else input.chosen = [answer].flat().map((wanted) => optionNamed(element.options, wanted));
}

function optionNamed(options: Option[], wanted: string): Option {
  return (
    options.find(({ value }) => value === wanted) ??
    options.find(({ text }) => text.text === wanted) ??
    impossible(`There is no option "${wanted}", only: ${options.map(({ text }) => text.text).join(", ")}`)
  );
}

function stateOf({ element: { type }, text, chosen }: Input): Json {
  if (type === "plain_text_input") return { type, value: text || null };
  return type === "checkboxes"
    ? { type, selected_options: chosen }
    : { type, selected_option: chosen[0] ?? null };
}

function objectionTo({ block, element, text, chosen }: Input): string | undefined {
  if (block.type !== "input") return undefined;
  if (!text.trim() && chosen.length === 0)
    return block.optional ? undefined : "Please complete this required field.";
  if (element.type !== "plain_text_input") return undefined;
  const { min_length: min = 0, max_length: max = MAX_INPUT_CHARS } = element;
  if (text.length > max) return `Please enter at most ${max} characters.`;
  return text.length < min ? `Please enter at least ${min} characters.` : undefined;
}
