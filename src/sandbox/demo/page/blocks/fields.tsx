import type { ReactNode } from "react";
import type { Field } from "../../../slack/content/blocks.js";
import { Text } from "./text.js";

/** Uncontrolled, so that what was entered survives an update of the view, as it does in Slack. */
export function FieldView({
  blockId,
  label,
  field,
}: {
  blockId?: string;
  label?: string;
  field: Field;
}): ReactNode {
  const name = `${blockId}/${field.action_id}`;
  if (field.type === "plain_text_input") {
    const props = {
      name,
      "aria-label": label,
      placeholder: field.placeholder?.text,
      defaultValue: field.initial_value,
    };
    return field.multiline ? (
      <textarea rows={4} {...props} />
    ) : (
      <input type="text" autoComplete="off" {...props} />
    );
  }
  if (field.type === "static_select") {
    return (
      <select name={name} aria-label={label} defaultValue={field.initial_option?.value ?? ""}>
        <option value="" hidden>
          {field.placeholder?.text ?? "Select an item"}
        </option>
        {field.options.map(({ text, value }) => (
          <option key={value} value={value}>
            {text.text}
          </option>
        ))}
      </select>
    );
  }
  const initial = field.type === "checkboxes" ? (field.initial_options ?? []) : [field.initial_option];
  return (
    <div className="choices">
      {field.options.map(({ text, value, description }) => (
        <label key={value}>
          <input
            type={field.type === "checkboxes" ? "checkbox" : "radio"}
            name={name}
            value={value}
            defaultChecked={initial.some((option) => option?.value === value)}
          />
          <div>
            <Text object={text} />
            {description && (
              <div className="block-context">
                <Text object={description} />
              </div>
            )}
          </div>
        </label>
      ))}
    </div>
  );
}

export function answersIn(form: HTMLFormElement): Record<string, string | string[]> {
  const data = new FormData(form);
  const entries = [...form.querySelectorAll<HTMLInputElement>("[name]")].map(({ name, type, value }) => [
    name,
    type === "text" || type === "textarea" ? value : data.getAll(name).filter(Boolean),
  ]);
  return Object.fromEntries(entries);
}

export function enterAnswers(form: HTMLFormElement, answers: ReturnType<typeof answersIn>): void {
  for (const input of form.querySelectorAll<HTMLInputElement>("[name]")) {
    const answer = answers[input.name];
    if (answer === undefined) continue;
    if (input.type === "checkbox" || input.type === "radio") input.checked = answer.includes(input.value);
    else input.value = String(answer);
  }
}
