import { type ReactNode, useState } from "react";
import type { Control, Feedback } from "../../../slack/content/blocks.js";
import type { Action } from "../../server-actions.js";
import { Icon } from "../icons.js";
import { Modal } from "../modal.js";
import { useSession } from "../session.js";
import { answersIn, FieldView } from "./fields.js";
import { Link, Text } from "./text.js";

export function ControlView({
  surface,
  blockId,
  control,
}: {
  surface: string;
  blockId?: string;
  control: Control;
}): ReactNode {
  const { act } = useSession();
  const [unconfirmed, setUnconfirmed] = useState<Action>();
  if (control.type === "checkboxes" || control.type === "radio_buttons")
    return <FieldView blockId={blockId} field={control} />;
  const { confirm } = control;

  function press(label: string, value: string | undefined, form: HTMLFormElement | null): void {
    const action: Action = { type: "click", surface, label, value, answers: form ? answersIn(form) : {} };
    if (confirm) setUnconfirmed(action);
    else void act(action);
  }

  function settle(action?: Action): void {
    setUnconfirmed(undefined);
    if (action) void act(action);
  }

  return (
    <>
      {control.type !== "button" ? (
        <select
          className={`button ${control.type}`}
          aria-label="More"
          value=""
          onChange={({ target }) => {
            const chosen = control.options.find(({ text }) => text.text === target.value);
            press(target.value, chosen?.value, target.form);
          }}
        >
          <option value="" hidden>
            {control.type === "overflow" ? "•••" : (control.placeholder?.text ?? "Select")}
          </option>
          {control.options.map(({ text, value }) => (
            <option key={value}>{text.text}</option>
          ))}
        </select>
      ) : control.url ? (
        <Link href={control.url} className={`button ${control.style ?? ""}`}>
          {control.text.text}
        </Link>
      ) : (
        <button
          type="button"
          className={`button ${control.style ?? ""}`}
          onClick={({ currentTarget }) => press(control.text.text, control.value, currentTarget.form)}
        >
          {control.text.text}
        </button>
      )}
      {confirm && unconfirmed && (
        <Modal title={confirm.title.text} onClose={() => settle()}>
          <div className="content">
            <Text object={confirm.text} />
          </div>
          <footer>
            <button type="button" className="button" onClick={() => settle()}>
              {confirm.deny.text}
            </button>
            <button
              type="button"
              className={`button ${confirm.style ?? "primary"}`}
              onClick={() => settle(unconfirmed)}
            >
              {confirm.confirm.text}
            </button>
          </footer>
        </Modal>
      )}
    </>
  );
}

export function FeedbackView({ surface, feedback }: { surface: string; feedback: Feedback }): ReactNode {
  const { me, act } = useSession();
  const [chosenBy, setChosenBy] = useState<Record<string, string>>({});
  async function choose(label: string): Promise<void> {
    const { error } = await act({ type: "click", surface, label });
    if (!error) setChosenBy((others) => ({ ...others, [me.id]: label }));
  }
  return (["positive_button", "negative_button"] as const).map((side) => {
    const {
      text: { text: label },
      accessibility_label,
    } = feedback[side];
    return (
      <button
        key={side}
        type="button"
        className={`plain ${side}`}
        title={label}
        aria-label={accessibility_label ?? label}
        aria-pressed={chosenBy[me.id] === label}
        onClick={() => choose(label)}
      >
        <Icon name="thumb" />
      </button>
    );
  });
}
