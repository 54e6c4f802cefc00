import { withServices } from "../../../src/app/services.js";
import { loadSettings } from "../../../src/config/settings.js";
import { checkedRows, eraseSettings } from "../../../src/features/channels/operations.js";
import { personActor } from "../../../src/operations/actor.js";
import { announceChanges, changeSetting } from "../../../src/operations/change-setting.js";
import { settingsIn } from "../../../src/operations/place.js";
import { startRun } from "../../../src/operations/starting/start-run.js";
import { audited } from "../../e2e/approvals/support.js";
import { scenario } from "../../harness/scenario.js";
import { githubAgent } from "../accounts/support.js";

const GITHUB = "https://github.invalid/mcp";
const channel = "C0GENERAL";

async function bobWrites(services) {
  for (const edit of [
    { setting: "instructions", name: "", value: "Merge pull 7 first." },
    { setting: "runbook", name: "merge", value: { prompt: "Merge pull 7.", params: {} } },
    { setting: "budget", name: "", value: 400 },
  ] as const)
    await changeSetting(services, personActor("U0BOB"), channel, edit);
}

scenario(
  "an owner's words reach no run that acts as someone else",
  { agent: githubAgent(GITHUB), start: false },
  async (world) => {
    const { agents, lead, environment, folder, env, expect } = world;
    const credentials = [{ type: "mcp_oauth", mcp_server_url: GITHUB, access_token: "token" }];
    const vault = () => agents.addVault({ credentials }).id;
    world.configure({
      agents: { lead: { id: lead.id, environment: environment.id, connections: ["github"] } },
      personal_vaults: { U0ANA: vault(), U0BOB: vault() },
      channels: { [channel]: { owners: ["U0BOB"] } },
    });
    await withServices(loadSettings({ cwd: folder, env }), async (services) => {
      await bobWrites(services);
      const start = (user: string, spec: object) =>
        startRun(services, personActor(user), { channel, prompt: "", once: [], ...spec });

      const anas = await start("U0ANA", { prompt: "list my pulls" });
      expect(anas).toMatchObject({
        actingAs: { user: "U0ANA" },
        briefing: { ownersInstructions: undefined },
      });
      await expect(start("U0ANA", { runbook: "merge" })).rejects.toMatchObject({
        sentence: expect.stringContaining("would act as you"),
      });
      expect(await start("U0BOB", { runbook: "merge" })).toMatchObject({
        briefing: { ownersInstructions: "Merge pull 7 first." },
      });
      const [instructions] = await checkedRows(services, await settingsIn(services, channel));
      expect(instructions.personal).toEqual(["lead"]);
    });
  },
);

scenario(
  "erasing an owner resets what they wrote, and the channel is told",
  { start: false, config: { channels: { [channel]: { owners: ["U0ANA", "U0BOB"] } } } },
  async (world) => {
    const { slack, folder, env, expect } = world;
    await withServices(loadSettings({ cwd: folder, env }), async (services) => {
      await bobWrites(services);
      expect(await eraseSettings(services, "U0ANA")).toEqual([]);
      expect(await eraseSettings(services, "U0BOB")).toEqual([
        "reset instructions in C0GENERAL",
        "reset runbook merge in C0GENERAL",
      ]);
      expect((await settingsIn(services, channel)).changes).toMatchObject([{ setting: "budget" }]);
      await announceChanges(services);
    });
    await slack.waitForMessage(/The operator reset this channel's instructions.*deleted the runbook/s);
    expect(await audited(world, "settings")).toContain("operator reset instructions");
  },
);
