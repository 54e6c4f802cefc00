import type {
  BetaManagedAgentsAgent as Agent,
  BetaManagedAgentsAgentToolConfig as BuiltInConfig,
  BetaManagedAgentsAgentReference as Reference,
  BetaManagedAgentsSessionThreadAgent as ThreadAgent,
} from "@anthropic-ai/sdk/resources/beta/agents/agents";
import type { BetaManagedAgentsSessionAgent as SessionAgent } from "@anthropic-ai/sdk/resources/beta/sessions/sessions";
import type { z } from "zod";
import { invalid } from "../errors.js";
import type { agentSchema, overridesSchema } from "./catalog-schemas.js";

export const ADVISOR_NAME = "anthropic.advisor";

type Params = z.output<typeof agentSchema>;
type Overrides = z.output<typeof overridesSchema>;
type Definition = Pick<Agent, keyof Overrides>;
type Roster = NonNullable<Params["multiagent"]>;
type PoolParams = Extract<Roster, { type: "multiagent_20261001" }>["subagents"];
type Member = string | { type: "self" } | { type: "agent"; id: string; version?: number };
type Pool = Extract<Agent["multiagent"], { type: "multiagent_20261001" }>["subagents"];
type FindAgent = (id: string, version?: number) => Agent;

function resolveModel(params: Params["model"]): Agent["model"] {
  const { id, effort, inference_geo, speed } = typeof params === "string" ? { id: params } : params;
  return {
    id,
    effort: { type: typeof effort === "string" ? effort : (effort?.type ?? "high") },
    speed: speed ?? "standard",
    ...(inference_geo ? { inference_geo } : {}),
  };
}

function resolveTool(tool: NonNullable<Params["tools"]>[number]): Agent["tools"][number] {
  if (tool.type === "custom") return { ...tool, permission_policy: tool.permission_policy ?? undefined };
  const default_config = {
    enabled: tool.default_config?.enabled ?? true,
    permission_policy: tool.default_config?.permission_policy ?? {
      type: tool.type === "mcp_toolset" ? ("always_ask" as const) : ("always_allow" as const),
    },
  };
  const configs = tool.configs.map((config) => ({
    ...config,
    enabled: config.enabled ?? default_config.enabled,
    permission_policy: config.permission_policy ?? default_config.permission_policy,
  }));
  if (tool.type === "mcp_toolset") return { ...tool, default_config, configs };
  const typed = configs.map((config) => ({
    ...(config.name === "web_fetch" && { url_sources: null }),
    ...config,
    type: config.name,
  }));
  return { ...tool, default_config, configs: typed as BuiltInConfig[] };
}

function requireDistinct(values: string[], what: string): void {
  const repeated = values.find((value, index) => values.indexOf(value) !== index);
  if (repeated) throw invalid(`${what} must be distinct: ${repeated} appears twice`);
}

/** Each field that is given replaces the whole of the base's. */
export function override<T extends Definition>(base: T, overrides: Overrides): T {
  const result = {
    ...base,
    model: overrides.model ? resolveModel(overrides.model) : base.model,
    system: overrides.system === undefined ? base.system : overrides.system,
    tools: overrides.tools?.map(resolveTool) ?? base.tools,
    mcp_servers: overrides.mcp_servers ?? base.mcp_servers,
    skills:
      overrides.skills?.map((skill) => ({ ...skill, version: skill.version ?? "latest" })) ?? base.skills,
  };
  const declared = result.mcp_servers.map((server) => server.name);
  const used = result.tools.flatMap((tool) => (tool.type === "mcp_toolset" ? tool.mcp_server_name : []));
  requireDistinct(declared, "MCP server names");
  requireDistinct(
    result.tools.flatMap((tool) => (tool.type === "custom" ? tool.name : [])),
    "custom tool names",
  );
  const unused = declared.find((name) => !used.includes(name));
  if (unused) throw invalid(`mcp_servers: ${unused} is not referenced by an mcp_toolset`);
  const undeclared = used.find((name) => !declared.includes(name));
  if (undeclared) throw invalid(`tools: mcp_toolset names ${undeclared}, which is not in mcp_servers`);
  return result;
}

