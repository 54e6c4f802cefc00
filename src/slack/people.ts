import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { SlackApi } from "./api.js";
import { codeOf } from "./errors.js";

const CACHE = { ttl: 60_000, max: 10_000 };
const flag = z.boolean().catch(false);
const optionalText = z.string().optional().catch(undefined);

const identitySchema = z.object({
  user_id: z.string(),
  bot_id: z.string(),
  team_id: z.string(),
  enterprise_id: optionalText,
  url: z.string(),
});

const userSchema = z.object({
  name: z.string().catch("someone"),
  real_name: optionalText,
  profile: z.object({ display_name: optionalText, real_name: optionalText }).catch({}),
  team_id: optionalText,
  enterprise_user: z.object({ enterprise_id: z.string() }).optional().catch(undefined),
  deleted: flag,
  is_bot: flag,
  is_stranger: flag,
  is_restricted: flag,
  is_ultra_restricted: flag,
});

const groupsSchema = z.array(z.object({ id: z.string(), handle: z.string() }));

const channelSchema = z.object({
  name: optionalText,
  is_private: flag,
  is_im: flag,
  is_mpim: flag,
  is_member: flag,
  is_archived: flag,
  is_ext_shared: flag,
  is_pending_ext_shared: flag,
});

export interface User {
  id: string;
  name: string;
  standing: "member" | "guest" | "outsider" | "gone";
  /** What the account is or was, whether or not it is still active. */
  kind: "member" | "guest" | "outsider" | "app";
}

export interface Channel {
  isPublic: boolean;
  isDm: boolean;
  isShared: boolean;
  hasBot: boolean;
}

/** Who and what is in the workspace, cached for a minute. A lookup that fails throws: nobody is given the benefit. */
export interface People {
  identity(): Promise<z.infer<typeof identitySchema>>;
  user(id: string): Promise<User>;
  /** Without a lookup: the name of a person, public channel or user group that has been looked up before. */
  knownName(id: string): string | undefined;
  learnName(id: string): Promise<unknown>;
  /** The user, and which of these groups they are in. */
  person(id: string, groups: string[]): Promise<User & { groups: string[] }>;
  groupMembers(id: string): Promise<string[]>;
  /** Undefined if the bot cannot see it. */
  channel(id: string): Promise<Channel | undefined>;
  members(channel: string): Promise<string[]>;
  isIn(user: string, channel: string): Promise<boolean>;
  canSee(user: Pick<User, "id" | "standing">, channel: string): Promise<boolean>;
}

/** Reads a reply of `users.info`. `home` is the workspace that the app is installed in. */
export function toUser(id: string, raw: unknown, home: { team_id?: string; enterprise_id?: string }): User {
  const user = userSchema.parse(raw);
  // `is_stranger` alone misses outsiders who share a channel with us.
  const inGrid = !!home.enterprise_id && user.enterprise_user?.enterprise_id === home.enterprise_id;
  const isOurs = !user.is_stranger && (user.team_id === home.team_id || inGrid);
  const isGuest = user.is_restricted || user.is_ultra_restricted;
  const kind = user.is_bot ? "app" : !isOurs ? "outsider" : isGuest ? "guest" : "member";
  return {
    id,
    name: user.profile.display_name || user.profile.real_name || user.real_name || user.name,
    standing: user.deleted || kind === "app" ? "gone" : kind,
    kind,
  };
}

function cached<T extends object>(
  load: (id: string) => Promise<T | undefined>,
  ttl = CACHE.ttl,
): (id: string) => Promise<T | undefined> {
  const cache = new LRUCache<string, T>({ ...CACHE, ttl, fetchMethod: load });
  return (id) => cache.fetch(id);
}

export function createPeople(slack: SlackApi): People {
  const identities = cached(
    async () => identitySchema.parse(await slack.call("auth.test", (web) => web.auth.test())),
    0,
  );
  const identity = async (): ReturnType<People["identity"]> =>
    (await identities("")) as z.infer<typeof identitySchema>;

  const names = new LRUCache<string, string>({ max: CACHE.max });
  const users = cached(async (id): Promise<User> => {
    const [reply, home] = await Promise.all([
      slack.call("users.info", (web) => web.users.info({ user: id })),
      identity(),
    ]);
    const user = toUser(id, reply.user, home);
    names.set(id, user.name);
    return user;
  });

  const groups = cached(async (usergroup) => {
    const reply = await slack.call("usergroups.users.list", (web) =>
      web.usergroups.users.list({ usergroup }),
    );
    return z.array(z.string()).parse(reply.users);
  });

  const handles = cached(async () => {
    const { team_id } = await identity();
    const reply = await slack.call("usergroups.list", (web) => web.usergroups.list({ team_id }));
    const all = groupsSchema.parse(reply.usergroups);
    for (const { id, handle } of all) names.set(id, handle);
    return all;
  });

  const channels = cached(async (id): Promise<Channel | undefined> => {
    const reply = await slack
      .call("conversations.info", (web) => web.conversations.info({ channel: id }))
      .catch(unseen);
    if (!reply) return undefined;
    const channel = channelSchema.parse(reply.channel);
    const isPublic = !channel.is_private && !channel.is_im && !channel.is_mpim;
    // Slack hides a private channel's name from those outside it, and so must a card.
    if (isPublic && channel.name) names.set(id, channel.name);
    return {
      isPublic,
      isDm: channel.is_im,
      isShared: channel.is_ext_shared || channel.is_pending_ext_shared,
      hasBot: channel.is_member && !channel.is_archived,
    };
  });

  const members = cached(async (channel) => {
    const all = new Set<string>();
    let cursor: string | undefined;
    do {
      const args = { channel, cursor, limit: 1_000 };
      const page = await slack
        .call("conversations.members", (web) => web.conversations.members(args))
        .catch(unseen);
      for (const id of page?.members ?? []) all.add(id);
      cursor = page?.response_metadata?.next_cursor;
    } while (cursor);
    return all;
  });

  const user = async (id: string): Promise<User> => (await users(id)) as User;
  const groupMembers = async (id: string): Promise<string[]> => (await groups(id)) ?? [];
  const isIn = async (id: string, channel: string): Promise<boolean> =>
    (await members(channel))?.has(id) ?? false;

  return {
    identity,
    user,
    knownName: (id) => names.get(id),
    learnName: (id) => (id.startsWith("S") ? handles("") : /^[UW]/.test(id) ? users(id) : channels(id)),
    members: async (channel) => [...((await members(channel)) ?? [])],
    groupMembers,
    channel: channels,
    isIn,
    async person(id, candidates) {
      const [found, ...lists] = await Promise.all([user(id), ...candidates.map(groupMembers)]);
      return { ...found, groups: candidates.filter((_, index) => lists[index]?.includes(id)) };
    },
    canSee: async ({ id, standing }, channel) =>
      (standing === "member" && !!(await channels(channel))?.isPublic) || isIn(id, channel),
  };
}

function unseen(error: unknown): undefined {
  if (codeOf(error) !== "channel_not_found") throw error;
}
