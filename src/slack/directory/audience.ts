import type { UsersListResponse } from "@slack/web-api";
import { pagesOf } from "../pages.js";
import { type Home, toUser, type User } from "./users.js";

export const USERS_PER_PAGE = 1_000;
/** Half of what Slack allows at once. */
const MAX_PAGES = 5;

export type ListUsers = (args: {
  cursor?: string;
  limit: number;
  team_id?: string;
}) => Promise<UsersListResponse>;

export function isStranger({ standing }: User): boolean {
  return standing === "guest" || standing === "outsider";
}

/**
 * Whether none of these people is a guest or an outsider. The workspace's list is read, since one lookup for each
 * would hold up everyone's permissions. Whoever is not in it is an outsider. Undefined if it is too long to tell.
 */
export async function areAllMembers(
  listUsers: ListUsers,
  people: Iterable<string>,
  home: Home,
  workspaces: string[],
): Promise<boolean | undefined> {
  const unchecked = new Set(people);
  let pages = 0;
  for (const team_id of workspaces) {
    const read = async (cursor?: string): Promise<UsersListResponse | undefined> =>
      ++pages > MAX_PAGES ? undefined : listUsers({ cursor, limit: USERS_PER_PAGE, team_id });
    for await (const page of pagesOf(read)) {
      if (!page) return undefined;
      for (const user of page.members ?? [])
        if (user.id && unchecked.delete(user.id) && isStranger(toUser(user.id, user, home))) return false;
      if (unchecked.size === 0) return true;
    }
  }
  return unchecked.size === 0;
}
