import type { Calling, SlackApi } from "../api.js";
import { type People, toUser } from "./people.js";

const PAGE = { users: 1_000, count: 10 };

/**
 * Whether a channel is known to hold no guest and no outsider. The workspace's list is read, since one lookup for
 * each member would hold up everyone's permissions. Whoever is not found in it counts as an outsider.
 */
export async function hasOnlyMembers(
  slack: SlackApi,
  people: People,
  channel: string,
  how: Calling,
): Promise<boolean> {
  const [info, members, home] = await Promise.all([
    people.channel(channel),
    people.members(channel),
    people.identity(),
  ]);
  if (!info || info.isShared || members.length === 0) return false;

  const unchecked = new Set(members);
  const unread = [...(await people.workspaces())];
  let cursor: string | undefined;
  for (let pages = 0; pages < PAGE.count && unchecked.size > 0 && unread.length > 0; pages++) {
    const args = { cursor, limit: PAGE.users, team_id: unread[0] };
    const page = await slack.call("users.list", (web) => web.users.list(args), how);
    for (const user of page.members ?? []) {
      if (!user.id || !unchecked.delete(user.id)) continue;
      const { standing } = toUser(user.id, user, home);
      if (standing === "guest" || standing === "outsider") return false;
    }
    cursor = page.response_metadata?.next_cursor || undefined;
    if (!cursor) unread.shift();
  }
  return unchecked.size === 0;
}
