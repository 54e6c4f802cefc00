import type { Button, InputBlock, KnownBlock, ModalView } from "@slack/types";
import { RUNBOOK_LIMITS, type Runbook } from "../../config/runbook.js";
import type { ChannelSettings } from "../../policy/channel-settings.js";
import { changeOf } from "../../run/channel-record.js";
import { actions, code, context, dotted, safe, section, valueButton } from "../../view/blocks.js";
import { asking, changedBy, OPEN } from "../../view/channel-settings.js";
import { hinted, modal, selectField, textField } from "../../view/forms/forms.js";
import { reason } from "../../view/refusals/refusals.js";
import { LIMITS } from "../../view/text/limits.js";
import { usd } from "../../view/words.js";
import { choicesText } from "./model.js";

export const RUNBOOK_FORM = "runbook";
export const RUNBOOK_ACTION = { run: "runbook_run", edit: "runbook_edit", delete: "runbook_delete" };
/** The agent menu's value for none. An agent's name has no space in it. */
export const DEFAULT_AGENT = "the default";

/** Each takes three of a form's hundred blocks. */
const ROWS = 32;
const PROMPT_CHARS = 200;

export const SAVING = {
  badName: reason("bad_runbook", "A name has up to 40 letters, digits and dashes, such as roll-back."),
  nameTaken: (name: string) =>
    reason("bad_runbook", `There is a runbook ${code(name)} already. Choose another name.`),
  longDescription: reason("bad_runbook", `That can have ${RUNBOOK_LIMITS.descriptionChars} characters.`),
  manyParams: reason("bad_runbook", `A runbook can have ${RUNBOOK_LIMITS.params} parameters.`),
  badChoices: (problem: string) => reason("bad_runbook", safe(problem, PROMPT_CHARS)),
};

function refOf({ place }: ChannelSettings, name = ""): string {
  return JSON.stringify({ channel: place.channel, name });
}

interface May {
  change: boolean;
  reset: boolean;
}

function rowBlocks(settings: ChannelSettings, may: May, name: string, runbook: Runbook): KnownBlock[] {
  const { description, prompt, agent, budget_cents: cents } = runbook;
  const change = changeOf(settings.changes, "runbook", name);
  const source = change ? `Saved ${changedBy(change)}` : "From the operator";
  const button = (text: string, action: string): Button => valueButton(text, action, refOf(settings, name));
  const warning = "Schedules that use it will start no more runs.";
  return [
    section(`${code(name)}  ${safe(description ?? prompt, PROMPT_CHARS)}`),
    context(dotted(source, agent && code(agent), !!cents && `${usd(cents)} a run`)),
    ...actions(
      button("Use", RUNBOOK_ACTION.run),
      !!change && may.change && button("Edit", RUNBOOK_ACTION.edit),
      !!change &&
        may.reset &&
        asking(button("Delete", RUNBOOK_ACTION.delete), "Delete this runbook?", warning),
    ),
  ];
}

export function runbookList(settings: ChannelSettings, may: May): ModalView {
  const all = Object.entries(settings.runbooks);
  return modal("Runbooks", [
    context("A runbook is a saved prompt. Whoever uses one only fills in its blanks."),
    ...actions(
      may.change && valueButton("Add a runbook", RUNBOOK_ACTION.edit, refOf(settings)),
      valueButton("Back to settings", OPEN.settings, refOf(settings)),
    ),
    ...all.slice(0, ROWS).flatMap(([name, runbook]) => rowBlocks(settings, may, name, runbook)),
    ...(all.length > ROWS ? [context("`/agent run` offers the rest.")] : []),
  ]);
}

export function runbookForm(settings: ChannelSettings, name: string, runbook?: Runbook): ModalView {
  const { prompt, description, params = {}, agent, budget_cents: cents } = runbook ?? {};
  const optional = (block: InputBlock, hint: string): InputBlock => ({
    ...hinted(block, hint),
    optional: true,
  });
  const choices = choicesText(params, LIMITS.inputChars) || undefined;
  const budget = cents ? usd(cents).slice(1) : undefined;
  const blocks = [
    name ? section(code(name)) : hinted(textField("name", "Name", false), "Such as rollback"),
    hinted(
      textField("prompt", "Prompt", true, prompt),
      "Put each blank in double braces, as in: Roll {{service}} back.",
    ),
    optional(
      textField("description", "What it is for", false, description),
      "People see this where they pick one.",
    ),
    optional(
      textField("choices", "Choices", true, choices),
      "To offer a menu for a blank, give it a line such as service: checkout, search",
    ),
    selectField("agent", "Agent", [[DEFAULT_AGENT, "The channel's default"], ...settings.agents], agent),
    optional(
      textField("budget", "Budget in dollars", false, budget),
      "The channel's default, if left empty.",
    ),
  ];
  return modal(name ? "Edit runbook" : "Add a runbook", blocks, {
    id: RUNBOOK_FORM,
    submit: "Save",
    metadata: refOf(settings, name),
  });
}
