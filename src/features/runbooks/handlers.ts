import type { ModalView } from "@slack/types";
import { z } from "zod";
import { findRunbook, paramsOf, RUNBOOK_LIMITS, RUNBOOK_NAME, type Runbook } from "../../config/runbook.js";
import type { Intake } from "../../intake/context.js";
import { aboutChannel, changeAndShow } from "../../intake/interactions/changing-settings.js";
import { type Button, FieldRefusal, under } from "../../intake/interactions/interaction.js";
import { openRunForm, pickRunbook } from "../../intake/interactions/run-form.js";
import type { PersonActor } from "../../operations/actor.js";
import { authoriseOwner, viewSettings } from "../../operations/change-setting.js";
import { typedBudgetFor } from "../../operations/starting/run-options.js";
import { runbookFor } from "../../operations/starting/runbook.js";
import type { ChannelSettings } from "../../policy/channel-settings.js";
import { Refusal } from "../../support/errors.js";
import { OPEN } from "../../view/channel-settings.js";
import { PICK_RUNBOOK } from "../../view/forms/run-form.js";
import { START } from "../../view/refusals/refusals.js";
import { nameFrom, readChoices } from "./model.js";
import { DEFAULT_AGENT, RUNBOOK_ACTION, runbookForm, runbookList, SAVING } from "./view.js";

/** The name is empty for a runbook that is being added. */
const refSchema = z.object({ channel: z.string(), name: z.string().default("") });

async function listFor(intake: Intake, actor: PersonActor, channel: string): Promise<ModalView> {
  const { settings, may } = await viewSettings(intake, actor, channel);
  return runbookList(settings, may);
}

const openList = aboutChannel(refSchema, async (intake, { actor, channel }) => ({
  form: await listFor(intake, actor, channel),
}));

const openRunbookForm = aboutChannel(refSchema, async (intake, { actor, channel, name }) => {
  const settings = await authoriseOwner(intake, actor, channel);
  return { form: runbookForm(settings, name, name ? runbookFor(settings, name) : undefined) };
});

/** Throws a `Refusal`, under the field that is at fault. */
function runbookFrom(settings: ChannelSettings, answer: (field: string) => string): Runbook {
  const [prompt, description] = [answer("prompt"), answer("description")];
  const [agent, budget] = [answer("agent"), answer("budget")];
  if (!prompt) throw new Refusal(START.noPrompt);
  if (paramsOf({ prompt, params: {} }).length > RUNBOOK_LIMITS.params) throw new Refusal(SAVING.manyParams);
  if (description.length > RUNBOOK_LIMITS.descriptionChars)
    throw new FieldRefusal("description", SAVING.longDescription);
  const params = readChoices(prompt, answer("choices"));
  if (typeof params === "string") throw new FieldRefusal("choices", SAVING.badChoices(params));
  return {
    description: description || undefined,
    prompt,
    params,
    agent: agent === DEFAULT_AGENT ? undefined : agent,
    budget_cents: budget ? under("budget", () => typedBudgetFor(settings, budget)) : undefined,
  };
}

export const submitRunbook = aboutChannel(refSchema, async (intake, form) => {
  const { actor, answers, channel, name: edited } = form;
  const settings = await authoriseOwner(intake, actor, channel);
  const answer = (field: string): string => answers[field]?.trim() ?? "";
  const name = edited || nameFrom(answer("name"));
  const nameField = edited ? "prompt" : "name";
  if (!RUNBOOK_NAME.test(name)) throw new FieldRefusal(nameField, SAVING.badName);
  if (findRunbook({ ...intake.config.runbooks, ...(!edited && settings.runbooks) }, name))
    throw new FieldRefusal(nameField, SAVING.nameTaken(name));
  const value = runbookFrom(settings, answer);
  return changeAndShow(intake, actor, channel, { setting: "runbook", name, value }, listFor);
});

const useRunbook = aboutChannel(refSchema, (intake, { actor, channel, name }) =>
  openRunForm(intake, actor, { channel, runbook: name }),
);

const deleteRunbook = aboutChannel(refSchema, (intake, { actor, channel, name }) =>
  changeAndShow(intake, actor, channel, { setting: "runbook", name }, listFor),
);

export const runbookButtons: Record<string, Button> = {
  [PICK_RUNBOOK]: { handle: pickRunbook },
  [OPEN.runbooks]: { handle: openList },
  [RUNBOOK_ACTION.run]: { handle: useRunbook },
  [RUNBOOK_ACTION.edit]: { handle: openRunbookForm },
  [RUNBOOK_ACTION.delete]: { handle: deleteRunbook },
};
