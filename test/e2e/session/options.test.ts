import { scenario } from "../../harness/scenario.js";
import { finish } from "./support.js";

const TOKEN = "ghp_onlyInTheEnvironment";
const github = { type: "url", name: "github", url: "https://mcp.github.test/" } as const;
const regional = { model: { id: "claude-opus-5-5", effort: "high", inference_geo: "us" } };

const overrides = {
  model: "claude-sonnet-5",
  system: "Be brief.",
  tools: [{ type: "mcp_toolset", mcp_server_name: "github" }],
  mcp_servers: [github],
  skills: [{ type: "anthropic", skill_id: "xlsx" }],
};

scenario(
  "a pin or an override reaches the session, keeps the agent's region and effort, and an override shows on the card",
  { agent: regional, start: false },
  async (world) => {
    const { agents, lead, environment, expect } = world;
    agents.updateAgent(lead.id, { system: "Second thoughts." });
    const saved = { id: lead.id, environment: environment.id };
    const thrifty = { ...saved, overrides: { model: { id: "claude-sonnet-5", effort: "low" } } };
    world.configure({
      agents: { steady: { ...saved, version: 1 }, brief: { ...saved, overrides }, thrifty },
    });
    await world.start();
    const [pinned, latest, brief, cheap] = await Promise.all(
      ["steady", "lead", "brief", "thrifty"].map((name) =>
        world.run(`go, ${name}`, { flags: `--agent ${name}` }),
      ),
    );

    expect([pinned, latest].map(({ session }) => session.state.agent.version)).toEqual([1, 2]);
    expect(pinned.card.text).not.toContain("Override");
    const model = { id: "claude-sonnet-5", effort: { type: "high" }, inference_geo: "us" };
    expect(brief.session.state.agent).toMatchObject({ ...overrides, model });
    expect(brief.card.text).toContain("Override in force: model, system, tools, mcp servers, skills");
    expect(brief.card.text).toContain("the coordinator and its self copies only");
    expect(cheap.session.state.agent.model).toMatchObject({ ...model, effort: { type: "low" } });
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
