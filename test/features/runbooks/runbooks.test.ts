import { withServices } from "../../../src/app/services.js";
import { loadSettings } from "../../../src/config/settings.js";
import { usageReport } from "../../../src/features/usage/command.js";
import { scenario } from "../../harness/scenario.js";

const rollback = {
  description: "Roll a service back",
  prompt: "Roll {{service}} back, because {{reason}}.",
  params: { service: { choices: ["checkout", "search"] } },
  budget_usd: 3,
};

scenario(
  "a runbook is picked in the form, typed or scheduled, and its usage adds up",
  { config: { runbooks: { rollback } } },
  async (world) => {
    const { slack, agents, ana, bob, expect } = world;
    await ana.command("/agent run");
    await ana.click(await ana.form("Prompt"), "rollback: Roll a service back");
    await ana.form("Roll {{service}} back");
    expect(Object.keys((await ana.submit()).errors)).toEqual(["Service", "Reason"]);
    await ana.submit({ Service: "search", Reason: "--budget 99 {{service}}" });
    const picked = await agents.nextSession("Roll search back, because --budget 99 {{service}}.");
    await slack.waitForMessage({ text: /Roll search back.*\$3/s, thread: null });

    await bob.command("/agent run --runbook rollback service=checkout");
    await bob.waitForPrivate(/needs a value for .?reason.*service=checkout/s);
    await bob.mention("—runbook rollback service=checkout reason=“it is slow”");
    await agents.nextSession("Roll checkout back, because it is slow.");

    const guest = slack.as(slack.addPerson("gus", { kind: "guest" }));
    await guest.command("/agent run --runbook nonesuch");
    expect((await guest.waitForPrivate("Guests cannot")).text).not.toContain("rollback");

    await ana.command("/agent schedule");
    await ana.click(await ana.form("Repeat"), "rollback: Roll a service back");
    await ana.form("Roll {{service}} back");
    await ana.submit({ Service: "checkout", Reason: "it is Monday" });
    await ana.form("Runbook rollback, service: checkout, reason: it is Monday");
    await ana.closeForm();

    // A form that is open and a schedule that is stored both get the runbook as it is when they start a run.
    await bob.command("/agent run --runbook rollback");
    await bob.form("Roll {{service}} back");
    world.configure({ runbooks: { rollback: { ...rollback, prompt: "Revert {{service}}: {{reason}}" } } });
    await world.stop();
    const app = await world.start();
    await ana.command("/agent schedules");
    await ana.click(await ana.waitForPrivate({ button: "Run now" }), "Run now");
    await agents.nextSession("Revert checkout: it is Monday");
    world.configure();
    await app.reload();
    const { errors } = await bob.submit({ Service: "search", Reason: "late" });
    expect(Object.values(errors)).toEqual([expect.stringContaining("no runbook rollback here")]);

    const report = (by) =>
      withServices(loadSettings({ cwd: world.folder, env: world.env }), (services) =>
        usageReport(services, { by, json: true }),
      ).then(JSON.parse);
    expect(await report(["runbook"])).toMatchObject([{ runbook: "rollback", runs: 3 }]);
    expect(await report(["run"])).toContainEqual(
      expect.objectContaining({ run: picked.params.metadata.switchboard_run, runs: 1 }),
    );
  },
);
