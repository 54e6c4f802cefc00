import { checkSlack } from "../../../src/cli/doctor/slack.js";
import { printIds } from "../../../src/cli/ids.js";
import { loadSettings } from "../../../src/config/settings.js";
import { checkTriggers } from "../../../src/features/alerts/doctor.js";
import { addWebhook, pagesConfig } from "../../features/alerts/support.js";
import { scenario } from "../../harness/scenario.js";

scenario(
  "on Enterprise Grid, groups, senders and ids are found in whichever workspace has them",
  {
    slack: { organisation: "E0ACME" },
    config: pagesConfig({ from: ["A0PAGER", "B0OTHER"] }, { approvers: ["S0OPS"] }),
  },
  async (world) => {
    const { slack, agents, bob, cat, folder, env, expect } = world;
    slack.addGroup("ops", [world.people.bob]);
    addWebhook(world, "other");
    await addWebhook(world)();
    const call = (await agents.nextSession("Triage this alert.")).asks("bash", { command: "rm old.log" });
    const request = await slack.waitForMessage({ button: "Allow" });
    await cat.click(request, "Allow");
    await cat.waitForPrivate("@ops");
    await bob.click(request, "Allow");
    await expect(call.answer).resolves.toMatchObject({ result: "allow" });

    await world.run("by a command");

    const printed: string[] = [];
    await printIds({ cwd: folder, env, print: (line) => printed.push(line) });
    for (const id of ["C0GENERAL", "U0ANA", "S0OPS", "B0PAGER"]) expect(printed.join()).toContain(id);
    const settings = loadSettings({ cwd: folder, env });
    const { findings, probe } = await checkSlack(settings, fetch);
    const found = JSON.stringify([findings, await checkTriggers(settings, probe)]);
    expect(found).toMatch(/S0OPS[^"]* is @ops/);
    expect(found).toMatch(/B0OTHER[^"]* is other/i);
    const refusals = slack.calls.filter(({ outcome }) => /missing_argument|team_access/.test(outcome));
    expect(refusals).toEqual([]);
  },
);
