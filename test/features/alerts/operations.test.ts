import { expect, onTestFinished, test, vi } from "vitest";
import { withServices } from "../../../src/app/services.js";
import { loadSettings } from "../../../src/config/settings.js";
import { createAlertListener } from "../../../src/features/alerts/listener.js";
import { tsOf } from "../../../src/slack/history.js";
import { key } from "../../../src/store/keys.js";
import { scenario } from "../../harness/scenario.js";
import { createWorld } from "../../harness/world.js";
import { pagesConfig } from "./support.js";

let lastMs = 0;

/** Hands intake a new message of the pager's. No worker runs, so what comes of it stays in the store. */
function post(services, text) {
  lastMs = Math.max(lastMs + 1, Date.now());
  const message = { ts: tsOf(lastMs), text, files: [], bot_id: "B0PAGER" };
  return createAlertListener(() => services)({ channel: "C0GENERAL", message });
}

async function runsOf({ store, directory }) {
  return (await store.readAll(await directory.live())).map(({ run }) => run);
}

const levels = Object.fromEntries(
  ["Critical", "Triggered"].map((level) => [
    level.toLowerCase(),
    { from: "B0PAGER", prompt: "Triage.", match: `${level}*` },
  ]),
);

scenario(
  "an update that fits no trigger gets a turn in each run that waits",
  { start: false, config: pagesConfig({}, { triggers: levels }) },
  async ({ folder, env, expect }) => {
    await withServices(loadSettings({ cwd: folder, env }), async (services) => {
      const turns = async () => (await runsOf(services)).map(({ alert }) => alert.unheard.at(-1).needsTurn);
      await post(services, "Critical: Errors");
      await post(services, "Triggered: Errors");
      await post(services, "Warning: Errors");
      expect(await turns()).toEqual([false, false]);

      const wait = { id: "call", calledAt: 1, note: "a change", since: 1, until: Date.now() + 60_000 };
      for (const { id } of await runsOf(services))
        await services.transactions.update(id, () => ({ change: { run: { wait } } }));
      await post(services, "No data: Errors");
      expect(await turns()).toEqual([true, true]);
    });
  },
);

scenario(
  "a refused alert is reported once, and uses up neither cooldown nor cap",
  { start: false, config: pagesConfig({ max_per_hour: 1 }) },
  async ({ slack, redis, folder, env, expect }) => {
    await withServices(loadSettings({ cwd: folder, env }), async (services) => {
      await redis.set(key.halted, 1);
      await post(services, "Errors");
      await post(services, "Other");
      expect(await redis.keys(key.once("alert:*"))).toHaveLength(2);

      await redis.del(key.halted);
      await post(services, "Errors");
      expect(await runsOf(services)).toMatchObject([{ prompt: expect.stringContaining("Errors") }]);
      expect(slack.findMessages()).toMatchObject([
        {
          text: expect.stringMatching(/could not start a run for an alert.*stopped all runs/s),
          notified: ["U0ANA", "U0BOB"],
        },
      ]);
    });
  },
);

// It changes the clock of the whole process, so it runs alone.
test("a trigger's hourly cap holds on a host whose clock is ahead", async () => {
  const world = await createWorld({ start: false, config: pagesConfig({ max_per_hour: 1 }) });
  onTestFinished(world.close);
  const onNewHost = (use) => withServices(loadSettings({ cwd: world.folder, env: world.env }), use);
  await onNewHost((services) => post(services, "Errors"));

  const hostNow = Date.now;
  vi.spyOn(Date, "now").mockImplementation(() => hostNow() + 2 * 3_600_000);
  onTestFinished(() => void vi.restoreAllMocks());
  await onNewHost(async (services) => {
    await post(services, "Disk low");
    expect(await runsOf(services)).toHaveLength(1);
  });
  expect(world.slack.findMessages("which is its limit")).toHaveLength(1);
});
