import { z } from "zod";
import type { SlackApi } from "../api.js";

const PAGE = { channels: 999, count: 5 };
const flag = z.boolean().catch(false);

export const channelSchema = z.object({
  id: z.string(),
  name: z.string().optional().catch(undefined),
  is_private: flag,
  is_im: flag,
  is_mpim: flag,
  is_member: flag,
  is_archived: flag,
  is_ext_shared: flag,
  is_pending_ext_shared: flag,
});
type Conversation = z.output<typeof channelSchema>;

export interface Channel {
  /** A private channel's must not be shown to those outside it. */
  name?: string;
  isPublic: boolean;
  isDm: boolean;
  isShared: boolean;
  hasBot: boolean;
}

export function toChannel(channel: Conversation): Channel {
  return {
    name: channel.name,
    isPublic: !channel.is_private && !channel.is_im && !channel.is_mpim,
    isDm: channel.is_im,
    isShared: channel.is_ext_shared || channel.is_pending_ext_shared,
    hasBot: channel.is_member && !channel.is_archived,
  };
}

/** Channels that a user is in and the bot can see, by id. Of thousands, only the first are listed. */
export async function channelsOf(
  slack: SlackApi,
  user: string,
  teamId: string,
): Promise<Map<string, Conversation>> {
  const found = new Map<string, Conversation>();
  const query = { user, team_id: teamId, types: "public_channel,private_channel", limit: PAGE.channels };
  let cursor: string | undefined;
  for (let pages = 0; pages < PAGE.count; pages++) {
    const args = { ...query, cursor };
    const page = await slack.call("users.conversations", (web) => web.users.conversations(args));
    for (const channel of z.array(channelSchema).parse(page.channels)) found.set(channel.id, channel);
    cursor = page.response_metadata?.next_cursor;
    if (!cursor) break;
  }
  return found;
}
