import { z } from "zod";
import type { Calling, SlackApi } from "../api.js";
import { listAll } from "../pages.js";
import { flag, optionalText } from "./users.js";

const CHANNELS_PER_PAGE = 999;
const ids = z.array(z.string()).catch([]);

export const channelSchema = z.object({
  id: z.string(),
  name: optionalText,
  creator: optionalText,
  is_private: flag,
  is_im: flag,
  is_mpim: flag,
  is_member: flag,
  is_archived: flag,
  is_ext_shared: flag,
  is_pending_ext_shared: flag,
  context_team_id: optionalText,
  shared_team_ids: ids,
  internal_team_ids: ids,
});
type Conversation = z.output<typeof channelSchema>;

export interface Channel {
  /** A private channel's must not be shown to those outside it. */
  name?: string;
  creator?: string;
  isPublic: boolean;
  isDm: boolean;
  isShared: boolean;
  hasBot: boolean;
  /** The workspaces that have it. On Grid, a public channel is public only in those. */
  workspaces: string[];
}

export function toChannel(channel: Conversation): Channel {
  return {
    name: channel.name,
    creator: channel.creator,
    isPublic: !channel.is_private && !channel.is_im && !channel.is_mpim,
    isDm: channel.is_im,
    isShared: channel.is_ext_shared || channel.is_pending_ext_shared,
    hasBot: channel.is_member && !channel.is_archived,
    workspaces: [channel.context_team_id ?? [], channel.shared_team_ids, channel.internal_team_ids].flat(),
  };
}

/** Whether every full member of these workspaces can read the channel. */
export function isOpenTo(channel: Channel, workspaces: string[]): boolean {
  return channel.isPublic && workspaces.every((id) => channel.workspaces.includes(id));
}

/** Channels that a user is in and the bot can see, by id. Of thousands, only the first are listed. */
export async function channelsOf(
  slack: SlackApi,
  user: string,
  teamId: string,
  { pages = 5, ...how }: Calling & { pages?: number } = {},
): Promise<Map<string, Conversation>> {
  const query = { user, team_id: teamId, types: "public_channel,private_channel", limit: CHANNELS_PER_PAGE };
  const found = await listAll(
    (cursor) =>
      slack.call("users.conversations", (web) => web.users.conversations({ ...query, cursor }), how),
    (page) => z.array(channelSchema).parse(page.channels),
    pages,
  );
  return new Map(found.map((channel) => [channel.id, channel]));
}

export interface IdChange {
  from: string;
  to: string;
}

/** The event `channel_id_changed`. */
export const idChangeSchema: z.ZodType<IdChange> = z
  .object({ old_channel_id: z.string(), new_channel_id: z.string() })
  .transform((event) => ({ from: event.old_channel_id, to: event.new_channel_id }));
