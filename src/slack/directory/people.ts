import { LRUCache } from "lru-cache";
import { z } from "zod";
import { DAY_MS } from "../../store/keys.js";
import type { SlackApi } from "../api.js";
import { codeOf } from "../errors.js";
import { type Channel, channelSchema, channelsOf, toChannel } from "./channels.js";
import { allFresh, cached, createDemand, MAX_ENTRIES } from "./lookup-cache.js";
import { fromAllWorkspaces, fromAnyWorkspace, workspacesOf } from "./workspaces.js";

const flag = z.boolean().catch(false);
const optionalText = z.string().optional().catch(undefined);

const identitySchema = z.object({
  user_id: z.string(),
  bot_id: z.string(),
  team_id: z.string(),
  enterprise_id: optionalText,
  is_enterprise_install: flag,
  url: z.string(),
});

const userSchema = z.object({
  name: z.string().catch("someone"),
  real_name: optionalText,
  profile: z.object({ display_name: optionalText, real_name: optionalText }).catch({}),
  team_id: optionalText,
  tz: optionalText,
  enterprise_user: z.object({ enterprise_id: z.string() }).optional().catch(undefined),
  deleted: flag,
  is_bot: flag,
  is_stranger: flag,
  is_restricted: flag,
  is_ultra_restricted: flag,
});

const groupsSchema = z.array(z.object({ id: z.string(), handle: z.string() }));

export interface User {
  id: string;
  name: string;
  standing: "member" | "guest" | "outsider" | "gone";
  /** What the account is or was, whether or not it is still active. */
  kind: "member" | "guest" | "outsider" | "app";
  timezone?: string;
}

export type { Channel };

type UserInGroups = User & { groups: string[] };

/** Who and what is in the workspace, cached for a minute. A lookup that fails throws: nobody is given the benefit. */
export interface People {
  identity(): Promise<z.infer<typeof identitySchema>>;
  /** The ids of the workspaces that the app is in: one, unless it is installed for an organisation. */
  workspaces(): Promise<string[]>;
  user(id: string): Promise<User>;
  /** Without a lookup: the name of a person, public channel or user group that has been looked up before. */
  knownName(id: string): string | undefined;
  learnName(id: string): Promise<unknown>;
  /** The user, and which of these groups they are in. */
  person(id: string, groups: string[]): Promise<UserInGroups>;
  /** Without a lookup: what `person` last found, up to a day ago. Good for nothing but a Stop. */
  lastKnown(id: string, groups: string[]): UserInGroups | undefined;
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
    timezone: user.tz,
  };
}

export function createPeople(slack: SlackApi): People {
  const identities = cached(
    async () => identitySchema.parse(await slack.call("auth.test", (web) => web.auth.test())),
    0,
  );
  const identity = async (): ReturnType<People["identity"]> =>
    (await identities("")) as z.infer<typeof identitySchema>;

  const teams = cached(async () =>
    workspacesOf(await identity(), (args) =>
      slack.call("auth.teams.list", (web) => web.auth.teams.list(args)),
    ),
  );
  const workspaces = async (): Promise<string[]> => (await teams("")) ?? [];

  const names = new LRUCache<string, string>({ max: MAX_ENTRIES });
  const lastUsers = new LRUCache<string, User>({ max: MAX_ENTRIES, ttl: DAY_MS });
  const lastGroups = new LRUCache<string, string[]>({ max: MAX_ENTRIES, ttl: DAY_MS });
  const users = cached(async (id): Promise<User> => {
    const [reply, home] = await Promise.all([
      slack.call("users.info", (web) => web.users.info({ user: id })),
      identity(),
    ]);
    const user = toUser(id, reply.user, home);
    names.set(id, user.name);
    lastUsers.set(id, user);
    return user;
  });

  /** The workspace that last knew each group is asked first, since Slack allows few of these calls. */
  const groupHomes = new LRUCache<string, string>({ max: MAX_ENTRIES });
  const groups = cached(async (usergroup) => {
    const likeliestFirst = new Set([groupHomes.get(usergroup) ?? [], await workspaces()].flat());
    const reply = await fromAnyWorkspace([...likeliestFirst], async (team_id) => {
      const args = { usergroup, team_id };
      const found = await slack.call("usergroups.users.list", (web) => web.usergroups.users.list(args));
      groupHomes.set(usergroup, team_id);
      return found;
    });
    const ids = z.array(z.string()).parse(reply.users);
    lastGroups.set(usergroup, ids);
    return ids;
  });

  const handles = cached(async () => {
    const all = await fromAllWorkspaces(await workspaces(), async (team_id) => {
      const reply = await slack.call("usergroups.list", (web) => web.usergroups.list({ team_id }));
      return groupsSchema.parse(reply.usergroups);
    });
    for (const { id, handle } of all) names.set(id, handle);
    return all;
  });

  /** A list only saves lookups, so on Grid one workspace's is read, and not every one's. */
  const lists = cached(async (id) =>
    fromAnyWorkspace(await workspaces(), (team) => channelsOf(slack, id, team)),
  );
  const isInDemand = createDemand();
  /** The channel, if the user's list is worth reading and has it. Otherwise it takes a lookup of its own. */
  const listed = async (id: string, channel: string): ReturnType<typeof infos> =>
    isInDemand(id, channel) ? (await lists(id).catch(() => undefined))?.get(channel) : undefined;

  const infos = cached(async (id) => {
    const reply = await slack
      .call("conversations.info", (web) => web.conversations.info({ channel: id }))
      .catch(unseen);
    return reply && channelSchema.parse(reply.channel);
  });

  async function channels(id: string): Promise<Channel | undefined> {
    const ours = infos.isCached(id) ? undefined : await listed((await identity()).user_id, id);
    // A list leaves out `is_member`.
    const found = ours ? { ...ours, is_member: true } : await infos(id);
    const channel = found && toChannel(found);
    // Slack hides a private channel's name from those outside it, and so must a card.
    if (channel?.isPublic && found?.name) names.set(id, found.name);
    return channel;
  }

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
    (!members.isCached(channel) && !!(await listed(id, channel))) || !!(await members(channel))?.has(id);

  return {
    identity,
    workspaces,
    user,
    knownName: (id) => names.get(id),
    learnName: (id) => (id.startsWith("S") ? handles("") : /^[UW]/.test(id) ? users(id) : channels(id)),
    members: async (channel) => [...((await members(channel)) ?? [])],
    groupMembers,
    channel: channels,
    isIn,
    async person(id, candidates) {
      const [found, ...rolls] = await allFresh(() =>
        Promise.all([user(id), ...candidates.map(groupMembers)]),
      );
      return { ...found, groups: candidates.filter((_, index) => rolls[index]?.includes(id)) };
    },
    lastKnown(id, candidates) {
      const found = lastUsers.get(id);
      return found && { ...found, groups: candidates.filter((group) => lastGroups.get(group)?.includes(id)) };
    },
    canSee: async ({ id, standing }, channel) =>
      (standing === "member" && !!(await channels(channel))?.isPublic) || isIn(id, channel),
  };
}

function unseen(error: unknown): undefined {
  if (codeOf(error) !== "channel_not_found") throw error;
}
