import type { Button, KnownBlock, ModalView } from "@slack/types";
import type { ChannelSettings } from "../../policy/channel-settings.js";
import type { SettingChange } from "../../run/channel-record.js";
import type { Run } from "../../run/run.js";
import type { Mrkdwn } from "../../run/text.js";
import { actions, code, context, excerpt, quote, safe, section, valueButton } from "../../view/blocks.js";
import { asking, changedBy, deedOf, OPEN } from "../../view/channel-settings.js";
import { hinted, modal, selectField, textField } from "../../view/forms/forms.js";
import { LIMITS } from "../../view/text/limits.js";
import { people, plural, usd } from "../../view/words.js";
import type { CheckedRow, Row } from "./model.js";

export const SETTING_FORM = "setting";
export const SETTING_ACTION = {
  change: "setting_change",
  reset: "setting_reset",
  pause: "setting_pause",
  resume: "setting_resume",
};

/** Each takes up to four of a form's hundred blocks. */
const ROWS = 21;
const SHOWN_CHARS = { instructions: 10_000, prompt: 1_000 };

export const LABELS = {
  instructions: "Instructions",
  agent: "Default agent",
  budget: "Default budget",
  prompt: "Trigger",
};

export interface Overview {
  settings: ChannelSettings;
  rows: CheckedRow[];
  /** The key of `channels` that sets one of the operator's settings, if one does. */
  sectionOf(setting: keyof ChannelSettings): string | undefined;
  may: { change: boolean; reset: boolean };
}

function configSource(section: string | undefined): Mrkdwn {
  if (!section) return "The workspace's default.";
  return /^[CGD][A-Z0-9]+$/.test(section)
    ? "Set for this channel by the operator."
    : `Set by the operator for channels named ${code(section)}.`;
}

function sourceOf({ change, pause, section, withheldFrom, personal = [] }: CheckedRow): Mrkdwn {
  const source = change ? `Changed ${changedBy(change)}.` : configSource(section);
  const withheld = withheldFrom.map((agent) => code(agent)).join(", ");
  return [
    source,
    withheld && `⚠️ They may not start ${withheld}, which gets the operator's words instead.`,
    personal.length > 0 &&
      `${personal.map((agent) => code(agent)).join(", ")} gets the operator's words when it acts as anyone else.`,
    pause && `Paused ${changedBy(pause)}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function refOf({ place }: ChannelSettings, row?: Row): string {
  return JSON.stringify({ channel: place.channel, setting: row?.setting, name: row?.name });
}

function rowBlocks({ settings, may }: Overview, row: CheckedRow): KnownBlock[] {
  const { setting, name, value, change, pause } = row;
  const button = (text: string, action: string): Button => valueButton(text, action, refOf(settings, row));
  const title = `*${LABELS[setting]}*${name && ` ${code(name)}`}${pause ? " · ⏸️ paused" : ""}`;
  const isWords = setting === "instructions" || setting === "prompt";
  const hasChoice = setting !== "agent" || settings.agents.length > 1;
  return [
    section(isWords && value ? title : `${title}: ${safe(value) || "none"}`),
    ...(isWords ? quote(excerpt(value, SHOWN_CHARS[setting])) : []),
    context(sourceOf(row)),
    ...actions(
      may.change && hasChoice && button(name ? "Change prompt" : "Change", SETTING_ACTION.change),
      may.change && !!name && !pause && button("Pause", SETTING_ACTION.pause),
      may.reset && !!pause && button("Resume", SETTING_ACTION.resume),
      may.reset &&
        !!change &&
        asking(
          button("Reset", SETTING_ACTION.reset),
          "Reset this?",
          "What the operator has set will hold again.",
        ),
    ),
  ];
}

function operatorsBlocks({ settings, sectionOf }: Overview): KnownBlock[] {
  const { daily_budget_cents: daily, monthly_budget_cents: monthly, rules } = settings;
  const lines: [keyof ChannelSettings, string, Mrkdwn | undefined][] = [
    ["agents", "Agents", settings.agents.map((agent) => code(agent)).join(", ") || "none"],
    ["starters", "Who may start a run", people(settings.starters)],
    ["approvers", "Who approves", people(settings.approvers)],
    ["allow_guests", "Guests", settings.allow_guests ? "admitted" : "not admitted"],
    ["max_budget_cents", "Largest budget", usd(settings.max_budget_cents)],
    ["daily_budget_cents", "Daily cap", daily ? usd(daily) : undefined],
    ["monthly_budget_cents", "Monthly cap", monthly ? usd(monthly) : undefined],
    ["rules", "Rules besides each agent's own", rules.length > 0 ? String(rules.length) : undefined],
  ];
  const sources = [...new Set(lines.map(([key]) => sectionOf(key)))];
  return sources.flatMap((source) => {
    const given = lines.filter(([key, , value]) => value && sectionOf(key) === source);
    const text = given.map(([, label, value]) => `• ${label}: ${value}`).join("\n");
    return given.length > 0 ? [section(text), context(configSource(source))] : [];
  });
}

export function settingsForm(overview: Overview): ModalView {
  const { settings, rows, may } = overview;
  const { owners = [], place } = settings;
  const runbooks = Object.keys(settings.runbooks).map((name) => code(name));
  const open = valueButton(may.change ? "Add or edit" : "Show", OPEN.runbooks, refOf(settings));
  const blocks: KnownBlock[] = [
    context(
      owners.length > 0
        ? `For new runs in <#${place.channel}>. Its owners can change these: ${people(owners)}.`
        : "For new runs here. Only the operator can change these, unless they name owners.",
    ),
    ...rows.slice(0, ROWS).flatMap((row) => rowBlocks(overview, row)),
    ...(rows.length > ROWS
      ? [context(`There is no room here for ${plural(rows.length - ROWS, "more trigger")}.`)]
      : []),
    section(`*Runbooks*: ${runbooks.join(", ") || "none"}`),
    ...actions((may.change || runbooks.length > 0) && open),
    { type: "divider" },
    section("*Only the operator changes these*"),
    ...operatorsBlocks(overview),
  ];
  return modal("Channel settings", blocks);
}

