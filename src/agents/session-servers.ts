import { z } from "zod";
import type { AgentsApi, ReadOptions } from "./api.js";
import { rawSession } from "./sessions.js";

const serverSchema = z.object({ name: z.string(), url: z.string() });
export type SessionServer = z.output<typeof serverSchema>;

const member = z.object({ mcp_servers: z.array(serverSchema).nullish() });
const members = z.array(member).nullish();
const pool = z.object({ predefined_agents: members }).nullish();

const sessionSchema = z.object({
  agent: member.extend({
    multiagent: z.object({ agents: members, subagents: pool, workflows: pool }).nullish(),
  }),
});

/** The MCP servers of a session's own copy of its agents. Undefined if that is in a shape that we cannot read. */
export async function serversOfSession(
  api: AgentsApi,
  id: string,
  how: ReadOptions,
): Promise<SessionServer[] | undefined> {
  const raw = await rawSession(api, id, how);
  if (!raw) return [];
  const agent = sessionSchema.safeParse(raw).data?.agent;
  if (!agent) return undefined;
  const { agents, subagents, workflows } = agent.multiagent ?? {};
  const team = [agents, subagents?.predefined_agents, workflows?.predefined_agents].flatMap(
    (each) => each ?? [],
  );
  return [agent, ...team].flatMap(({ mcp_servers }) => mcp_servers ?? []);
}
