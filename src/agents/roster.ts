import type Anthropic from "@anthropic-ai/sdk";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { type Entry, multiagentSchema, type Team } from "../config/multiagent.js";
import type { Roster, RosterAgent, RosterSummary } from "../config/roster.js";
import type { AgentConfig } from "../config/schema.js";
import { mcpServerSchema, modelSchema, toolSchema } from "../config/tools.js";
import { OperatorError } from "../support/errors.js";
import { withOverrides } from "./overrides.js";

export type { Roster } from "../config/roster.js";

/** A saved version never changes, so a warm start reads only the coordinator. */
const pinnedMembers = new WeakMap<Anthropic, LRUCache<string, RosterAgent>>();
const PINNED_MEMBERS = { max: 500, ttl: 10 * 60_000 };

const savedAgent = z.object({
  id: z.string(),
  name: z.string(),
  description: z.string().nullish(),
  version: z.number(),
  archived_at: z.string().nullish(),
  model: modelSchema,
  tools: z.array(toolSchema),
  mcp_servers: z.array(mcpServerSchema),
  multiagent: multiagentSchema,
});

async function fetchAgent(client: Anthropic, id: string, version?: number): Promise<[RosterAgent, Team]> {
  const { data, error } = savedAgent.safeParse(
    await client.beta.agents.retrieve(id, version ? { version } : {}),
  );
  if (error) {
    throw new OperatorError(
      "unreadable_agent",
      `Agent ${id} has settings that Switchboard cannot read: ${z.prettifyError(error)}`,
      { cause: error },
    );
  }
  const { archived_at, multiagent, ...agent } = data;
  return [{ ...agent, archived: Boolean(archived_at) }, multiagent];
}

async function fetchMember(client: Anthropic, id: string, version?: number): Promise<RosterAgent> {
  const known = pinnedMembers.get(client) ?? new LRUCache<string, RosterAgent>(PINNED_MEMBERS);
  pinnedMembers.set(client, known);
  const cached = known.get(`${id}@${version}`);
  if (cached) return cached;
  const [agent] = await fetchAgent(client, id, version);
  known.set(`${id}@${agent.version}`, agent);
  return agent;
}

export async function loadRoster(client: Anthropic, config: AgentConfig): Promise<Roster> {
  const [saved, team] = await fetchAgent(client, config.id, config.version);
  const lead = withOverrides(saved, config);

  // The API resolves `self` to a reference to the coordinator, so it is known by its id.
  async function member(entry: Entry): Promise<RosterAgent[]> {
    if (entry.type === "advisor") return [];
    if (entry.type === "self" || (entry.id === lead.id && entry.version === lead.version)) return [lead];
    const agent = await fetchMember(client, entry.id, entry.version);
    return [agent.id === lead.id ? withOverrides(agent, config) : agent];
  }

  const entries = [...new Map(team.lists.flat().map((entry) => [JSON.stringify(entry), entry])).values()];
  const members = (await Promise.all(entries.map(member))).flat();
  return { ...lead, members, inline: team.inline, summary: summarise(lead, members, entries) };
}

function summarise(lead: RosterAgent, members: RosterAgent[], entries: Entry[]): RosterSummary {
  const brief = ({ name, model, version }: RosterAgent) => ({ name, model: model.id, version });
  return {
    ...brief(lead),
    members: [
      ...members.map((agent) => ({
        ...brief(agent),
        kind: agent.id === lead.id ? ("self" as const) : ("agent" as const),
      })),
      ...entries.flatMap((entry) =>
        entry.type === "advisor" ? [{ name: "Advisor", model: entry.model, kind: entry.type }] : [],
      ),
    ],
  };
}
