import { settingsIn } from "../../operations/place.js";
import type { Services } from "../../operations/services.js";
import { patternsFor, sectionKey } from "../../policy/channel.js";
import { changesOf, type SettingChange } from "../../run/channel-record.js";
import { channelsOf } from "../../slack/directory/channels.js";
import { channelStore } from "../../store/channels.js";
import { type Finding, fail, ok, warn } from "../../support/findings.js";
import { label } from "../../view/blocks.js";
import type { CheckedRow } from "./model.js";
import { checkedRows } from "./operations.js";
import { LABELS } from "./view.js";

/** For each channel whose settings the file alone does not show: what is in force there, and where it comes from. */
export async function checkChannels(services: Services): Promise<Finding[]> {
  const owned = Object.entries(services.config.channels).flatMap(([id, { owners }]) => (owners ? id : []));
  const channels = new Set([
    ...owned,
    ...(await channelStore(services).channels()),
    ...(await namedByPatterns(services)),
  ]);
  const findings: Finding[] = [];
  for (const channel of channels) {
    const unread = (error: Error): Finding[] => [
      fail(`The settings of ${channel} cannot be worked out: ${error.message}`),
    ];
    findings.push(...(await checkChannel(services, channel).catch(unread)));
  }
  return findings;
}

/** The channels that the app is in, and whose names fit a pattern. */
async function namedByPatterns({ config, people, slack }: Services): Promise<string[]> {
  if (Object.keys(config.patterns).length === 0) return [];
  const { user_id: bot } = await people.identity();
  const lists = await Promise.all((await people.workspaces()).map((team) => channelsOf(slack, bot, team)));
  const all = lists.flatMap((list) => [...list.values()]);
  return all.filter(({ name = "" }) => patternsFor(config, name).length > 0).map(({ id }) => id);
}

async function checkChannel(services: Services, channel: string): Promise<Finding[]> {
  const { config } = services;
  const settings = await settingsIn(services, channel);
  const { channelName, channelCreator, formerChannels } = settings.place;
  const subject = channelName ? `${channel} (#${label(channelName)})` : channel;
  const key = sectionKey(config, settings.place);
  const [pattern] = patternsFor(config, channelName ?? "");
  const findings: Finding[] = [];

  if (key && formerChannels?.includes(key))
    findings.push(
      warn(
        `${key} has become ${channel}. Its settings hold there, but whatever else names it does not.`,
        `Replace ${key} with ${channel}.`,
      ),
    );
  if (!key && channelName && pattern)
    findings.push(
      warn(
        `${subject} fits ${pattern}, but was made by ${channelCreator?.[0]}, so the defaults hold there.`,
        "If it is meant to fit, add its creator to created_by, or list it by its id.",
      ),
    );
  const idle = (await channelStore(services).read(channel)).changes.length - settings.changes.length;
  if (idle > 0)
    findings.push(
      warn(
        `${subject} has changes by owners that the config overrules (${idle}). They count again if it stops.`,
      ),
    );
  if (!key) return findings;

  const lines = [
    ...(await checkedRows(services, settings)).map(rowLine),
    ...changesOf(settings.changes, "runbook").map((change) => `Runbook ${change.name} (${madeBy(change)})`),
  ];
  return [ok([`${subject} goes by channels.${key}`, ...lines].join("\n        ")), ...findings];
}

function madeBy({ by, at }: SettingChange): string {
  return `by ${by} on ${new Date(at).toISOString().slice(0, 10)}`;
}

function rowLine(row: CheckedRow): string {
  const { setting, name, value, section, change, pause, withheldFrom, personal = [] } = row;
  const notes = [
    change ? madeBy(change) : `from ${section ? `channels.${section}` : "defaults"}`,
    withheldFrom.length > 0 && `not for ${withheldFrom.join(", ")}, which they may not start`,
    personal.length > 0 && `for ${personal.join(", ")} only in their own runs`,
    pause && `paused ${madeBy(pause)}`,
  ];
  return `${`${LABELS[setting]} ${name}`.trim()}: ${label(value) || "none"} (${notes.filter(Boolean).join("; ")})`;
}
