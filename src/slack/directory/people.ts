import { LRUCache } from "lru-cache";
import { z } from "zod";
import { PRIORITY } from "../../run/delivery.js";
import type { Database } from "../../store/database.js";
import { DAY_MS } from "../../store/keys.js";
import type { Calling, SlackApi } from "../api.js";
import { codeOf } from "../errors.js";
import { listAll } from "../pages.js";
import { createCensus } from "./census.js";
import { type Channel, channelSchema, channelsOf, isOpenTo, toChannel } from "./channels.js";
import { allFresh, BOUNDED, cached, createDemand, type Lookup } from "./lookup-cache.js";
import { flag, optionalText, toUser, type User } from "./users.js";
import { fromAllWorkspaces, fromAnyWorkspace, workspacesOf } from "./workspaces.js";

const AUTHOR_MS = 60 * 60_000;

const identitySchema = z.object({
  user: z.string().catch("switchboard"),
  user_id: z.string(),
  bot_id: z.string(),
  team_id: z.string(),
  enterprise_id: optionalText,
  is_enterprise_install: flag,
  url: z.string(),
});

const groupsSchema = z.array(z.object({ id: z.string(), handle: z.string() }));

export type { Channel, User };

type UserInGroups = User & { groups: string[] };

/** Who and what is in the workspace, cached for a minute. A lookup that fails throws: nobody is given the benefit. */
export interface People {
  identity(): Promise<z.infer<typeof identitySchema>>;
  /** The ids of the workspaces that the app is in: one, unless it is installed for an organisation. */
  workspaces(): Promise<string[]>;
  user(id: string): Promise<User>;
  /** Whose words an agent reads. It is kept for an hour and yields to all else, so it is no ground for any authority. */
  author: Lookup<User>;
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
  /** The id of the bot's channel of that name, in the workspace of the channel `near`. */
  channelNamed(name: string, near: string): Promise<string | undefined>;
  isIn(user: string, channel: string): Promise<boolean>;
  /** Whether the channel is known to hold no guest and no outsider. */
  hasOnlyMembers(channel: string): Promise<boolean>;
  /** Keeps that quick to answer in a large workspace. */
  readCensus(signal: AbortSignal): Promise<void>;
  canSee(user: Pick<User, "id" | "standing" | "workspaces">, channel: string): Promise<boolean>;
}

export function createPeople(
  slack: SlackApi,
  db: Database,
  minuteMs: number,
  sharedNow: () => number,
): People {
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

  const names = new LRUCache<string, string>(BOUNDED);
  const lastUsers = new LRUCache<string, User>({ ...BOUNDED, ttl: DAY_MS });
  const lastGroups = new LRUCache<string, string[]>({ ...BOUNDED, ttl: DAY_MS });
  async function lookUp(id: string, how?: Calling): Promise<User> {
    const [reply, home] = await Promise.all([
      slack.call("users.info", (web) => web.users.info({ user: id }), how),
      identity(),
    ]);
    const user = toUser(id, reply.user, home);
    names.set(id, user.name);
    lastUsers.set(id, user);
    return user;
  }
  const users = cached((id) => lookUp(id));
  const author = cached(
    (id) => (users.isCached(id) ? users(id) : lookUp(id, { priority: PRIORITY.background })),
    AUTHOR_MS,
  );

  /** The workspace that last knew each group is asked first, since Slack allows few of these calls. */
  const groupHomes = new LRUCache<string, string>(BOUNDED);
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
  const ownChannels = cached(async (team) =>
    channelsOf(slack, (await identity()).user_id, team, { pages: 25, priority: PRIORITY.background }),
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
    const read = (cursor?: string) =>
      slack
        .call("conversations.members", (web) => web.conversations.members({ channel, cursor, limit: 1_000 }))
        .catch(unseen);
    return new Set(await listAll(read, (page) => page?.members));
  });

  const user = async (id: string): Promise<User> => (await users(id)) as User;
  const groupMembers = async (id: string): Promise<string[]> => (await groups(id)) ?? [];
  const isIn = async (id: string, channel: string): Promise<boolean> =>
    (!members.isCached(channel) && !!(await listed(id, channel))) || !!(await members(channel))?.has(id);

  const census = createCensus({ slack, db, minuteMs, sharedNow, identity, workspaces, lookUp });
  /** A verdict lasts as long as the list of members that it is about, and no longer. */
  const verdicts = new WeakMap<Set<string>, Promise<boolean>>();
  async function hasOnlyMembers(id: string): Promise<boolean> {
    const channel = await channels(id);
    const all = channel && !channel.isShared ? await members(id) : undefined;
    if (!all?.size) return false;
    const verdict = verdicts.get(all) ?? census.areAllMembers([...all]);
    verdicts.set(all, verdict);
    return verdict.catch((error) => {
      verdicts.delete(all);
      throw error;
    });
  }

  return {
    identity,
    workspaces,
    hasOnlyMembers,
    readCensus: census.readOn,
    user,
    author,
    async channelNamed(name, near) {
      const all = await workspaces();
      const own = (await channels(near))?.workspaces.find((team) => all.includes(team));
      const known = await ownChannels(own ?? all[0] ?? "");
      return [...(known?.values() ?? [])].find((channel) => channel.name?.normalize("NFKC") === name)?.id;
    },
    knownName: (id) => names.get(id),
    learnName: (id) => (id.startsWith("S") ? handles("") : /^[UW]/.test(id) ? users(id) : channels(id)),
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
    async canSee({ id, standing, workspaces: theirs }, channel) {
      const found = standing === "member" ? await channels(channel) : undefined;
      const isOpen = theirs ? theirs.some((team) => found && isOpenTo(found, [team])) : found?.isPublic;
      return isOpen || isIn(id, channel);
    },
  };
}

function unseen(error: unknown): undefined {
  if (codeOf(error) !== "channel_not_found") throw error;
}
