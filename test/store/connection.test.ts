import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, rm, stat, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { Redis, RedisOptions } from "ioredis";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { locateRedis, openRedis, redisWarnings } from "../../src/store/connection.js";

async function newDataDir(name = "data") {
  const root = await mkdtemp(join(tmpdir(), "redis-test-"));
  onTestFinished(() => rm(root, { recursive: true, force: true }));
  return join(root, name);
}

async function locate(dataDir: string, own = false) {
  const location = await locateRedis({ dataDir }, { own });
  onTestFinished(location.stop);
  return location;
}

async function open(options: RedisOptions, failFast = false) {
  const redis = await openRedis(options, { failFast });
  onTestFinished(() => redis.disconnect());
  return redis;
}

const pidOf = async (redis: Redis) => Number(/process_id:(\d+)/.exec(await redis.info("server"))?.[1]);

/** A process that owns the private Redis, in a process group of its own, like a job in a terminal. */
async function startOwner(dataDir: string) {
  const script = `
    import { locateRedis } from ${JSON.stringify(new URL("../../src/store/connection.ts", import.meta.url))};
    await locateRedis({ dataDir: process.argv[1] }, { own: true });
    console.log("ready");
    process.stdin.resume();`;
  const owner = spawn(process.execPath, ["--import=tsx", "--input-type=module", "-e", script, dataDir], {
    detached: true,
  });
  onTestFinished(() => void owner.kill());
  await once(owner.stdout, "data");
  return owner;
}

describe("a Redis URL", () => {
  it.each([
    ["redis://cache", { host: "cache", port: 6379, db: 0 }],
    ["redis://:p%40ss@[::1]:7000/2", { host: "::1", port: 7000, db: 2, password: "p@ss" }],
    ["rediss://app:p@db.test", { username: "app", tls: { servername: "db.test" } }],
    ["/run/app/redis.sock", { path: "/run/app/redis.sock" }],
  ])("%s", async (redisUrl, options) => {
    expect((await locateRedis({ redisUrl, dataDir: "unused" })).options).toMatchObject(options);
  });

  it("is refused without being repeated", async () => {
    await expect(locateRedis({ redisUrl: "redis://a:hunter2/x@b", dataDir: "unused" })).rejects.toThrow(
      /^REDIS_URL must(?!.*hunter2)/,
    );
  });
});

describe("the private Redis", () => {
  it.each(["short", "long é".repeat(30)])("keeps its data, for this user alone, under %s", async (name) => {
    const dataDir = await newDataDir(name);
    const first = await locate(dataDir, true);
    const redis = await open(first.options);
    await redis.set("run", "kept");
    expect(await redisWarnings(redis)).toEqual([]);
    expect((await stat(dirname(first.options.path ?? ""))).mode & 0o077).toBe(0);
    await first.stop();
    await expect(open(first.options)).rejects.toThrow("Cannot connect to Redis at /");

    expect(await (await open((await locate(dataDir)).options)).get("run")).toBe("kept");
  });

  it("is one server when starts race, and has one owner", async () => {
    const dataDir = await newDataDir();
    const results = await Promise.allSettled([true, false, true, false].map((own) => locate(dataDir, own)));
    const located = results.flatMap((result) => (result.status === "fulfilled" ? [result.value] : []));
    const pids = await Promise.all(located.map(async ({ options }) => pidOf(await open(options))));

    expect(pids).toEqual([pids[0], pids[0], pids[0]]);
    expect(String(results.find((result) => result.status === "rejected")?.reason)).toContain(
      "Another `switchboard start` is using",
    );
  });

  it("is left running for its owner by other commands, even the one that started it", async () => {
    const dataDir = await newDataDir();
    const before = await locate(dataDir);
    const redis = await open((await locate(dataDir, true)).options);
    const pid = await pidOf(redis);
    await before.stop();
    await (await locate(dataDir)).stop();
    expect(await pidOf(redis)).toBe(pid);
  });

  it.each(["SIGINT", "SIGKILL"])(
    "outlives %s to its owner's process group, and is adopted",
    async (signal) => {
      const dataDir = await newDataDir();
      const owner = await startOwner(dataDir);
      const pid = await pidOf(await open((await locate(dataDir)).options));
      await expect(locate(dataDir, true)).rejects.toThrow("Another `switchboard start`");
      process.kill(-Number(owner.pid), signal);
      await once(owner, "exit");

      const heir = await locate(dataDir, true);
      expect(await pidOf(await open(heir.options))).toBe(pid);
      await heir.stop();
      await expect(open(heir.options)).rejects.toThrow("Cannot connect");
    },
  );

  it("is restarted when it dies; meanwhile one connection fails fast and the other waits", async () => {
    const { options } = await locate(await newDataDir(), true);
    const [fast, patient] = [await open(options, true), await open(options)];
    await patient.set("run", "kept");
    process.kill(await pidOf(patient), "SIGKILL");

    await expect(fast.set("run", "changed")).rejects.toThrow();
    expect(await patient.get("run")).toBe("kept");
    await expect.poll(() => fast.get("run")).toBe("kept");
  });

  it("says how to install a server", async () => {
    const dataDir = await newDataDir();
    vi.stubEnv("PATH", dataDir);
    onTestFinished(() => void vi.unstubAllEnvs());
    await expect(locate(dataDir, true)).rejects.toThrow(
      /Neither redis-server nor valkey-server.* install redis/,
    );
  });

  it("says why a server could not start", async () => {
    const dataDir = await newDataDir();
    await mkdir(join(dataDir, "redis"), { recursive: true });
    await writeFile(join(dataDir, "redis", "appendonly.aof"), "not a log\n");
    await expect(locate(dataDir)).rejects.toThrow(
      /exited as it started.*redis\.log ends with: .*append only/,
    );
  });
});

describe("a connection", () => {
  it("names a wrong password or database without showing the password", async () => {
    const { options } = await locate(await newDataDir());
    await expect(open({ ...options, username: "app", password: "hunter2" })).rejects.toThrow(
      /^(?!.*hunter2).*WRONGPASS/,
    );
    await expect(open({ ...options, db: 99 })).rejects.toThrow("out of range");
  });

  it("warns about a server that can lose data", async () => {
    const redis = await open((await locate(await newDataDir())).options);
    await redis.config("SET", "appendonly", "no");
    await redis.config("SET", "maxmemory-policy", "allkeys-lru");
    expect(await redisWarnings(redis)).toEqual([
      expect.stringContaining("appendonly yes"),
      expect.stringContaining("allkeys-lru"),
    ]);
  });
});
