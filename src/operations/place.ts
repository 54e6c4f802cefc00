/** Which of the config's settings hold in a channel now. */

import { type Place, patternsFor, sectionKey } from "../policy/channel.js";
import { type ChannelSettings, channelSettings } from "../policy/channel-settings.js";
import { groupsIn } from "../policy/people.js";
import { BLANK_RECORD, type ChannelRecord } from "../run/channel-record.js";
import { codeOf } from "../slack/errors.js";
import { channelStore } from "../store/channels.js";
import { Refusal } from "../support/errors.js";
import { ACCESS } from "../view/refusals/refusals.js";
import type { Services } from "./services.js";

/** Redis is asked only where its answer could matter. */
export async function recordOf(services: Services, channel: string): Promise<ChannelRecord> {
  const { channels, patterns } = services.config;
  const own = channels[channel];
  const mayMatter = own
    ? own.owners
    : !channel.startsWith("D") && Object.keys({ ...channels, ...patterns }).length > 0;
  return mayMatter ? channelStore(services).read(channel) : BLANK_RECORD;
}

/** If Slack cannot say whether a pattern holds there, this refuses: the defaults may be looser. */
export async function placeOf(services: Services, channel: string, record?: ChannelRecord): Promise<Place> {
  const { config, log } = services;
  if (channel in config.channels) return { channel, wasListed: true };
  if (channel.startsWith("D")) return { channel };
  const { formerIds } = record ?? (await recordOf(services, channel));
  const byId = formerIds.length > 0 ? { channel, formerChannels: formerIds } : { channel };
  if (sectionKey(config, byId)) return { ...byId, wasListed: true };
  if (Object.keys(config.patterns).length === 0) return byId;
  try {
    return { ...byId, ...(await nameAndCreator(services, channel)) };
  } catch (err) {
    log.warn({ err, channel }, "lookup failed");
    throw new Refusal(ACCESS.lookupFailed(codeOf(err) ?? "no answer"), { cause: err });
  }
}

async function nameAndCreator(
  { config, people }: Services,
  channel: string,
): Promise<Omit<Place, "channel">> {
  const { name: channelName, creator } = (await people.channel(channel)) ?? {};
  if (!channelName || !creator) return {};
  const listed = patternsFor(config, channelName).flatMap((key) => config.patterns[key]?.created_by ?? []);
  if (listed.length === 0) return { channelName, channelCreator: [creator] };
  const { appIds = [], groups } = await people.person(creator, groupsIn(listed));
  return { channelName, channelCreator: [creator, ...appIds, ...groups] };
}

/** It is read anew each time, so a change holds in every process as soon as it is made. */
export async function settingsIn(services: Services, channel: string): Promise<ChannelSettings> {
  const record = await recordOf(services, channel);
  return channelSettings(services.config, await placeOf(services, channel, record), record.changes);
}
