import { withServices } from "../../../src/app/services.js";
import { loadSettings } from "../../../src/config/settings.js";
import { recovery } from "../../../src/features/recovery/index.js";
import { listSuspects } from "../../../src/features/recovery/lost.js";
import { rebuild } from "../../../src/features/recovery/rebuild.js";
import { readEra } from "../../../src/store/era.js";
import { DAY_MS, key } from "../../../src/store/keys.js";
import { createSweep } from "../../../src/worker/sweep.js";
import { scenario } from "../../harness/scenario.js";
import { startInCi } from "../follow/support.js";
import { snapshotOf } from "./support.js";

scenario(
  "the sweep reaches old runs now and then, and only our own card proves or rebuilds a lost one",
  async (world) => {
    const { slack, agents, redis, folder, env, expect } = world;
    const [old, lost, released] = [
      await world.run("old"),
      await world.run("lost"),
      await world.run("released"),
    ];
    old.session.endsTurn();
    await slack.waitForEdit(old.card, "Done");
    await slack.waitForEdit(lost.card, "Console");
    await expect.poll(() => redis.hexists(key.run(old.id, "run"), "rested")).toBe(1);
    await snapshotOf(world);
    await world.stop();

    const stored = JSON.parse((await redis.hget(key.run(old.id, "run"), "data")) as string);
    await redis.hset(
      key.run(old.id, "run"),
      "data",
      JSON.stringify({ ...stored, createdAt: Date.now() - 5 * DAY_MS }),
    );
    await redis.zadd(key.recent, Date.now() - 5 * DAY_MS, old.id);
    old.session.backdate(5 * DAY_MS);
    old.session.messageInConsole("go on");
    const labels = lost.session.params.metadata;
    const copy = await slack.as(slack.addPerson("other", { kind: "bot" })).say("a copy of the card");
    copy.metadata = {
      event_type: "switchboard_message",
      event_payload: { ...lost.card.metadata?.event_payload, run: "0123456789" },
    };
    const borneOutByAnother = startInCi(world, "one", {
      metadata: { ...labels, switchboard_run: "0123456789" },
    });

    await withServices(loadSettings({ cwd: folder, env }), async (services) => {
      async function sweep(...turns: string[]) {
        await redis.del(turns.map((turn) => `switchboard:turn:${turn}`));
        await createSweep([recovery]).run(services, new AbortController().signal);
      }
      await redis.set("switchboard:turn:full-sweep", 1);
      await sweep("sweep");
      expect(await redis.zscore(key.live, old.id)).toBeNull();
      await sweep("sweep", "full-sweep");
      expect(await redis.zscore(key.live, old.id)).not.toBeNull();
      expect((await readEra(redis))?.loss).toBeUndefined();

      await redis.del(key.allOfRun(lost.id));
      await sweep("sweep");
      const loss = (await readEra(redis))?.loss;
      expect(loss).toMatchObject({ stage: "mending" });

      const impostor = startInCi(world, "two", { metadata: labels });
      await redis.del(key.allOfRun(released.id));
      delete released.card.metadata.event_payload.entry;
      delete released.session.state.metadata.switchboard_installation;
      const posingAsReleased = startInCi(world, "three", {
        metadata: { switchboard_run: lost.id, slack_channel: labels?.slack_channel },
      });
      const suspects = await listSuspects(services, 0);
      const outcomes = await rebuild(services, suspects, { who: "operator", loss: async () => loss });
      expect(Object.fromEntries(suspects.map(({ id }, index) => [id, outcomes[index].kind]))).toEqual({
        [lost.session.id]: "rebuilt",
        [borneOutByAnother.id]: "no-card",
        [impostor.id]: "no-card",
        [posingAsReleased.id]: "no-card",
        [released.session.id]: "first-release",
      });
      expect(agents.sessions.filter(({ interrupted }) => interrupted)).toEqual([released.session]);
    });
  },
);
