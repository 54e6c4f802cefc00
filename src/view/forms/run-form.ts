import type { KnownBlock, ModalView } from "@slack/types";
import { FORM } from "../actions.js";
import { code, codeList, context, plain } from "../blocks.js";
import { usd } from "../words.js";
import { modal, selectField, textField } from "./forms.js";
import { filledBy, type TaskData, taskFields } from "./task.js";

const HINT_CHARS = 500;

export const PICK_RUNBOOK = "pick_runbook";

/** What a form that leads to runs holds when it opens. */
export interface RunFormData {
  task: TaskData;
  agents: string[];
  agent?: string;
  budgetCents: number;
  repos?: string[];
  /** The config's rubrics by name, and what the flags gave. */
  rubrics?: string[];
  rubric?: string;
  attempts?: string | number;
  /** Comes back with the submission, which does not say where the form was opened. */
  metadata: string;
}

export function optionFields(data: RunFormData, budgetLabel: string): KnownBlock[] {
  const { agents, agent, budgetCents, repos = [] } = data;
  return filledBy(data.task, [
    selectField("agent", "Agent", agents, agent),
    textField("budget", budgetLabel, false, usd(budgetCents).slice(1)),
    ...rubricFields(data),
    ...(repos.length > 0 ? [context(`The agent gets ${codeList(repos)}.`)] : []),
  ]);
}

function rubricFields({ task, rubrics = [], rubric, attempts }: RunFormData): KnownBlock[] {
  // Left empty they would mean the runbook's own, and not none.
  if (task.chosen && !rubric && !attempts)
    return task.chosen.rubric
      ? [context(`The work is graded against ${code(task.chosen.rubric, HINT_CHARS)}.`)]
      : [];
  const named = rubrics.length > 0 ? `, or one of: ${rubrics.join(", ")}` : "";
  const hint = plain(`What must be true of the work, in words${named}`, HINT_CHARS);
  return [
    { ...textField("rubric", "Rubric", true, rubric), optional: true, hint },
    {
      ...textField("attempts", "Attempts to meet it", false, attempts?.toString()),
      optional: true,
      hint: plain("3 if left empty"),
    },
  ];
}

export function runForm(data: RunFormData & { onMessage: boolean }): ModalView {
  const blocks = [
    ...taskFields(data.task),
    ...optionFields(data, "Budget in dollars"),
    ...(data.onMessage ? [context("The message and its thread go along as context.")] : []),
  ];
  return modal("Run an agent", blocks, { id: FORM.run, submit: "Run", metadata: data.metadata });
}
