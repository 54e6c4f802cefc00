import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Redis } from "ioredis";
import { runCommand, startProcess } from "../../harness/process.js";
import { scenario } from "../../harness/scenario.js";

const stopped = { start: false };

scenario(
  "every missing or wrong setting is named at once, before anything connects",
  stopped,
  async (world) => {
    const { slack, agents, folder, expect } = world;
    world.configure({ defaults: { budget_ust: 5, approvers: ["@ana"] } });
    writeFileSync(join(folder, ".env"), "PORT=eighty\nLOG_LEVEL=loud\n");
    const env = {
      ANTHROPIC_API_KEY: "",
      SLACK_APP_TOKEN: slack.botToken,
      PORT: undefined,
      REDIS_URL: undefined,
    };

    const { code, stdout, stderr } = await runCommand(world, ["start"], { env });
    expect({ code, stdout }).toEqual({ code: 1, stdout: "" });
    expect(stderr.trimEnd().split("\n")).toEqual(
      [
        /^These settings need attention/,
        /ANTHROPIC_API_KEY is not set/,
        /SLACK_APP_TOKEN must be an app-level token/,
        /PORT must be a port number/,
        /LOG_LEVEL must be/,
        /switchboard\.yml:\d+.*budget_ust.*budget_usd/,
        /switchboard\.yml:\d+.*approvers/,
      ].map((pattern) => expect.stringMatching(pattern)),
    );
    expect(stderr).not.toContain(slack.botToken);
    expect([slack.calls, agents.calls, existsSync(join(folder, ".switchboard"))]).toEqual([[], [], false]);
  },
);

scenario(
  "a revoked token or a taken port is named, but a worker starts while Slack is out of reach",
  stopped,
  async (world) => {
    const { slack, env, expect } = world;
    const good = { ...env };
    for (const [role, variable, token] of [
      ["all", "SLACK_BOT_TOKEN", "xoxb-revoked"],
      ["all", "SLACK_APP_TOKEN", "xapp-revoked"],
      ["worker", "SLACK_BOT_TOKEN", "xoxb-revoked"],
    ] as const) {
      env[variable] = token;
      await expect(world.start(role)).rejects.toThrow(`Slack does not accept ${variable} (invalid_auth)`);
      Object.assign(env, good);
    }

    // It may have runs to stop.
    slack.chaos(() => "500");
    const { port } = await world.start("worker");
    expect((await fetch(`http://127.0.0.1:${port}/readyz`)).status).toBe(200);

    slack.chaos(undefined);
    env.PORT = String(port);
    await expect(world.start()).rejects.toThrow(/cannot be used \(EADDRINUSE\)\. Set PORT/);
  },
);

scenario("the private Redis lives as long as the app, and its data longer", stopped, async (world) => {
  const { slack, ana, folder, env, expect } = world;
  env.REDIS_URL = "";
  const socket = join(folder, ".switchboard/redis/redis.sock");
  /** The private server's INFO, or undefined when none is running. */
  async function serverInfo(thenStop = false) {
    const redis = new Redis(socket, { retryStrategy: () => null }).on("error", () => {});
    const info = await redis.info().catch(() => undefined);
    if (thenStop) await redis.shutdown().catch(() => {});
    redis.disconnect();
    return info;
  }
  // It would outlive an app that a failed test kills.
  world.onClose(() => serverInfo(true));

  const app = await startProcess(world);
  expect(await serverInfo()).toMatch(/tcp_port:0\r.*aof_enabled:1/s);
  const { id, session, card } = await world.run();
  const call = session.asks("bash", { command: "rm old.log" });
  const request = await slack.waitForMessage({ button: "Allow", thread: card });

  expect((await runCommand(world, ["runs", "list"])).stdout).toContain(id);
  await expect(world.start()).rejects.toThrow("Another `switchboard start` is using");
  expect(await serverInfo()).toBeDefined();

  expect(await app.kill("SIGINT")).toBe(0);
  expect(await serverInfo()).toBeUndefined();
  expect(world.logs.map((line) => JSON.parse(line).level)).toEqual(world.logs.map(() => "info"));

  await world.start();
  await ana.click(request, "Allow");
  await expect(call.answer).resolves.toMatchObject({ result: "allow" });
  await slack.waitForEdit(request, "Allowed by @ana");
  await world.stop();
});
