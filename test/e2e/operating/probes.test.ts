import { readFileSync } from "node:fs";
import { clearOfMidnight } from "../../harness/midnight.js";
import { scenario } from "../../harness/scenario.js";
import { audited, requestFor, ruled, runThatAsks } from "../approvals/support.js";

async function get({ port }, path, headers = {}) {
  const response = await fetch(`http://127.0.0.1:${port}${path}`, { headers });
  return `${response.status} ${(await response.text()).trim()}`;
}

/** The page as Prometheus reads it: each series, less the prefix, with its value. */
async function scrape({ port }) {
  const response = await fetch(`http://127.0.0.1:${port}/metrics`);
  if (!response.headers.get("content-type")?.startsWith("text/plain; version=0.0.4"))
    throw new Error("Prometheus would refuse this content type");
  const series = (await response.text()).matchAll(/^switchboard_(\S+) (\S+)$/gm);
  return Object.fromEntries([...series].map(([, name, value]) => [name, Number(value)]));
}

const counted = (figures) =>
  Object.fromEntries(
    Object.entries(figures).filter(([name, value]) => /^(runs|decisions)_/.test(name) && value),
  );

const logged = ({ logs }, word) =>
  logs.map((line) => JSON.parse(line).msg).filter((msg) => msg.includes(word));

scenario("with Redis down it is alive but not ready, and recovers by itself", async (world) => {
  const { app, redisServer, expect } = world;
  expect([await get(app, "/healthz"), await get(app, "/readyz")]).toEqual(["200 ok", "200 ok"]);

  await redisServer.kill();
  expect(await get(app, "/readyz")).toBe("503 Redis is down");
  expect(await get(app, "/healthz")).toBe("200 ok");
  // A zero would read as "nothing is waiting".
  const figures = await scrape(app);
  expect(figures).toMatchObject({ owned_runs: 0, 'ready{role="all"}': 0 });
  expect(figures).not.toHaveProperty("open_approvals");

  await redisServer.start();
  await expect.poll(() => get(app, "/readyz")).toBe("200 ok");
  await world.run();
  expect(logged(world, "Redis")).toEqual(["Redis is down", "Redis is back"]);
});

scenario("with the socket down intake is not ready, while a worker is", { start: false }, async (world) => {
  const { slack, expect } = world;
  const [intake, worker] = [await world.start("slack"), await world.start("worker")];
  expect(await get(intake, "/readyz")).toBe("200 ok");

  const reconnect = slack.hold("apps.connections.open", "before");
  slack.sockets.drop();
  await reconnect.reached;
  expect(await get(intake, "/readyz")).toBe("503 the Slack socket is down");
  expect([await get(intake, "/healthz"), await get(worker, "/readyz")]).toEqual(["200 ok", "200 ok"]);

  reconnect.release();
  await expect.poll(() => get(intake, "/readyz")).toBe("200 ok");
  expect(await scrape(intake)).toMatchObject({ 'reconnects_total{service="slack"}': 1 });
  await world.stop();
  expect(logged(world, "socket")).toEqual(["the Slack socket is down", "the Slack socket is back"]);
});

scenario(
  "in HTTP mode one port serves Slack and the probes, on loopback, and keeps the metrics to itself",
  { transport: "http" },
  async (world) => {
    const { app, slack, env, logs, expect } = world;
    const running = logs.map((line) => JSON.parse(line)).find(({ msg }) => msg === "Switchboard is running");
    expect(running.host).toBe("127.0.0.1");
    await world.run();
    expect(slack.sockets.count()).toBe(0);
    expect([await get(app, "/readyz?from=balancer"), await get(app, "/")]).toEqual([
      "200 ok",
      "404 not found",
    ]);

    expect(await get(app, "/metrics", { authorization: "Bearer " })).toMatch(
      /^403 .*SWITCHBOARD_METRICS_TOKEN/,
    );
    expect(await get(await world.start("worker"), "/metrics")).toMatch(/^200 .*spend_today_usd/s);

    Object.assign(env, { SWITCHBOARD_PUBLIC_URL: "https://switchboard.invalid" });
    expect(await get(await world.start("worker"), "/metrics")).toMatch(/^403 /);
  },
);

