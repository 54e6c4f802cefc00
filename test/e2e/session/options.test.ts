import { scenario } from "../../harness/scenario.js";
import { finish } from "./support.js";

const TOKEN = "ghp_onlyInTheEnvironment";
const github = { type: "url", name: "github", url: "https://mcp.github.test/" } as const;
const regional = { model: { id: "claude-opus-5-5", effort: "high", inference_geo: "us" } };

scenario("a pinned agent runs at its version, and others at the latest", { start: false }, async (world) => {
  const { agents, lead, environment, expect } = world;
  agents.updateAgent(lead.id, { system: "Second thoughts." });
  world.configure({ agents: { steady: { id: lead.id, environment: environment.id, version: 1 } } });
  await world.start();
  const [pinned, latest] = await Promise.all([
    world.run("first", { flags: "--agent steady" }),
    world.run("second", { flags: "--agent lead" }),
  ]);
  expect([pinned, latest].map(({ session }) => session.state.agent.version)).toEqual([1, 2]);
  expect(pinned.card.text).not.toContain("Override");
});

const overrides = {
  model: "claude-sonnet-5",
  system: "Be brief.",
  tools: [{ type: "mcp_toolset", mcp_server_name: "github" }],
  mcp_servers: [github],
  skills: [{ type: "anthropic", skill_id: "xlsx" }],
};

scenario(
  "overrides reach the session, keep the agent's region and effort, and show on the card",
  { agent: regional, lead: { overrides } },
  async ({ run, expect }) => {
    const { session, card } = await run();
    expect(session.state.agent).toMatchObject({
      ...overrides,
      model: { id: "claude-sonnet-5", effort: { type: "high" }, inference_geo: "us" },
    });
    expect(card.text).toContain("Override in force: model, system, tools, mcp servers, skills");
    expect(card.text).toContain("the coordinator and its self copies only");
  },
);

scenario(
  "a model override that sets its own effort keeps it",
  { agent: regional, lead: { overrides: { model: { id: "claude-sonnet-5", effort: "low" } } } },
  async ({ run, expect }) => {
    const { model } = (await run()).session.state.agent;
    expect(model).toMatchObject({ id: "claude-sonnet-5", effort: { type: "low" }, inference_geo: "us" });
  },
);

scenario(
  "a vault and a memory store are reachable only where they were put",
  { start: false },
  async (world) => {
    const { slack, agents, ana, lead, environment, expect } = world;
    const [vault, store, incident] = [
      agents.addVault(),
      agents.addMemoryStore(),
      slack.addChannel("incident"),
    ];
    const memory = { access: "read_only", instructions: "Past incidents." };
    const prod = { id: lead.id, environment: environment.id, vaults: [vault.id] };
    world.configure({
      agents: { prod: { ...prod, memory_stores: [{ id: store.id, ...memory }] } },
      defaults: { agents: ["lead"] },
      channels: { [incident.id]: { agents: ["prod"] } },
    });
    await world.start();

    await ana.command("/agent run --agent prod peek");
    await ana.dm("--agent prod peek");
    await expect.poll(() => ana.privately().length).toBe(2);
    for (const { text } of ana.privately()) expect(text).toContain("There is no agent prod here");

    const [inside, outside] = await Promise.all([
      world.run("first", { channel: incident }),
      world.run("second"),
    ]);
    expect(inside.session.params).toMatchObject({
      vault_ids: [vault.id],
      resources: [{ type: "memory_store", memory_store_id: store.id, ...memory }],
    });
    expect(outside.session.params).toMatchObject({ vault_ids: [], resources: [] });
    expect(agents.sessions).toHaveLength(2);
  },
);

const repositories = {
  docs: { url: "https://github.com/acme/docs", default: true },
  shop: { url: "https://github.com/acme/shop", token_env: "SHOP_TOKEN", branch: "next", mount_path: "/shop" },
};

scenario(
  "--repo chooses from the list, and a token reaches the API but not Redis, Slack or the log",
  { lead: { repositories }, env: { SHOP_TOKEN: TOKEN } },
  async (world) => {
    const { slack, ana, redis, expect } = world;
    const monitor = await redis.monitor();
    world.onClose(() => monitor.disconnect());
    const commands: string[] = [];
    monitor.on("monitor", (_time, words) => commands.push(words.join(" ")));

    await ana.command("/agent run --repo https://github.com/acme/payroll look");
    await ana.waitForPrivate("Choose from docs, shop");
    const [chosen, plain] = await Promise.all([
      world.run("first", { flags: "--repo shop" }),
      world.run("second"),
    ]);
    expect(chosen.session.params.resources).toEqual([
      {
        type: "github_repository",
        url: repositories.shop.url,
        authorization_token: TOKEN,
        checkout: { type: "branch", name: "next" },
        mount_path: "/shop",
      },
    ]);
    expect(plain.session.params.resources).toEqual([
      { type: "github_repository", url: repositories.docs.url },
    ]);

    await finish(world, chosen.session, plain.session);
    expect(commands.join()).toContain(chosen.session.id);
    expect([...commands, ...world.logs, JSON.stringify(slack.calls)].join()).not.toContain(TOKEN);
  },
);

scenario("an MCP server that refuses its credential is named, and the run goes on", async (world) => {
  const { session, card: thread } = await world.run();
  session.fails("mcp_authentication_failed_error", "exhausted", { mcp_server_name: "github" });
  session.says("I did it without GitHub.");
  await world.slack.waitForMessage({
    text: /MCP server github.*a vault credential is missing or wrong/,
    thread,
  });
  await world.slack.waitForMessage({ text: "I did it without GitHub.", thread });
});
