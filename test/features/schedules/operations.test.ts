import { withServices } from "../../../src/app/services.js";
import { loadSettings } from "../../../src/config/settings.js";
import { eraseSchedules, manageSchedule, saveSchedule } from "../../../src/features/schedules/operations.js";
import { readSchedules } from "../../../src/features/schedules/store/schedules.js";
import { personActor } from "../../../src/operations/actor.js";
import { auditRows } from "../../e2e/approvals/support.js";
import { scenario } from "../../harness/scenario.js";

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
