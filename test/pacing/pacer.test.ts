import { randomUUID } from "node:crypto";
import { Redis } from "ioredis";
import { afterAll, describe, it } from "vitest";
import { createPacer, type Pacer } from "../../src/pacing/pacer.js";
import type { RateLimit } from "../../src/pacing/rate-limits.js";
import { PRIORITY, type Priority } from "../../src/run/delivery.js";
import { key } from "../../src/store/keys.js";
import { startRedis } from "../harness/redis.js";

const server = await startRedis();
const connections = [new Redis(server.url), new Redis(server.url)];
/** Two processes' pacers. */
const [one, other] = connections.map((redis) => createPacer(redis)) as [Pacer, Pacer];
const { request, answer, result, progress } = PRIORITY;

afterAll(() => {
  for (const connection of connections) connection.disconnect();
  return server.close();
});

const budget = (burst: number, perMinute: number) => ({ name: randomUUID(), burst, perMinute });
/** So slow to refill that only its burst counts. */
const bucket = (burst: number) => budget(burst, 0.01);

/** Whether a slot is granted without a wait. Redis answers in order, so a later grant proves that none is coming. */
async function isGranted(pacer: Pacer, budgets: RateLimit[], priority: Priority) {
  const giveUp = new AbortController();
  const asking = pacer.take(budgets, priority, giveUp.signal).then(
    () => true,
    () => false,
  );
  await pacer.take([bucket(1)], request);
  await new Promise(setImmediate);
  giveUp.abort();
  return asking;
}

async function drain(pacer: Pacer, from: RateLimit, priority: Priority) {
  let granted = 0;
  while (await isGranted(pacer, [from], priority)) granted++;
  return granted;
}

describe.concurrent("the pacer", () => {
  it("gives two processes one burst between them", async ({ expect }) => {
    const shared = bucket(10);
    const [mine, theirs] = await Promise.all([drain(one, shared, request), drain(other, shared, request)]);
    expect(mine + theirs).toBe(10);
  });

  it("holds two processes to one rate", async ({ expect }) => {
    const shared = budget(2, 1_200);
    const startedAt = performance.now();
    await Promise.all(
      [one, other].flatMap((pacer) => Array.from({ length: 6 }, () => pacer.take([shared], request))),
    );
    expect(performance.now() - startedAt).toBeGreaterThanOrEqual(10 * 50 - 5);
  });

  it("keeps part of a burst from each lower priority", async ({ expect }) => {
    const shared = bucket(10);
    const granted = [];
    for (const priority of [progress, result, answer, request])
      granted.push(await drain(one, shared, priority));
    expect(granted).toEqual([5, 1, 3, 1]);
  });

  it("holds lower priorities back, in every process, while a higher one waits", async ({ expect }) => {
    const shared = bucket(10);
    await drain(one, shared, answer);
    // The bucket fills up before the answer that found it empty comes back.
    await connections[0].hset(key.rateLimit(shared.name), "tokens", 10);
    expect(await isGranted(other, [shared], progress)).toBe(false);
    expect(await isGranted(other, [shared], request)).toBe(true);
    expect(await isGranted(other, [shared], result)).toBe(false);

    expect(await isGranted(other, [shared], answer)).toBe(true);
    expect(await isGranted(one, [shared], result)).toBe(true);
  });

  it("takes from all of a call's budgets or from none", async ({ expect }) => {
    const [channel, workspace] = [bucket(1), bucket(3)];
    expect(await isGranted(one, [channel, workspace], request)).toBe(true);
    expect(await isGranted(one, [channel, workspace], request)).toBe(false);
    expect(await drain(other, workspace, request)).toBe(2);
  });

  it("does not let a request that waits on one channel hold back another", async ({ expect }) => {
    const [busy, quiet, workspace] = [bucket(1), bucket(2), bucket(10)];
    await one.take([busy, workspace], request);
    expect(await isGranted(one, [busy, workspace], request)).toBe(false);
    expect(await isGranted(other, [quiet, workspace], progress)).toBe(true);
  });

  it("makes every process wait out a 429, on that budget alone", async ({ expect }) => {
    const [refused, unrelated] = [bucket(10), bucket(10)];
    const startedAt = performance.now();
    await one.pause(refused, 500);
    expect(await isGranted(other, [unrelated], request)).toBe(true);
    await other.take([refused], request);
    expect(performance.now() - startedAt).toBeGreaterThanOrEqual(500 - 5);
  });
});
