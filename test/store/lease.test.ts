import { Redis } from "ioredis";
import { expect, onTestFinished, test } from "vitest";
import { key } from "../../src/store/keys.js";
import { createLeases, FencedError } from "../../src/store/lease.js";
import { readWholeLedger } from "../../src/store/ledger.js";
import { createRunStore, unborn } from "../../src/store/runs.js";
import { startRedis } from "../harness/redis.js";

import { aRun } from "../run/records.js";

const run = aRun();
const posted = (id: string) => ({
  id,
  keys: [],
  lane: "",
  where: { channel: "C0" },
  channel: "C0",
  attemptAt: 1,
  hash: "",
});

async function setUp() {
  const server = await startRedis();
  const redis = new Redis(server.url);
  onTestFinished(() => {
    redis.disconnect();
    return server.close();
  });
  const store = createRunStore(redis, 60_000);
  await store.write(unborn(run), {}, {});
  const take = createLeases(store);
  return { redis, store, read: () => store.read(run.id), take: () => take(run.id) };
}

test("an owner that has been replaced can write nothing, and learns so before any outside write", async () => {
  const { read, take } = await setUp();
  const old = await take();
  await old.ledger.save([posted("kept")]);
  const successor = await take();
  const snapshot = await read();

  for (const attempt of [
    () => old.check(),
    () => old.ledger.save([posted("late")]),
    () => old.ledger.remove("kept"),
    () => old.write(snapshot, { run: { crowded: true } }),
    () => old.rest(snapshot, undefined),
  ]) {
    await expect(attempt()).rejects.toThrow(FencedError);
  }
  expect(await read()).toEqual(snapshot);
  expect(await successor.ledger.load()).toEqual([posted("kept")]);
  expect(await successor.write(snapshot, { run: { crowded: true } })).toBe(true);
});

test("a sealed message is not loaded, is found by any of its items, and stays in the whole ledger", async () => {
  const { redis, take } = await setUp();
  const { ledger } = await take();
  const [open, packed] = [posted("open"), { ...posted("packed"), keys: ["a", "b"] }];
  await ledger.save([open, packed]);
  expect(await ledger.hasSealed()).toBe(false);

  const sealed = { ...packed, sealed: true };
  await ledger.save([sealed]);
  expect(await ledger.load()).toEqual([open]);
  expect(await ledger.findSealed(["a", "b", "c"])).toEqual([sealed]);
  expect(await readWholeLedger(redis, run.id)).toEqual([open, sealed]);

  const migrated = { ...posted("migrated"), keys: ["c"], sealed: true };
  await redis.hset(key.run(run.id, "ledger"), migrated.id, JSON.stringify(migrated));
  expect(await ledger.load()).toContainEqual(migrated);
  expect(await ledger.load()).toEqual([open]);
  expect(await ledger.findSealed(["c"])).toEqual([migrated]);
});

test("a run cannot come to rest over a change that its owner has not seen", async () => {
  const { store, read, take } = await setUp();
  const lease = await take();
  const seen = await read();
  await store.write(seen, { run: { crowded: true } }, {});
  expect(await lease.rest(seen, undefined)).toBe(false);

  expect(await lease.rest(await read(), undefined)).toBe(true);
  expect(await take()).toBeUndefined();
  await store.write(await read(), { run: { crowded: false } }, {});
  expect(await take()).toBeDefined();
});