function pinRoster(roster: Roster, self: Reference, find: FindAgent): Agent["multiagent"] {
  function pin(member: Member): Reference {
    if (typeof member !== "string" && member.type === "self") return self;
    const agent = typeof member === "string" ? find(member) : find(member.id, member.version);
    if (agent.archived_at) throw invalid(`multiagent: ${agent.id} is archived`);
    if (agent.multiagent) throw invalid(`multiagent: ${agent.id} has a roster of its own (depth limit 1)`);
    if (agent.name === ADVISOR_NAME) throw invalid(`multiagent: the name ${ADVISOR_NAME} is reserved`);
    return { type: "agent", id: agent.id, version: agent.version };
  }

  function pinPool(params: PoolParams): Pool {
    if (params?.type === "disabled") return params;
    const inline_agents = params?.inline_agents ?? { type: "enabled" };
    const predefined_agents = (params?.predefined_agents ?? []).map(pin);
    requireDistinct(
      predefined_agents.map((agent) => agent.id),
      "predefined agents",
    );
    if (inline_agents.type === "disabled" && predefined_agents.length === 0) {
      throw invalid("multiagent: with inline_agents disabled, predefined_agents must name an agent");
    }
    return { type: "enabled", inline_agents, predefined_agents };
  }

  if (roster.type === "multiagent_20261001") {
    return {
      type: roster.type,
      advisor: roster.advisor ?? { type: "disabled" },
      subagents: pinPool(roster.subagents),
      workflows: pinPool(roster.workflows),
    };
  }
  const agents = roster.agents.map((entry) =>
    typeof entry !== "string" && entry.type === "advisor" ? entry : pin(entry),
  );
  requireDistinct(
    agents.map((entry) => (entry.type === "advisor" ? ADVISOR_NAME : entry.id)),
    "roster entries",
  );
  return { type: roster.type, agents };
}

export function defineAgent(params: Params, self: Reference, find: FindAgent): Agent {
  const now = new Date().toISOString();
  const blank: Agent = {
    ...self,
    name: params.name,
    description: params.description ?? null,
    execution_identity: params.execution_identity ?? { type: "service_account" },
    metadata: params.metadata ?? {},
    multiagent: params.multiagent ? pinRoster(params.multiagent, self, find) : null,
    model: resolveModel(params.model),
    system: null,
    tools: [],
    mcp_servers: [],
    skills: [],
    created_at: now,
    updated_at: now,
    archived_at: null,
  };
  const agent = override(blank, params);
  // A roster that no session could run is refused when it is saved.
  snapshotAgent(agent, {}, find);
  return agent;
}

function toThreadAgent(agent: Agent): ThreadAgent {
  const { archived_at, created_at, updated_at, metadata, multiagent, ...definition } = agent;
  return definition;
}

/** Every saved agent that a session may start, as a subagent or in a workflow. */
export function rosterOf({ multiagent }: SessionAgent): ThreadAgent[] {
  if (!multiagent) return [];
  if (multiagent.type === "coordinator") return multiagent.agents.filter((entry) => entry.type === "agent");
  return [multiagent.subagents, multiagent.workflows].flatMap((pool) =>
    pool.type === "enabled" ? pool.predefined_agents : [],
  );
}

/** The agent as a session shows it. Overrides reach the coordinator and its `self` copies only. */
export function snapshotAgent(agent: Agent, overrides: Overrides, find: FindAgent): SessionAgent {
  const self = override(toThreadAgent(agent), overrides);
  const expand = ({ id, version }: Reference): ThreadAgent =>
    id === agent.id ? self : toThreadAgent(find(id, version));
  const expandPool = (pool: Pool) =>
    pool.type === "enabled" ? { ...pool, predefined_agents: pool.predefined_agents.map(expand) } : pool;

  const roster = agent.multiagent;
  const snapshot: SessionAgent = {
    ...self,
    multiagent:
      roster?.type === "coordinator"
        ? {
            ...roster,
            agents: roster.agents.map((entry) => (entry.type === "agent" ? expand(entry) : entry)),
          }
        : roster && {
            ...roster,
            subagents: expandPool(roster.subagents),
            workflows: expandPool(roster.workflows),
          },
  };
  const stray = rosterOf(snapshot).find((member) => member.model.inference_geo !== self.model.inference_geo);
  if (stray)
    throw invalid(`model.inference_geo must be the same across the roster, and ${stray.name} differs`);
  return snapshot;
}