scenario(
  "with a token, the metrics need exactly that, and the probes nothing",
  { transport: "http", env: { SWITCHBOARD_METRICS_TOKEN: "s3cret" } },
  async ({ app, start, expect }) => {
    expect(await get(app, "/metrics", { authorization: "Bearer s3cret" })).toMatch(/^200 .*spend_today_usd/s);
    for (const authorization of ["", "s3cret", "Bearer s3cre", "Bearer s3cret2", "Bearer S3CRET"])
      expect(await get(app, "/metrics", { authorization })).toMatch(/^401 [^\n]*$/);
    expect(await get(await start("worker"), "/metrics")).toMatch(/^401 /);
    expect([await get(app, "/healthz"), await get(app, "/readyz")]).toEqual(["200 ok", "200 ok"]);
  },
);

scenario("the metrics in the manual follow a run from its start to its rest", async (world) => {
  const { app, slack, ana, expect } = world;
  const idle = { live_runs: 0, owned_runs: 0, open_approvals: 0, oldest_approval_age_seconds: 0 };
  expect(await scrape(app)).toMatchObject({ ...idle, spend_today_usd: 0, delivery_lag_seconds_count: 0 });

  const names = (text, pattern) =>
    [...text.matchAll(pattern)].map(([, name, type]) => `${name} ${type}`).sort();
  const manual = readFileSync(new URL("../../../docs/operating.md", import.meta.url), "utf8");
  expect(names(manual, /^\| `(\w+)` +\| (gauge|counter|histogram) /gm)).toEqual(
    names(await get(app, "/metrics"), /^# TYPE switchboard_(\w+) (\w+)$/gm),
  );

  await clearOfMidnight();
  const { session, card } = await world.run();
  session.spends(84);
  const askedAt = Date.now();
  const first = session.asks("bash", { command: "ls" });
  const firstCard = await slack.waitForMessage({ button: "Allow", thread: card });
  const shownAt = Date.now();
  const second = session.asks("bash", { command: "pwd" });
  const secondCard = await slack.waitForMessage({ text: "pwd", button: "Allow", thread: card });
  await expect.poll(() => scrape(app)).toMatchObject({ spend_today_usd: 0.84 });

  const scrapedAt = Date.now();
  const waiting = await scrape(app);
  expect(waiting).toMatchObject({ live_runs: 1, owned_runs: 1, open_approvals: 2 });
  expect(waiting.oldest_approval_age_seconds).toBeGreaterThanOrEqual((scrapedAt - shownAt) / 1000);
  expect(waiting.oldest_approval_age_seconds).toBeLessThanOrEqual((Date.now() - askedAt) / 1000);

  for (const request of [firstCard, secondCard]) await ana.click(request, "Allow");
  await Promise.all([first.answer, second.answer]);
  session.endsTurn();
  await expect.poll(() => scrape(app)).toMatchObject({ ...idle, spend_today_usd: 0.84 });
  const rested = await scrape(app);
  expect(counted(rested)).toEqual({
    'runs_started_total{origin="person"}': 1,
    'runs_finished_total{origin="person",outcome="done"}': 1,
    'decisions_total{via="people",result="allow"}': 2,
  });
  expect(rested).toMatchObject({ approval_wait_seconds_count: 2, 'ready{role="all"}': 1 });
  expect(rested.approval_wait_seconds_sum).toBeGreaterThanOrEqual((scrapedAt - shownAt) / 1000);
  expect(Object.keys(rested)).toEqual(Object.keys(waiting));
});

scenario(
  "a saved config takes effect with no command, and each ending and decision is counted once",
  { ...ruled([{ tool: "bash" }]), timing: { configMs: 100 } },
  async (world) => {
    const { app, agents, ana, lead, environment, expect } = world;
    const { call, session, card } = await runThatAsks(world, "ls");
    world.configure({ defaults: { aprovers: [] } });
    await expect.poll(() => scrape(app)).toMatchObject({ config_refused: 1 });
    const rules = [{ tool: "bash", commands: ["ls"], allow: true }, { tool: "bash" }];
    world.configure({ agents: { lead: { id: lead.id, environment: environment.id, rules } } });
    await expect(call.answer).resolves.toMatchObject({ result: "allow" });
    await expect
      .poll(async () => (await audited(world, "reload")).join())
      .toMatch(/^operator refused \(file.*aprovers.*operator reloaded \(file/);

    session.asks("bash", { command: "make" });
    await requestFor(world, "make");
    await ana.say("stop", { thread: card });
    agents.faults.next("sessions.create", 400);
    await ana.command("/agent run never begins");
    await expect.poll(() => scrape(app)).toMatchObject({ live_runs: 0, config_refused: 0 });
    await expect.poll(world.isAtRest).toBe(true);
    const figures = await scrape(app);
    expect(counted(figures)).toEqual({
      'runs_started_total{origin="person"}': 2,
      'runs_finished_total{origin="person",outcome="stopped"}': 1,
      'runs_finished_total{origin="person",outcome="not-started"}': 1,
      'decisions_total{via="rule",result="allow"}': 1,
      'decisions_total{via="stop",result="deny"}': 1,
    });
    expect(figures.approval_wait_seconds_count).toBe(2);
  },
);

scenario("the metrics count 429s and broken streams, and show the delay that they cause", async (world) => {
  const { app, slack, agents, expect } = world;
  agents.faults.next("sessions.create", { status: 429, retryAfterSeconds: 1 });
  const { session, card } = await world.run();
  const before = await scrape(app);

  slack.fail("chat.postMessage", { retryAfterSeconds: 2 });
  session.says("The logs are tidy.");
  await slack.waitForMessage({ text: "The logs are tidy.", thread: card });
  session.breakStreams("cut");

  await expect
    .poll(() => scrape(app))
    .toMatchObject({
      'rate_limited_total{service="slack"}': 1,
      'rate_limited_total{service="anthropic"}': 1,
      'reconnects_total{service="anthropic"}': 1,
      'reconnects_total{service="slack"}': 0,
      delivery_lag_seconds_count: before.delivery_lag_seconds_count + 1,
    });
  const after = await scrape(app);
  expect(after.delivery_lag_seconds_sum - before.delivery_lag_seconds_sum).toBeGreaterThanOrEqual(2);
});

scenario("the log names run and session, and no secret, prompt or tool input", async (world) => {
  const { slack, agents, ana, env, expect } = world;
  const { id, session, card } = await world.run("PRIVATE prompt");

  // What is logged is mostly failures, and the SDKs' errors carry their requests.
  slack.fail("chat.postMessage", "500");
  agents.faults.next("events.send", 500);
  session.uses("read", { file_path: "PRIVATE path" }, "PRIVATE result");
  const call = session.asks("bash", { command: "PRIVATE command" });
  await ana.click(await slack.waitForMessage({ button: "Allow", thread: card }), "Allow");
  await call.answer;
  session.breakStreams("bad-json");
  session.says("PRIVATE answer");
  session.endsTurn();
  await ana.say("PRIVATE reply", { thread: card });
  await session.nextMessage();
  await world.redisServer.kill();
  await ana.command("/agent run PRIVATE and not recorded");
  await ana.waitForPrivate("PRIVATE and not recorded");
  await world.redisServer.start();
  await expect.poll(() => logged(world, "Redis is back")).toHaveLength(1);
  await world.stop();

  const lines = world.logs.map((line) => JSON.parse(line));
  for (const line of lines)
    expect(Object.keys(line)).toEqual(expect.arrayContaining(["level", "time", "msg"]));
  const failures = ["stream broke", "a write to Slack failed", "a write to Anthropic failed"];
  for (const msg of ["session created", ...failures, "run let go"])
    expect(lines).toContainEqual(expect.objectContaining({ msg, run: id, session: session.id }));
  expect(lines).toContainEqual(expect.objectContaining({ level: "error", msg: "request not recorded" }));
  for (const secret of ["PRIVATE", env.SLACK_BOT_TOKEN, slack.appToken, env.ANTHROPIC_API_KEY])
    expect(world.logs.join("")).not.toContain(secret);
});
