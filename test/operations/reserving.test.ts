import { withServices } from "../../src/app/services.js";
import { loadSettings } from "../../src/config/settings.js";
import { personActor } from "../../src/operations/actor.js";
import { admitWork } from "../../src/operations/reserving.js";
import type { Services } from "../../src/operations/services.js";
import { createRun } from "../../src/operations/starting/create-run.js";
import { raiseBudget } from "../../src/operations/steering/raise.js";
import { steerRun } from "../../src/operations/steering/steer.js";
import type { Run } from "../../src/run/run.js";
import { key } from "../../src/store/keys.js";
import { createLeases } from "../../src/store/lease.js";
import { clearOfMidnight } from "../harness/midnight.js";
import { scenario } from "../harness/scenario.js";
import { ANA, aRun } from "../run/records.js";

/** Two processes' services, with no worker to change what they record. */
function withTwo(name: string, config, body) {
  scenario(name, { start: false, config }, async (world) => {
    await clearOfMidnight();
    const settings = loadSettings({ cwd: world.folder, env: world.env });
    await withServices(settings, (one) =>
      withServices(settings, async (other) => {
        const start = (number: number, spec = {}) =>
          createRun(
            number % 2 ? one : other,
            { kind: "person" },
            { channel: world.slack.general.id, prompt: "work", requester: ANA, once: [], ...spec },
          );
        await body({ ...world, one, other, start });
      }),
    );
  });
}

async function atOnce<T>(count: number, act: (number: number) => Promise<T>) {
  const results = await Promise.allSettled(Array.from({ length: count }, (_, number) => act(number)));
  return {
    done: results.flatMap((result) => (result.status === "fulfilled" ? [result.value] : [])),
    refused: results.flatMap((result) => (result.status === "rejected" ? result.reason.code : [])),
  };
}

/** As its owner leaves it once it has spent this much. */
async function finish({ transactions, store }: Services, { id }: Run, costCents: number) {
  await transactions.update(id, ({ run, inbox }) => ({
    change: {
      run: { reservedToCents: undefined, summary: { ...run.summary, status: "done", costCents } },
      done: inbox.map((each) => each.id),
    },
  }));
  return (await store.read(id)).run;
}

const reply = (services: Services, run: Run) =>
  steerRun(services, run, personActor(ANA.id), {
    text: "go on",
    files: [],
    ts: "2.0",
    said: { thread: "main", threadTs: "1.0", ts: "2.0" },
    once: `reply:${run.id}`,
  });

withTwo(
  "an API client cannot take all the workspace's places",
  { limits: { runs_per_person: 2, live_runs: 4 } },
  async ({ one, start, slack, expect }) => {
    const asClient = (name) =>
      createRun(one, { kind: "client", name }, { channel: slack.general.id, prompt: "work", once: [] });
    const { done, refused } = await atOnce(10, () => asClient("ci"));
    expect(refused).toEqual(Array(8).fill("runs_per_person"));
    await expect(start(0)).resolves.toBeDefined();
    await expect(asClient("nightly")).resolves.toBeDefined();
    await finish(one, done[0], 1);
    await expect(asClient("ci")).resolves.toBeDefined();
  },
);

withTwo(
  "of fifty starts at once, as many run as a person may have",
  { limits: { runs_per_person: 3 } },
  async ({ start, expect }) => {
    const { done, refused } = await atOnce(50, start);
    expect(done).toHaveLength(3);
    expect(refused).toEqual(Array(47).fill("runs_per_person"));
  },
);

withTwo(
  "ten schedules that are due together share the cap, and the last gets what is left",
  { daily_budget_usd: 25 },
  async ({ one, other, slack, expect }) => {
    const { done, refused } = await atOnce(10, (number) =>
      createRun(
        number % 2 ? one : other,
        { kind: "schedule", name: `s${number}` },
        { channel: slack.general.id, prompt: "sum up", once: [] },
      ),
    );
    expect(done.map(({ budgetCents }) => budgetCents).sort((a, b) => a - b)).toEqual([500, 1_000, 1_000]);
    expect(refused).toEqual(Array(7).fill("daily_cap"));
  },
);

withTwo(
  "a request that comes twice, and takes the last place, is not refused for it",
  { limits: { live_runs: 1 } },
  async ({ start, expect }) => {
    const { done, refused } = await atOnce(4, (number) => start(number, { once: ["the message"] }));
    expect([done.filter(Boolean).length, refused]).toEqual([1, []]);
  },
);

withTwo(
  "replies to five resting runs wake as many as may be live, and the others are refused by name",
  { limits: { live_runs: 2 } },
  async ({ one, other, start, expect }) => {
    const resting: Run[] = [];
    for (let number = 0; number < 5; number++) resting.push(await finish(one, await start(number), 1));
    const { done, refused } = await atOnce(5, (number) => reply(number % 2 ? one : other, resting[number]));
    expect([done.length, refused]).toEqual([2, Array(3).fill("live_runs")]);
  },
);

withTwo(
  "raises and replies take only what is left",
  { defaults: { daily_budget_usd: 30 } },
  async ({ one, other, start, expect }) => {
    const resting = await finish(one, await start(0), 200);
    const working = [await start(1), await start(2)];
    const { refused } = await atOnce(2, (number) =>
      raiseBudget(number ? one : other, working[number], personActor(ANA.id), "50"),
    );
    const inboxes = (await one.store.readAll(working.map(({ id }) => id))).flatMap(({ inbox }) => inbox);
    expect(inboxes.filter(({ type }) => type === "raise")).toMatchObject([{ cents: 1_800 }]);
    expect(refused).toEqual(["channel_daily_cap"]);
    await expect(reply(one, resting)).rejects.toMatchObject({
      sentence: expect.stringMatching(/not sent.*this channel's daily cap of \$30 is reserved/),
    });

    await finish(one, working[0], 100);
    await finish(one, working[1], 2_400);
    await reply(one, resting);
    expect((await one.store.read(resting.id)).run.reservedToCents).toBe(500);
  },
);

withTwo("a start that the halt overtakes is not committed", {}, async ({ one, other, expect }) => {
  const grant = await admitWork(one, { channel: "C0GENERAL" }, 1_000);
  await other.directory.setHalted(true);
  expect(await one.transactions.create(aRun(), grant.change, [])).toBe("stale");
});

withTwo(
  "a run that expires, or cannot be read, leaves nothing reserved",
  {},
  async ({ one, redis, start, expect }) => {
    const [expired, unreadable] = [await start(0), await start(1)];
    const take = createLeases(one.store);
    await redis.del(key.allOfRun(expired.id));
    await take(expired.id);
    expect(await redis.hget(key.reserved, "cents:workspace")).toBe("1000");
    await (await take(unreadable.id)).abandon();
    expect(await redis.exists(key.reserved, key.reservations)).toBe(0);
  },
);
