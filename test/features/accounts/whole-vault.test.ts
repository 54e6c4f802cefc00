import { withServices } from "../../../src/app/services.js";
import { loadSettings } from "../../../src/config/settings.js";
import { saveConnection } from "../../../src/features/accounts/personal-vault.js";
import { scenario } from "../../harness/scenario.js";
import { SOON_AT_REST } from "../../harness/timing.js";
import type { World } from "../../harness/world.js";

const urlOf = (name: string) => `https://${name}.invalid/mcp`;
const token = (name: string, access_token = "old") =>
  ({ type: "mcp_oauth", mcp_server_url: urlOf(name), access_token }) as const;
const using = (...names: string[]) => ({
  mcp_servers: names.map((name) => ({ type: "url" as const, name, url: urlOf(name) })),
  tools: names.map((name) => ({ type: "mcp_toolset" as const, mcp_server_name: name })),
});

/** The lead must have `github`, and has a helper that uses `jira`. The agent `docs` uses `wiki` alone. */
function setUp({ agents, configure, environment }: World, held: string[], others = []) {
  const helper = agents.addAgent({ name: "Helper", ...using("jira") });
  const multiagent = { type: "coordinator", agents: [helper.id] };
  const lead = agents.addAgent({ ...using("github", "linear"), multiagent });
  const docs = agents.addAgent(using("wiki"));
  const vault = agents.addVault({ credentials: [...held.map((name) => token(name)), ...others] }).id;
  configure({
    agents: {
      lead: { id: lead.id, environment: environment.id, connections: ["github"] },
      docs: { id: docs.id, environment: environment.id, connections: ["wiki"] },
    },
    defaults: { agent: "lead" },
    personal_vaults: { U0ANA: vault },
  });
  return vault;
}

/** What the last step of a sign-in does. */
function connect({ folder, env }: World, vault: string, server: string, name = server, timing = {}) {
  return withServices(loadSettings({ cwd: folder, env }), (services) =>
    saveConnection(
      { ...services, timing: { ...services.timing, ...timing } },
      { kind: "person", id: "U0ANA", name: "ana" },
      { vault, server },
      token(name, "new"),
    ),
  );
}

const tokens = ({ agents }: World) => agents.vaults()[0].secrets.map(({ auth }) => auth.access_token);

scenario("a run names all that it can use of its person's vault", { start: false }, async (world) => {
  const { slack, ana, expect } = world;
  const networking = { type: "unrestricted" };
  const variable = { type: "environment_variable", secret_name: "NPM_TOKEN", secret_value: "x", networking };
  const vault = setUp(world, ["github", "jira", "wiki"], [variable]);
  await world.start();
  const [run, other] = [
    await world.run("merge it"),
    await world.run("write it up", { flags: "--agent docs" }),
  ];
  await slack.waitForEdit(run.card, "acting as ana on github, jira, $NPM_TOKEN");

  await connect(world, vault, "tickets", "linear");
  await slack.waitForMessage({ text: /now also acts as .*ana on .?linear/, thread: run.card });
  await slack.waitForEdit(run.card, "acting as ana on github, jira, $NPM_TOKEN, linear");

  await ana.command("/agent disconnect tickets");
  await ana.waitForPrivate(/is deleted from your vault.*closed 1 run/);
  expect([run, other].map(({ session }) => !!session.state.archived_at)).toEqual([true, false]);
  expect(other.card.text).not.toMatch(/linear|jira/);
});

scenario(
  "a run whose session's servers cannot be read names the whole vault",
  { start: false },
  async (world) => {
    setUp(world, ["github", "wiki"]);
    world.agents.faults.sessionFields = { agent: { name: "Lead", mcp_servers: "many" } };
    await world.start();
    await world.slack.waitForEdit((await world.run()).card, /acting as ana on github, .*wiki\.invalid/);
  },
);

scenario(
  "while no worker closes a run, its credential stays, and its person is told",
  { start: false, timing: { ...SOON_AT_REST, closingMs: 500 } },
  async (world) => {
    const { ana, expect } = world;
    const vault = setUp(world, ["github"]);
    await world.start();
    const { session } = await world.run("merge it");
    session.endsTurn();
    await world.slack.waitForMessage("Done");
    await world.stop();
    await world.start("slack");

    await ana.command("/agent disconnect github");
    await expect(connect(world, vault, "github", "github", { closingMs: 0 })).rejects.toMatchObject({
      name: "StillOpenError",
      runs: 1,
    });
    await ana.waitForPrivate(/still connected.*1 run .*disconnect github.? again/);
    expect(tokens(world)).toEqual(["old"]);

    await world.start("worker");
    await expect.poll(() => session.state.archived_at).toBeTruthy();
    await expect.poll(world.isAtRest).toBe(true);
    await ana.command("/agent disconnect github");
    await ana.waitForPrivate("is deleted from your vault");
    expect(tokens(world)).toEqual([]);
  },
);
