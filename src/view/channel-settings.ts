/** What is said of an owner's change to a channel's settings. */
import type { Button } from "@slack/types";
import type { SettingChange, SettingEdit } from "../run/channel-record.js";
import type { Mrkdwn } from "../run/text.js";
import { code, plain, safe } from "./blocks.js";
import { reason } from "./refusals/refusals.js";
import { mention, usd } from "./words.js";

const QUOTED_CHARS = 500;

/** The settings and the runbooks are two features' forms, and each has a button for the other. */
export const OPEN = { settings: "open_settings", runbooks: "open_runbooks" };

export const SETTINGS = {
  noOwners: reason("no_owners", "This channel has no owners, so only the operator can change its settings."),
  notInChannel: reason(
    "not_in_channel",
    "Either you are not in that channel or I am not, so nothing was done.",
  ),
  triggerGone: (name: string) =>
    reason("trigger_gone", `This channel no longer has a trigger ${code(name)}.`),
  paused: (name: string) =>
    reason(
      "trigger_paused",
      `The trigger ${code(name)} is paused, so no run was started. \`/agent settings\` says who can resume it.`,
    ),
  noAgentToDirect: reason(
    "not_starter",
    "You may start none of this channel's agents, so you cannot give them instructions.",
  ),
  tooManyRunbooks: (most: number) =>
    reason("bad_runbook", `A channel can have ${most} runbooks of its own. Delete one first.`),
};

/** For a button that discards what someone wrote. */
export function asking(button: Button, title: string, text: string): Button {
  return {
    ...button,
    confirm: { title: plain(title), text: plain(text, 300), confirm: button.text, deny: plain("Keep it") },
  };
}

export function changedBy({ by, at }: SettingChange): Mrkdwn {
  return `by ${mention(by)} on ${new Date(at).toISOString().slice(0, 10)}`;
}

export function deedOf(edit: SettingEdit): Mrkdwn {
  const name = code(edit.name);
  const quoted = (text: string): string => `\n>${safe(text, QUOTED_CHARS)}`;
  switch (edit.setting) {
    case "instructions":
      if (edit.value === undefined) return "reset this channel's instructions.";
      return edit.value
        ? `changed this channel's instructions to:${quoted(edit.value)}`
        : "cleared this channel's instructions.";
    case "agent":
      return edit.value ? `made ${code(edit.value)} the default agent here.` : "reset the default agent.";
    case "budget":
      return edit.value ? `set the default budget here to ${usd(edit.value)}.` : "reset the default budget.";
    case "runbook":
      return edit.value
        ? `saved the runbook ${name}:${quoted(edit.value.prompt)}`
        : `deleted the runbook ${name}.`;
    case "prompt":
      return edit.value
        ? `changed the prompt of the trigger ${name} to:${quoted(edit.value)}`
        : `reset the prompt of the trigger ${name}.`;
    case "pause":
      return edit.value
        ? `paused the trigger ${name}. It starts no runs until it is resumed.`
        : `resumed the trigger ${name}.`;
  }
}

export function editNotice(by: string, edit: SettingEdit): Mrkdwn {
  return `⚙️ ${mention(by)} ${deedOf(edit)}\n\`/agent settings\` shows what is in force.`;
}

/** For the audit, in which only `text` can be erased. */
export function editSummary({ setting, name, value }: SettingEdit): { outcome: string; text?: string } {
  const what = `${setting} ${name}`.trim();
  if (value === undefined) return { outcome: `reset ${what}` };
  if (setting === "budget") return { outcome: `set ${what}: ${usd(value)}` };
  if (setting === "agent") return { outcome: `set ${what}: ${value}` };
  if (setting === "pause") return { outcome: what };
  return { outcome: `set ${what}`, text: setting === "runbook" ? JSON.stringify(value) : value };
}