export function settingForm(settings: ChannelSettings, row: Row): ModalView {
  const title = row.name ? "Trigger's prompt" : LABELS[row.setting];
  const blocks = [
    fieldFor(settings, row),
    context("The channel is told of the change. Runs that are open keep what they have."),
  ];
  return modal(title, blocks, { id: SETTING_FORM, submit: "Save", metadata: refOf(settings, row) });
}

function fieldFor(settings: ChannelSettings, { setting, name, value }: Row): KnownBlock {
  // The config can hold more than a form can.
  const words = (value.length <= LIMITS.inputChars && value) || undefined;
  switch (setting) {
    case "agent":
      return hinted(
        selectField("text", "Agent", settings.agents, value),
        "It runs when a person names no agent.",
      );
    case "budget":
      return hinted(
        textField("text", "Budget in dollars", false, value.slice(1)),
        `For each run. At most ${usd(settings.max_budget_cents)}.`,
      );
    case "instructions":
      return hinted(
        { ...textField("text", "Instructions", true, words), optional: true },
        "They open the first message of every run here, in place of the operator's.",
      );
    case "prompt":
      return hinted(
        textField("text", `Prompt of ${name}`, true, words),
        "The message that fires the trigger is quoted beside it.",
      );
  }
}

export function newIdNotice(from: string, to: string): Mrkdwn {
  return (
    `⚠️ Slack has given <#${to}> a new id, and any runs that were at work there are stopped. The config's settings for ${code(from)} still hold in it, ` +
    `but its triggers, schedules, followed sessions, memory and API clients wait until the operator replaces ${code(from)} with ${code(to)}.`
  );
}

export function stoppedForNewId({ requester, prompt }: Run, channel: string): Mrkdwn {
  return `⏹️ Slack has given <#${channel}> a new id, so I have stopped ${requester ? "your" : "the"} run “${safe(prompt)}”. It cannot go on in its thread: start a new run there.`;
}

export function erasedNotice(changes: SettingChange[]): Mrkdwn {
  return changes.map(({ setting, name }) => `⚙️ The operator ${deedOf({ setting, name })}`).join("\n");
}
