import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { pipeline } from "node:stream";
import { setTimeout } from "node:timers/promises";
import { Queue } from "bullmq";
import { expect, onTestFinished, test } from "vitest";
import { TurnTakingWorker } from "../../src/worker/runtime/taking-turns.js";
import { startRedis } from "../harness/redis.js";

/** The same Redis, with every reply a few milliseconds late. */
async function fromAfar(path: string) {
  async function* late(replies) {
    for await (const reply of replies) yield await setTimeout(3, reply);
  }
  const relay = createServer({ noDelay: true }, (client) =>
    pipeline(client, connect(path), late, client, () => {}),
  );
  await once(relay.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void relay.close());
  return { host: "127.0.0.1", port: (relay.address() as AddressInfo).port };
}

test("a worker that is further from Redis gets its share of the jobs", async () => {
  const server = await startRedis();
  onTestFinished(server.close);
  const connections = { near: { path: server.url }, far: await fromAfar(server.url) };
  const queue = new Queue("jobs", { connection: connections.near });
  onTestFinished(() => queue.close());

  const takers = [];
  const workers = Object.entries(connections).map(([name, connection]) => {
    // Like a run, a job outlasts the arrival of the next.
    const own = () => new Promise(() => takers.push(name));
    const worker = new TurnTakingWorker("jobs", own, { connection, concurrency: 100 }, 300);
    onTestFinished(() => worker.close(true));
    return worker;
  });

  for (let job = 1; job <= 10; job++) {
    const waiting = async () => (await queue.getWorkers()).filter(({ flags }) => flags.includes("b"));
    await expect.poll(waiting).toHaveLength(workers.length);
    await queue.add("job", {});
    await expect.poll(() => takers).toHaveLength(job);
  }
  // They alternate, unless this process is stalled for longer than a worker stands back.
  for (const name of Object.keys(connections)) {
    expect(takers.filter((taker) => taker === name).length).toBeGreaterThanOrEqual(3);
  }
});
