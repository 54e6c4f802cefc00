import type { WebClient } from "@slack/web-api";
import { channelSections } from "../../config/channels.js";
import type { Config } from "../../config/schema.js";
import { type ChannelPolicy, isBarredAsShared, labelled } from "../../policy/channel.js";
import { admitted, type Person } from "../../policy/people.js";
import { areAllMembers } from "../../slack/directory/audience.js";
import { toUser } from "../../slack/directory/users.js";
import { fromAllWorkspaces } from "../../slack/directory/workspaces.js";
import { codeOf } from "../../slack/errors.js";
import { listAll } from "../../slack/pages.js";
import { type Finding, fail, ok, warn } from "../../support/findings.js";
import { channelPolicies, type Headcount } from "./rules.js";

const PEOPLE_KEYS = [
  "starters",
  "approvers",
  "steerers",
  "stoppers",
  "budget_raisers",
  "attachers",
  "escalate_to",
] as const;

interface Group {
  handle: string;
  users: string[];
}

/** Every user and group id in the config, each with the first place that names it. */
function peopleIn(config: Config): Map<string, string> {
  const found = new Map<string, string>();
  function note(path: string, people: string[] = []): void {
    for (const id of people) if (/^[UWS]/.test(id) && !found.has(id)) found.set(id, path);
  }
  const under = <Own>(key: string, all: Record<string, Own>): [string, Own][] =>
    Object.entries(all).map(([name, own]) => [`${key}.${name}`, own]);
  const agents = under("agents", config.agents);
  const channels = under("channels", channelSections(config));
  const policies = [["defaults", config.defaults] as const, ...channels];

  note("admins", config.admins);
  note("personal_vaults", Object.keys(config.personal_vaults));
  for (const [path, { starters }] of agents) note(`${path}.starters`, starters);
  for (const [path, policy] of policies) for (const key of PEOPLE_KEYS) note(`${path}.${key}`, policy[key]);
  for (const [path, { owners }] of channels) note(`${path}.owners`, owners);
  for (const [path, { rules }] of [...agents, ...policies])
    for (const { label, approvers } of labelled(rules, path)) note(label, approvers);
  // Last, since a channel's creator may be a bot or have left, and someone who decides may not.
  for (const [path, { created_by }] of channels) note(`${path}.created_by`, created_by);
  return found;
}

function unresolved(id: string, path: string, error: unknown, fix: string): Finding {
  const code = codeOf(error);
  const text = `${id}, in ${path}, cannot be looked up (${code ?? (error as Error).message}).`;
  if (code === "missing_scope") return fail(text, "Grant the missing scopes.");
  return fail(text, code ? fix : "Check the network, and try again.");
}

