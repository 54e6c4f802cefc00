import { afterAll, expect, test } from "vitest";
import { createAgentsClient } from "../../src/agents/client.js";
import { agentParam, resourcesParam } from "../../src/agents/overrides.js";
import { loadRoster } from "../../src/agents/roster.js";
import { type AgentConfig, parseConfig } from "../../src/config/settings.js";
import { startAgents } from "../../src/sandbox/agents/index.js";

const agents = await startAgents();
const client = createAgentsClient({ apiKey: agents.apiKey, baseUrl: agents.url, fetch });
const environment = agents.addEnvironment().id;
afterAll(() => agents.close());

function configOf(id: string, rest: object = {}): AgentConfig {
  return parseConfig(JSON.stringify({ agents: { lead: { id, environment, ...rest } } })).agents
    .lead as AgentConfig;
}

test("members are read at their pinned versions, and overrides reach the coordinator and its copies only", async () => {
  const reviewer = agents.addAgent({ name: "Reviewer", model: "claude-haiku-5-5" });
  const { id } = agents.addAgent({
    multiagent: {
      type: "coordinator",
      agents: [reviewer.id, { type: "self" }, { type: "advisor", model: "claude-opus-5-6" }],
    },
  });
  agents.updateAgent(reviewer.id, { name: "Renamed" });
  const tools = [{ type: "agent_toolset_20260401" }];
  const roster = await loadRoster(client, configOf(id, { overrides: { model: "claude-sonnet-5-6", tools } }));
  expect(roster.members.map((member) => member.tools)).toEqual([[], tools]);
  expect(roster.inline).toEqual([]);
  expect(roster.summary).toEqual({
    name: "Lead",
    model: "claude-sonnet-5-6",
    version: 1,
    members: [
      { name: "Reviewer", model: "claude-haiku-5-5", version: 1, kind: "agent" },
      { name: "Lead", model: "claude-sonnet-5-6", version: 1, kind: "self" },
      { name: "Advisor", model: "claude-opus-5-6", kind: "advisor" },
    ],
  });
});

test("inline agents are on unless turned off, and a workflow's agents are members too", async () => {
  const type = "multiagent_20261001";
  const open = agents.addAgent({ multiagent: { type } });
  expect((await loadRoster(client, configOf(open.id))).inline).toEqual(["subagents", "workflows"]);

  const predefined_agents = [agents.addAgent({ name: "Worker" }).id];
  const closed = agents.addAgent({
    multiagent: {
      type,
      subagents: { type: "disabled" },
      workflows: { type: "enabled", inline_agents: { type: "disabled" }, predefined_agents },
    },
  });
  expect(await loadRoster(client, configOf(closed.id))).toMatchObject({
    inline: [],
    members: [{ name: "Worker" }],
  });
});

test("the session runs the version that was checked, even if the agent changes meanwhile", async () => {
  const config = configOf(agents.addAgent().id);
  const roster = await loadRoster(client, config);
  agents.updateAgent(config.id, { system: "Changed." });
  const session = await client.beta.sessions.create({
    agent: agentParam(config, roster),
    environment_id: environment,
  });
  expect(session.agent.version).toBe(1);
  expect(agentParam(config, undefined)).toEqual({ type: "agent", id: config.id });
});

test.each([
  ["claude-sonnet-5-6", { effort: { type: "max" }, inference_geo: "us" }],
  [
    { id: "claude-sonnet-5-6", effort: "low" },
    { effort: { type: "low" }, inference_geo: "us" },
  ],
])("the model override %j keeps what it does not set", async (model, expected) => {
  const { id } = agents.addAgent({ model: { id: "claude-opus-5-5", effort: "max", inference_geo: "us" } });
  const config = configOf(id, { overrides: { model, system: "Be brief." } });
  const agent = agentParam(config, await loadRoster(client, config));
  const session = await client.beta.sessions.create({ agent, environment_id: environment });
  expect(session.agent).toMatchObject({
    system: "Be brief.",
    model: { id: "claude-sonnet-5-6", ...expected },
  });
});

test("a run mounts the repositories that it names, or else the default ones", async () => {
  const store = agents.addMemoryStore().id;
  const config = configOf(agents.addAgent().id, {
    memory_stores: [{ id: store, access: "read_only" }],
    repositories: {
      api: { url: "https://github.com/acme/api", token_env: "GIT_TOKEN", branch: "main" },
      docs: { url: "https://github.com/acme/docs", default: true },
    },
  });
  const memory = { type: "memory_store", memory_store_id: store, access: "read_only" };
  expect(resourcesParam(config, [], {})).toEqual([
    { type: "github_repository", url: "https://github.com/acme/docs" },
    memory,
  ]);
  expect(() => resourcesParam(config, ["constructor"], {})).toThrow("no repository named constructor");

  const resources = resourcesParam(config, ["api"], { GIT_TOKEN: "secret" });
  expect(resources).toMatchObject([
    { authorization_token: "secret", checkout: { type: "branch", name: "main" } },
    memory,
  ]);
  const session = await client.beta.sessions.create({
    agent: config.id,
    environment_id: environment,
    resources,
  });
  expect(session.resources).toHaveLength(2);
});
