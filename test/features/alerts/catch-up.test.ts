import { withServices } from "../../../src/app/services.js";
import { loadSettings } from "../../../src/config/settings.js";
import { createRun } from "../../../src/operations/starting/create-run.js";
import { msOf } from "../../../src/slack/history.js";
import { key } from "../../../src/store/keys.js";
import { listeningStore } from "../../../src/store/listening.js";
import { scenario } from "../../harness/scenario.js";
import { SOON_AT_REST } from "../../harness/timing.js";
import { addWebhook, pagesConfig, statusOf } from "./support.js";

scenario(
  "missed alerts go oldest first across pages",
  { start: false, config: pagesConfig({ max_per_hour: 2 }), slack: { pageSize: 2 } },
  async (world) => {
    const { slack, agents, expect } = world;
    const fire = addWebhook(world);
    for (const host of [1, 2, 3, 4, 5]) await fire({ title: `db-${host}` });
    await world.start();
    await slack.waitForMessage("which is its limit");
    await Promise.all(["db-1", "db-2"].map((title) => agents.nextSession(title)));
    expect(agents.sessions).toHaveLength(2);
  },
);

const look = { reaction: "wave", prompt: "Look into this." };
const pages = pagesConfig().channels.C0GENERAL.triggers.pages;

scenario(
  "what people and senders did while all were down is taken once, even if Redis is then lost",
  {
    timing: SOON_AT_REST,
    start: false,
    config: pagesConfig({}, { triggers: { pages, look } }),
    slack: { retryDelaysMs: [] },
  },
  async (world) => {
    const { agents, redis, ana, bob, expect } = world;
    const fire = addWebhook(world);
    agents.onSession((session) => session.endsTurn());
    const slow = await bob.say("search is slow");
    await ana.say("only in Europe", { thread: slow });
    await ana.react(slow, "wave");
    await ana.mention("what changed today?");
    await ana.mention("sum this up", { thread: await bob.say("the deploy is late") });
    const alert = await fire();
    await fire();

    async function restart(title) {
      await world.start();
      await agents.nextSession(title);
      await expect.poll(world.isAtRest).toBe(true);
    }
    const prompts = ["Look into this.", "what changed today?", "sum this up", "CheckoutErrors"];
    await world.start();
    await Promise.all(prompts.map((prompt) => agents.nextSession(prompt)));
    await expect.poll(() => statusOf(alert)).toEqual(["white_check_mark"]);
    await expect.poll(world.isAtRest).toBe(true);
    await world.stop();
    await ana.react(await bob.say("first sentinel"), "wave");
    await restart("first sentinel");
    expect(agents.sessions).toHaveLength(5);

    await world.stop();
    await redis.flushall();
    await ana.mention("second sentinel");
    await restart("second sentinel");
    expect(agents.sessions.map((each) => each.accepted("user.message").length)).toEqual([1, 1, 1, 1, 1, 1]);
    expect(ana.privately()).toEqual([]);
  },
);

scenario(
  "an old alert that resolves in its thread while all are down still marks its request",
  { config: pagesConfig(), slack: { retryDelaysMs: [], clockSkewMs: -3_590_000 } },
  async (world) => {
    const { slack, agents } = world;
    const pager = slack.as(slack.addPerson("pager", { kind: "bot" }));
    const alert = await pager.alert({ text: "Critical: Errors" });
    (await agents.nextSession()).asks("bash", { command: "reboot" });
    const request = await slack.waitForMessage({ button: "Allow" });
    await world.stop();
    slack.settings.clockSkewMs = 60_000;
    await pager.alert({ text: "Resolved: Errors" }, { thread: alert });
    await world.start();
    await slack.waitForEdit(request, "The alert resolved");
  },
);

scenario(
  "after a long outage, an old alert starts nothing, and an old resolution still counts",
  { start: false, config: pagesConfig(), slack: { clockSkewMs: -3 * 3_600_000 } },
  async (world) => {
    const { slack, redis, expect } = world;
    const fire = addWebhook(world);
    const { ts } = await fire();
    const spec = { channel: slack.general.id, prompt: "Triage.", ts, threadTs: ts, once: [] };
    await withServices(loadSettings({ cwd: world.folder, env: world.env }), async (services) => {
      await createRun(services, { kind: "trigger", name: "pages" }, spec);
      await listeningStore(services).noteListening(msOf(ts) - 1);
    });
    slack.settings.clockSkewMs = -2 * 3_600_000;
    await fire({ title: "Stale" });
    await fire({ title: "[RESOLVED] CheckoutErrors" }, { thread_ts: ts });
    slack.settings.clockSkewMs = 0;
    await world.start();
    await slack.waitForMessage({ text: "The alert resolved" });
    expect(await redis.zcard(key.recent)).toBe(1);
  },
);

const MANY = Array.from({ length: 6 }, (_, index) => `C0PAGES${index}`);

scenario(
  "processes that start together read each channel once, and one that starts later reads it again",
  {
    start: false,
    config: { channels: Object.fromEntries(MANY.map((id) => [id, pagesConfig().channels.C0GENERAL])) },
    timing: { settleMs: 2_000 },
  },
  async ({ slack, redis, start, expect }) => {
    for (const index of MANY.keys()) slack.addChannel(`pages${index}`);
    const read = () =>
      slack.calls
        .flatMap(({ method, args }) => (method === "conversations.history" ? args.channel : []))
        .sort();
    await Promise.all([start("slack"), start("slack")]);
    await expect.poll(() => redis.keys("switchboard:alerts:*:read")).toHaveLength(MANY.length);
    await start("slack");
    await expect.poll(() => read().length).toBeGreaterThanOrEqual(2 * MANY.length);
    await expect.poll(() => redis.keys("switchboard:alerts:*:read-lock")).toEqual([]);
    expect(read()).toEqual([...MANY, ...MANY].sort());
  },
);