/** Resolves the config's ids to names, so that a typo cannot silently drop a policy. */
export function createDirectory(
  client: WebClient,
  home: { team_id?: string; enterprise_id?: string },
  workspaces: string[],
): { checkIds(config: Config): Promise<Finding[]>; headcount: Headcount } {
  const people = new Map<string, Promise<Person>>();
  let groups: Promise<Map<string | undefined, Group>> | undefined;

  async function fetchPerson(id: string): Promise<Person> {
    const { user } = await client.users.info({ user: id });
    return { ...toUser(id, user, home), groups: [] };
  }

  function person(id: string): Promise<Person> {
    const found = people.get(id) ?? fetchPerson(id);
    people.set(id, found);
    return found;
  }

  async function group(id: string): Promise<Group | undefined> {
    groups ??= fromAllWorkspaces(
      workspaces,
      async (team_id) => (await client.usergroups.list({ include_users: true, team_id })).usergroups,
    ).then(
      (usergroups) => new Map(usergroups.map(({ id, handle = "", users = [] }) => [id, { handle, users }])),
    );
    return (await groups).get(id);
  }

  async function checkPerson(id: string, path: string, config: Config): Promise<Finding> {
    const found = await person(id);
    const subject = `${id}, in ${path}, is @${found.name}`;
    if (path.endsWith(".created_by")) return ok(subject);
    if (found.standing === "gone")
      return fail(`${subject}, who is deactivated or a bot.`, "Name someone else.");
    if (channelPolicies(config).some(({ policy }) => admitted(policy, found))) return ok(subject);
    return warn(
      `${subject}, and no channel admits ${found.standing}s.`,
      `Name someone else, or set allow_${found.standing}s.`,
    );
  }

  async function checkGroup(id: string, path: string): Promise<Finding> {
    const found = await group(id);
    if (!found)
      return fail(
        `${id}, in ${path}, is not an active user group.`,
        "Copy the group's id from its page in Slack.",
      );
    const subject = `${id}, in ${path}, is @${found.handle}`;
    return found.users.length > 0
      ? ok(subject)
      : warn(`${subject}, which is empty.`, "Add people to the group.");
  }

  async function checkChannel(id: string, path: string, policy: ChannelPolicy): Promise<Finding> {
    const { channel = {} } = await client.conversations.info({ channel: id });
    const subject = `${id}, in ${path}, is ${channel.name ? `#${channel.name}` : "a DM"}`;
    if (channel.is_archived)
      return fail(`${subject}, which is archived.`, "Unarchive it, or take it out of the config.");
    const isShared = !!(channel.is_ext_shared || channel.is_pending_ext_shared);
    if (isBarredAsShared(policy, { isShared })) {
      return warn(
        `${subject}, which is shared with another organisation, so it is refused.`,
        "Use another channel, or set allow_shared_channels.",
      );
    }
    if (id === policy.subagent_threads && (isShared || (await hasOnlyMembers(id)) === false)) {
      return warn(
        `${subject}, which has guests or outsiders. They could read what a subagent repeats, so subagents stay in their run's channel.`,
        "Use a channel that has only full members.",
      );
    }
    return ok(subject);
  }

  async function hasOnlyMembers(channel: string): Promise<boolean | undefined> {
    const members = await listAll(
      (cursor) => client.conversations.members({ channel, cursor, limit: 1_000 }),
      (page) => page.members,
    );
    return areAllMembers((args) => client.users.list(args), members, home, workspaces);
  }

  async function checkIds(config: Config): Promise<Finding[]> {
    const findings: Finding[] = [];
    const feeds = new Set(["here"]);
    for (const { channel, policy } of channelPolicies(config)) {
      const own = channel === "defaults" ? undefined : channel;
      const named = own && own in config.channels ? [[own, "channels"] as const] : [];
      const feed = policy.subagent_threads;
      const path = `${own ? `channels.${own}` : "defaults"}.subagent_threads`;
      for (const [id, where] of feeds.has(feed) ? named : [...named, [feed, path] as const]) {
        const fix = "Check the id. If the channel is private, invite the app to it.";
        findings.push(
          await checkChannel(id, where, policy).catch((error) => unresolved(id, where, error, fix)),
        );
      }
      feeds.add(feed);
    }
    for (const [id, path] of peopleIn(config)) {
      const check = id.startsWith("S") ? checkGroup(id, path) : checkPerson(id, path, config);
      findings.push(
        await check.catch((error) =>
          unresolved(id, path, error, "Copy the member ID from the person's profile."),
        ),
      );
    }
    return findings;
  }

  // An id that cannot be looked up counts for nobody, as it would at the click.
  const headcount: Headcount = async (ids, policy, enough) => {
    const users = new Set<string>();
    for (const id of ids) {
      const found = id.startsWith("S") ? (await group(id).catch(() => undefined))?.users : [id];
      for (const user of found ?? []) users.add(user);
    }
    let count = 0;
    for (const id of users) {
      const found = await person(id).catch(() => undefined);
      if (found && admitted(policy, found) && ++count === enough) break;
    }
    return count;
  };

  return { checkIds, headcount };
}
