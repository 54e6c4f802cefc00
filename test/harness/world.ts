import { mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Redis } from "ioredis";
import { stringify } from "yaml";
import { type RunningApp, startApp } from "../../src/app/app.js";
import { loadConfigInForce } from "../../src/app/config-in-force.js";
import { readConfig } from "../../src/app/config-reading.js";
import type { Role } from "../../src/config/settings.js";
import { startAgents } from "../../src/sandbox/agents/index.js";
import { DEFAULT_SETTINGS } from "../../src/sandbox/agents/settings.js";
import { type Channel, startSlack } from "../../src/sandbox/slack/index.js";
import { createLogger } from "../../src/support/log.js";
import { TIMING, type Timing } from "../../src/support/timing.js";
import { startRedis } from "./redis.js";
import { isWorkOwed } from "./rest.js";
import { BRISK, SCALED, TIME_SCALE } from "./timing.js";

type Agents = Awaited<ReturnType<typeof startAgents>>;
type Yaml = Record<string, unknown>;

export interface WorldOptions {
  transport?: "socket" | "http";
  /** The API's definition of the agent that the config calls `lead`. */
  agent?: Yaml | ((agents: Agents) => Yaml);
  /** More keys for `agents.lead` in the config, and for the config's top level. */
  lead?: Yaml | ((agents: Agents) => Yaml);
  config?: Yaml;
  env?: Record<string, string>;
  timing?: Partial<Timing>;
  /** Rate limits and locks as they are in production, for a test that is about them. */
  realRates?: boolean;
  slack?: Parameters<typeof startSlack>[0];
  agents?: Parameters<typeof startAgents>[0];
  /** False leaves it to the test to start the app. */
  start?: boolean;
}

export type World = Awaited<ReturnType<typeof createWorld>>;

/** A workspace with ana, bob and cat in it, an agents service, a Redis, and the app between them. */
export async function createWorld(options: WorldOptions = {}) {
  const timeScale = options.realRates ? 1 : TIME_SCALE;
  const scaledTiming = options.realRates ? undefined : SCALED;
  const [slack, agents, redisServer] = await Promise.all([
    startSlack({ timeScale, ...options.slack }),
    startAgents({ readsPerMinute: DEFAULT_SETTINGS.readsPerMinute * timeScale, ...options.agents }),
    startRedis(),
  ]);
  const resolve = (part: WorldOptions["agent"]) => (typeof part === "function" ? part(agents) : part);
  const lead = agents.addAgent({ name: "Lead", ...resolve(options.agent) });
  const environment = agents.addEnvironment();
  const [ana, bob, cat] = [slack.addPerson("ana"), slack.addPerson("bob"), slack.addPerson("cat")];

  const folder = mkdtempSync(join(tmpdir(), "switchboard-test-"));
  const leadConfig = { id: lead.id, environment: environment.id, ...resolve(options.lead) };
  /** Writes switchboard.yml. An app reads it when it starts or reloads. */
  function configure(config: Yaml = {}) {
    const all = { ...config, agents: { lead: leadConfig, ...(config.agents as Yaml) } };
    // In one step, so that a process that starts or reloads just now never reads half a file.
    writeFileSync(join(folder, "next.yml"), stringify(all));
    renameSync(join(folder, "next.yml"), join(folder, "switchboard.yml"));
  }
  configure(options.config);

  const env = {
    SLACK_BOT_TOKEN: slack.botToken,
    ...(options.transport === "http"
      ? { SLACK_SIGNING_SECRET: slack.signingSecret }
      : { SLACK_APP_TOKEN: slack.appToken }),
    SLACK_API_URL: slack.apiUrl,
    ANTHROPIC_API_KEY: agents.apiKey,
    ANTHROPIC_BASE_URL: agents.url,
    REDIS_URL: redisServer.url,
    PORT: "0",
    ...options.env,
  };
  const redis = new Redis(redisServer.url).on("error", () => {});
  const apps = new Set<RunningApp>();
  const logs: string[] = [];
  const log = createLogger("info", { write: (line) => logs.push(line) });
  const cleanUps: (() => unknown)[] = [];

  /** Starts the app inside the test's own process. */
  async function start(role: Role = "all") {
    // A thread would compile the schema's modules anew for each reload. Spawned processes do use one.
    const inForce = loadConfigInForce({ cwd: folder, env, role }, async (request) => readConfig(request));
    log.level = inForce.settings().env.logLevel;
    const app = await startApp({
      inForce,
      log,
      role,
      timing: { ...TIMING, ...BRISK, ...scaledTiming, ...options.timing },
    });
    apps.add(app);
    if (options.transport === "http" && role !== "worker")
      slack.deliverTo(`http://127.0.0.1:${app.port}/slack/events`);
    return app;
  }

  async function stop() {
    await Promise.all([...apps].map((app) => app.close()));
    apps.clear();
  }

  /** Ana, unless another is named, types `/agent run`; resolves once the session has the prompt. */
  async function run(
    prompt = "tidy the logs",
    { by = ana, channel = slack.general as Channel, flags = "" } = {},
  ) {
    await slack.as(by).command(`/agent run ${flags} ${prompt}`, { channel });
    const session = await agents.nextSession(prompt);
    const id = session.params.metadata?.switchboard_run as string;
    const card = await slack.waitForMessage({ text: `run ${id}`, channel, thread: null });
    return { id, session, card };
  }

  const app = options.start === false ? undefined : await start();
  return {
    slack,
    agents,
    redis,
    redisServer,
    lead,
    environment,
    folder,
    env,
    log,
    logs,
    app,
    configure,
    start,
    stop,
    run,
    scaledTiming,
    people: { ana, bob, cat },
    ana: slack.as(ana),
    bob: slack.as(bob),
    cat: slack.as(cat),
    /** Has `close` do this first. */
    onClose: (cleanUp: () => unknown) => cleanUps.push(cleanUp),
    /** Whether no run has an owner any more: no open stream, no job, and no wake still owed. */
    isAtRest: async () => agents.openStreams === 0 && !(await isWorkOwed(redis)) && agents.openStreams === 0,
    async close() {
      await Promise.all(cleanUps.map((cleanUp) => cleanUp()));
      await stop();
      redis.disconnect();
      await Promise.all([slack.close(), agents.close(), redisServer.close()]);
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
