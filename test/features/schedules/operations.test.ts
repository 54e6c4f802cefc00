import { withServices } from "../../../src/app/services.js";
import { loadSettings } from "../../../src/config/settings.js";
import { advanceSchedule } from "../../../src/features/schedules/fire.js";
import { storeConfigSchedules } from "../../../src/features/schedules/from-config.js";
import { eraseSchedules, manageSchedule, saveSchedule } from "../../../src/features/schedules/operations.js";
import { readSchedules, updateSchedule } from "../../../src/features/schedules/store/schedules.js";
import { personActor } from "../../../src/operations/actor.js";
import { createRun } from "../../../src/operations/starting/create-run.js";
import { auditRows } from "../../e2e/approvals/support.js";
import { scenario } from "../../harness/scenario.js";
import { scheduleSoon } from "../../harness/schedule.js";

scenario(
  "each change to a schedule has one entry, and an erasure deletes only its person's",
  { start: false },
  async (world) => {
    const { slack, redis, folder, env, expect } = world;
    const channel = slack.general.id;
    const request = { channel, cron: "0 9 * * *", timezone: "UTC", prompt: "sum up", options: {} };
    const [ana, bob] = [personActor("U0ANA"), personActor("U0BOB")];
    await withServices(loadSettings({ cwd: folder, env }), async (services) => {
      const [{ id }] = await Promise.all(
        [1, 2, 3].map(() => saveSchedule(services, ana, request, { once: "a" })),
      );
      await manageSchedule(services, ana, { verb: "pause", id, channel });
      await saveSchedule(services, bob, request, { once: "b" });
      expect(await eraseSchedules(services, ana.id)).toEqual([`schedule ${id} in ${channel} deleted`]);
    });
    expect(await readSchedules(redis)).toMatchObject([{ creator: bob.id }]);
    expect((await auditRows(world)).map(({ who, outcome }) => `${who} ${outcome.split(" ")[1]}`)).toEqual([
      "U0ANA create",
      "U0ANA pause",
      "U0BOB create",
      "operator delete",
    ]);
  },
);

scenario(
  "of two workers' configs the one loaded last wins, and no pause is lost",
  { start: false },
  async (world) => {
    const { redis, folder, env, expect } = world;
    function settingsWith(name: string) {
      const schedules = { [name]: { cron: "0 9 * * *", timezone: "UTC", prompt: "Sum up." } };
      world.configure({ channels: { C0GENERAL: { approvers: ["U0BOB"], schedules } } });
      return loadSettings({ cwd: folder, env });
    }
    const [older, newer] = [settingsWith("removed"), settingsWith("added")];
    const stored = async () => (await readSchedules(redis)).map(({ name, pause }) => [name, pause?.cause]);

    await withServices(older, async (services) => {
      const sync = (settings: typeof older, loadedAt: number) =>
        storeConfigSchedules({ ...services, ...settings }, loadedAt);
      await sync(older, 1);
      await updateSchedule(
        redis,
        "C0GENERAL:removed",
        (now) => now && { ...now, pause: { cause: "person", by: "U0BOB" } },
      );

      await sync(newer, 2);
      await sync(older, 1);
      expect(await stored()).toEqual([["added", undefined]]);

      // The older config's worker is restarted before it is replaced.
      await sync(older, 3);
      await sync(newer, 2);
      expect(await stored()).toEqual([["removed", "person"]]);
    });
  },
);

scenario(
  "a creator who has lost the right pauses a schedule, and Run now is refused at a cap",
  {
    start: false,
    config: { daily_budget_usd: 10, defaults: { starters: ["U0ANA", "U0CAT"] } },
    lead: { starters: ["U0ANA", "U0BOB"] },
  },
  async ({ slack, redis, folder, env, expect }) => {
    const channel = slack.general.id;
    await withServices(loadSettings({ cwd: folder, env }), async (services) => {
      for (const [id, creator] of [
        ["bobs", "U0BOB"],
        ["cats", "U0CAT"],
      ]) {
        await scheduleSoon(redis, 3_600_000, { id, channel, creator, prompt: "the report" });
        await updateSchedule(redis, id, (each) => each && { ...each, dueAt: services.sharedNow() });
        await advanceSchedule(services, id, new AbortController().signal);
      }
      expect(slack.findMessages().map(({ text }) => text)).toEqual([
        expect.stringMatching(/bobs.*is paused: it runs as @bob, who may no longer start/),
        expect.stringMatching(/cats.*is paused: it runs as @cat/),
      ]);
      expect(await services.directory.live()).toEqual([]);

      await scheduleSoon(redis, 3_600_000, { id: "anas", channel, creator: "U0ANA", prompt: "the report" });
      // Its last run is over, and is not what stands in the way.
      await updateSchedule(redis, "anas", (each) => each && { ...each, running: "expired" });
      await createRun(services, { kind: "schedule", name: "other" }, { channel, prompt: "spend", once: [] });
      await expect(
        manageSchedule(services, personActor("U0ANA"), { verb: "run", id: "anas", channel }),
      ).rejects.toMatchObject({ sentence: expect.stringContaining("daily cap") });
      expect((await readSchedules(redis)).filter(({ startingAt }) => startingAt)).toEqual([]);
    });
  },
);
