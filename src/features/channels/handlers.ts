import type { ModalView } from "@slack/types";
import { z } from "zod";
import type { Intake } from "../../intake/context.js";
import { aboutChannel, changeAndShow } from "../../intake/interactions/changing-settings.js";
import type { Button, Handler, Invocation } from "../../intake/interactions/interaction.js";
import type { PersonActor } from "../../operations/actor.js";
import { authoriseOwner, viewSettings } from "../../operations/change-setting.js";
import { typedBudgetFor } from "../../operations/starting/run-options.js";
import type { SettingEdit } from "../../run/channel-record.js";
import { Refusal } from "../../support/errors.js";
import { OPEN, SETTINGS } from "../../view/channel-settings.js";
import { START } from "../../view/refusals/refusals.js";
import { rowsOf, sectionSetting } from "./model.js";
import { checkedRows } from "./operations.js";
import { SETTING_ACTION, settingForm, settingsForm } from "./view.js";

const channelSchema = z.object({ channel: z.string() });
const refSchema = channelSchema.extend({
  setting: z.enum(["instructions", "agent", "budget", "prompt"]),
  name: z.string(),
});
type Ref = z.output<typeof refSchema>;

async function overviewFor(intake: Intake, actor: PersonActor, channel: string): Promise<ModalView> {
  const { settings, may } = await viewSettings(intake, actor, channel);
  const sectionOf = (key: string): string | undefined => sectionSetting(intake.config, settings, key);
  return settingsForm({ settings, may, sectionOf, rows: await checkedRows(intake, settings) });
}

export const showSettings: Handler<Invocation> = async (intake, { actor, channel }) => ({
  form: await overviewFor(intake, actor, channel),
});

const openSettingForm = aboutChannel(refSchema, async (intake, { actor, channel, setting, name }) => {
  const settings = await authoriseOwner(intake, actor, channel);
  const row = rowsOf(intake.config, settings).find((each) => each.setting === setting && each.name === name);
  if (!row) throw new Refusal(SETTINGS.triggerGone(name));
  return { form: settingForm(settings, row) };
});

export const submitSetting = aboutChannel(refSchema, async (intake, form) => {
  const { actor, answers, channel, setting, name } = form;
  const settings = await authoriseOwner(intake, actor, channel);
  const text = answers.text?.trim() ?? "";
  if (!text && setting === "prompt") throw new Refusal(START.noPrompt);
  const edit: SettingEdit =
    setting === "budget"
      ? { setting, name, value: typedBudgetFor(settings, text) }
      : { setting, name, value: text };
  return changeAndShow(intake, actor, channel, edit, overviewFor);
});

function editing(editOf: (ref: Ref) => SettingEdit): Button {
  return {
    handle: aboutChannel(refSchema, (intake, press) =>
      changeAndShow(intake, press.actor, press.channel, editOf(press), overviewFor),
    ),
  };
}

export const settingButtons: Record<string, Button> = {
  [OPEN.settings]: { handle: aboutChannel(channelSchema, showSettings) },
  [SETTING_ACTION.change]: { handle: openSettingForm },
  [SETTING_ACTION.reset]: editing(({ setting, name }) => ({ setting, name })),
  [SETTING_ACTION.pause]: editing(({ name }) => ({ setting: "pause", name, value: true })),
  [SETTING_ACTION.resume]: editing(({ name }) => ({ setting: "pause", name })),
};
