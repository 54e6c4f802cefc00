import { loadRoster } from "../../../src/agents/roster.js";
import { withServices } from "../../../src/app/services.js";
import { checkRoster } from "../../../src/cli/doctor/roster.js";
import { loadSettings } from "../../../src/config/settings.js";
import { checkConnections } from "../../../src/features/accounts/doctor.js";
import { disconnect, ensureVault, saveConnection } from "../../../src/features/accounts/personal-vault.js";
import { saveSchedule } from "../../../src/features/schedules/operations.js";
import { readSchedules } from "../../../src/features/schedules/store/schedules.js";
import { personActor } from "../../../src/operations/actor.js";
import { audited } from "../../e2e/approvals/support.js";
import { scenario } from "../../harness/scenario.js";
import { ANA, BOB } from "../../run/records.js";
import { githubAgent } from "./support.js";

const GITHUB = "https://github.invalid/mcp";
const options = {
  agent: githubAgent(GITHUB),
  lead: { connections: ["github", "jira"], starters: [ANA.id] },
  start: false,
};

scenario(
  "a person keeps one vault and one credential a server, even if Redis is lost",
  options,
  async (world) => {
    const { agents, redis, expect } = world;
    await withServices(loadSettings({ cwd: world.folder, env: world.env }), async (services) => {
      async function connect(person: typeof ANA, access_token: string, through = services) {
        const target = { vault: await ensureVault(services, person), server: "github" };
        await saveConnection(through, person, target, {
          type: "mcp_oauth",
          mcp_server_url: GITHUB,
          access_token,
        });
      }
      const tokens = () =>
        agents
          .vaults()
          .map(({ secrets }) => secrets.map(({ auth }) => "access_token" in auth && auth.access_token));

      await connect(ANA, "first");
      await connect(BOB, "bob's");
      await redis.flushall();
      agents.faults.next("credentials.create", 500);
      agents.faults.next("credentials.create", "drop");
      await connect(ANA, "second");
      expect(tokens()).toEqual([["second"], ["bob's"]]);
      expect(await audited(world, "connection")).toEqual([
        `${ANA.id} disconnected github (to connect again)`,
        `${ANA.id} connected github`,
      ]);

      expect(await disconnect(services, BOB.id, "github")).toEqual({ isDeleted: true, closedRuns: 0 });
      expect(await disconnect(services, BOB.id, "github")).toEqual({ isDeleted: false, closedRuns: 0 });
      agents.archive(agents.vaults()[0]?.id ?? "");
      await connect(ANA, "third");
      expect(tokens().slice(1)).toEqual([[], ["third"]]);

      // The credential is in the vault by then, so the person must not be told otherwise.
      const audit = () => Promise.reject(new Error("Redis is full"));
      await connect(BOB, "unaudited", { ...services, store: { ...services.store, audit } });
      expect(tokens()[1]).toEqual(["unaudited"]);
    });
  },
);

scenario(
  "only an agent's starters schedule it, and doctor names a connection that it lacks",
  options,
  async (world) => {
    const { slack, expect } = world;
    await withServices(loadSettings({ cwd: world.folder, env: world.env }), async (services) => {
      const schedule = ({ id }: typeof ANA) =>
        saveSchedule(
          services,
          personActor(id),
          {
            channel: slack.general.id,
            cron: "0 9 * * *",
            timezone: "UTC",
            prompt: "Report.",
            options: {},
          },
          { once: id },
        );
      await schedule(ANA);
      // As when another process takes over a slow request.
      await schedule(ANA);
      expect(await readSchedules(world.redis)).toHaveLength(1);
      await expect(schedule(BOB)).rejects.toMatchObject({ code: "not_starter" });

      const { config, agents } = services;
      const roster = await loadRoster(
        agents.client,
        config.agents.lead as NonNullable<typeof config.agents.lead>,
      );
      expect(await checkConnections(services, agents.client)).toMatchObject([
        { level: "fail", text: expect.stringContaining("no MCP server named jira") },
      ]);
      const withDocs = {
        ...roster,
        mcp_servers: [{ name: "docs", url: "https://Docs.example.com:443/mcp" }],
      };
      const lacking = (credentials: string[]) =>
        checkRoster(config, "lead", withDocs, credentials).filter(({ text }) => text.includes("server docs"));
      expect(lacking([])).toHaveLength(1);
      expect(lacking(["https://docs.example.com/mcp/"])).toEqual([]);
    });
  },
);
