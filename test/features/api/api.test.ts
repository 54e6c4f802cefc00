import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { readAudit } from "../../../src/store/audit.js";
import { reloadWith } from "../../e2e/reload/support.js";
import { runCommand } from "../../harness/process.js";
import { scenario } from "../../harness/scenario.js";
import { apiConfig, clientOf, RUNBOOKS, TOKENS, WITH_API } from "./support.js";

scenario("a client starts a run, learns of a denial, and asks again", WITH_API, async (world) => {
  const { app, slack, agents, ana, bob, expect } = world;
  const ci = clientOf(app);
  const { id, ...started } = await ci.start("deploy build 42 <!channel>");
  expect(started).toMatchObject({ http: 201, state: "starting", outcome: null, budget_usd: 5 });
  const session = await agents.nextSession("deploy build 42");
  const card = await slack.waitForMessage({ text: "started by API client ci", thread: null });
  expect(card.notified).toEqual([]);

  const call = session.asks("bash", { command: "./deploy" });
  const request = await slack.waitForMessage({ button: "Allow", thread: card });
  expect(await ci.read(id)).toMatchObject({ state: "needs_decision", outcome: null, calls: { open: 1 } });
  const gus = slack.as(slack.addPerson("gus", { kind: "guest" }));
  for (const stranger of [bob, gus]) await stranger.click(request, "Allow");
  await Promise.all([bob.waitForPrivate("ana"), gus.waitForPrivate("Guests")]);
  await ana.click(request, "Deny with reason");
  await ana.form("Reason");
  await ana.submit({ text: "There is a freeze." });
  await call.answer;

  const waiting = ci.wait(id);
  session.uses("bash", { command: "git status" }, "clean");
  session.spends(42);
  session.says(`${"Not deployed. ".repeat(2)}The key is ghp_${"a".repeat(36)}.`);
  session.endsTurn();
  const denied = await waiting;
  expect(denied).toMatchObject({
    state: "finished",
    outcome: "denied",
    answer: expect.stringMatching(/^Not deployed/),
    cost_usd: 0.42,
    calls: { allowed: 0, denied: 1, open: 0 },
    denials: [{ tool: "bash", target: "./deploy", by: "person", reason: "There is a freeze." }],
    url: expect.stringContaining(`thread_ts=${card.ts}&cid=C0GENERAL`),
  });
  expect(denied.answer).not.toContain("a".repeat(36));

  // Neither the last turn's answer nor its denial may pass for the next one's.
  await world.stop();
  const intake = clientOf(await world.start("slack"));
  for (const _ of [1, 2])
    expect(await intake.say(id, "try <again>", "again")).toMatchObject({
      http: 202,
      state: "working",
      answer: null,
    });
  await world.start("worker");
  expect((await session.nextMessage()).text).toContain("try <again>");
  await slack.waitForMessage({ text: "API client ci writes: try <again>", thread: card });
  session.writesOutput("log.txt", "ok", { lagMs: 0 });
  session.says("Deployed.");
  session.endsTurn();
  expect(await intake.wait(id)).toMatchObject({ outcome: "done", answer: "Deployed.", denials: [] });
  await expect.poll(() => intake.read(id), { interval: 200 }).toMatchObject({ files: ["log.txt"] });
  expect(session.accepted("user.message")).toHaveLength(2);
  expect(world.logs.join("")).not.toContain(TOKENS.CI_TOKEN);
});

scenario("a client never decides, and touches only its own runs", WITH_API, async (world) => {
  const { app, slack, agents, redis, expect } = world;
  const [ci, cron] = [clientOf(app), clientOf(app, TOKENS.CRON_TOKEN)];
  const [{ id }, anas] = await Promise.all([ci.start("migrate"), world.run()]);
  for (const [client, other] of [
    [cron, id],
    [ci, anas.id],
    [ci, "0000000000"],
  ]) {
    const answers = await Promise.all([client.read(other), client.say(other, "go"), client.stop(other)]);
    for (const answer of answers) expect(answer).toMatchObject({ http: 404, code: "unknown_run" });
  }

  const session = await agents.nextSession("migrate");
  const question = session.callsCustom("ask_human", { question: "Drop the table?" });
  await slack.waitForMessage({ text: "Drop the table?" });
  await ci.say(id, "yes");
  await expect.poll(() => slack.findMessages({ text: "is held" })).toHaveLength(1);
  expect(question.stage).toBe("result");

  expect(await ci.stop(id)).toMatchObject({ http: 202, outcome: null });
  expect(await ci.wait(id)).toMatchObject({ outcome: "stopped", answer: null, denials: [] });
  expect(await ci.stop(id)).toMatchObject({ http: 202, outcome: "stopped" });
  await slack.waitForMessage({ text: /To API client ci: .*your message was not sent/ });
  await slack.waitForMessage({ text: "Not run: cancelled by API client ci's Stop" });
  const audited = [];
  for await (const row of readAudit(redis)) if (row.who === "client:ci") audited.push(row.action);
  expect(audited).toEqual(["start", "stop"]);
});

scenario(
  "what `auto` denies is a denial, a refused message a failure, and a run whose channel is gone stays stopped",
  WITH_API,
  async (world) => {
    const { app, slack, agents, expect } = world;
    const ci = clientOf(app);
    const { id } = await ci.start("clean up");
    const session = await agents.nextSession("clean up");
    session.asks("bash", { command: "rm -rf /" }, { permission: "deny", auto: "high_risk" });
    session.says("I may not.");
    session.endsTurn();
    expect(await ci.wait(id)).toMatchObject({
      outcome: "denied",
      denials: [{ tool: "bash", by: "elsewhere" }],
    });

    agents.faults.next("events.send", 413);
    await ci.say(id, "and this");
    expect(await ci.wait(id)).toMatchObject({
      outcome: "failed",
      answer: null,
      detail: expect.stringContaining("too large"),
    });

    const { id: unseen } = await ci.start("tidy");
    const tidying = await agents.nextSession("tidy");
    slack.archive(slack.general);
    tidying.says("Is anybody there?");
    expect(await ci.wait(unseen)).toMatchObject({ outcome: "stopped" });
    await ci.say(unseen, "go on");
    expect(await ci.request(`/runs/${unseen}?wait=20s`)).toMatchObject({ outcome: "stopped" });
  },
);

scenario("one key gives one run, across processes, and only for one body", WITH_API, async (world) => {
  const { app, agents, redis, expect } = world;
  const clients = [clientOf(app), clientOf(await world.start("slack"))];
  const [ci] = clients;
  const answers = await Promise.all(
    Array.from({ length: 50 }, (_, at) => clients[at % 2].start("ship", {}, "build-7")),
  );
  expect([...new Set(answers.map(({ http, id }) => `${http} ${id}`))]).toEqual([`201 ${answers[0].id}`]);
  expect(await ci.start("ship it", {}, "build-7")).toMatchObject({ http: 422, code: "key_reused" });
  const crons = await clientOf(app, TOKENS.CRON_TOKEN).start("ship", {}, "build-7");
  expect(crons.id).not.toBe(answers[0].id);

  await redis.set("switchboard:halted", 1);
  const reordered = { prompt: "ship", channel: "C0GENERAL" };
  expect(await ci.post("/runs", reordered, "build-7")).toMatchObject({ http: 201, id: answers[0].id });
  expect(await ci.start("ship", {}, "build-8")).toMatchObject({ http: 409, code: "halted" });
  await redis.del("switchboard:halted");
  await expect.poll(() => agents.sessions.length).toBe(2);
  expect(await redis.zcard("switchboard:recent")).toBe(2);
});

scenario(
  "bad requests get problems that name the cause, and start nothing",
  { env: TOKENS, start: false },
  async (world) => {
    const { lead, environment, redis, expect } = world;
    const agents = { root: { id: lead.id, environment: environment.id } };
    world.configure({ ...apiConfig({}, { agent: "root", daily_budget_usd: 5 }), agents, runbooks: RUNBOOKS });
    const app = await world.start();
    const ci = clientOf(app);
    const raw = (body, headers = {}) =>
      ci.request("/runs", { method: "POST", body, headers, duplex: "half" });
    const huge = JSON.stringify({ channel: "C0GENERAL", prompt: "x".repeat(1_100_000) });

    for (const [send, status, code, cause] of [
      [() => clientOf(app, "").start("go"), 401, "bad_token", "Bearer"],
      [() => clientOf(app, `${TOKENS.CI_TOKEN}c`).read("1"), 401, "bad_token", "Bearer"],
      [() => ci.start("go", { channel: "C0OTHER" }), 403, "not_listed", "C0OTHER"],
      [() => ci.start("go", { agent: "root" }), 422, "unknown_agent", "lead"],
      [() => ci.start("go", { budget_usd: 5.01 }), 422, "budget_too_high", "$5"],
      [() => ci.start("go", { budget_usd: 0.001 }), 422, "invalid_request", "budget_usd"],
      [() => ci.start("go", { repos: ["a&b"] }), 422, "unknown_repository", "a&b"],
      [() => ci.start("go", { requester: "U0ANA" }), 422, "invalid_request", "requester"],
      [() => ci.start("go", { runbook: "ship" }), 422, "invalid_request", "not both"],
      [() => ci.start(undefined, { runbook: "ship" }), 422, "bad_params", "build"],
      [() => ci.start(undefined, { runbook: "wipe" }), 422, "unknown_agent", "root"],
      [() => ci.start(" "), 422, "invalid_request", "prompt"],
      [() => ci.start("x".repeat(40_001)), 422, "too_long", "40000"],
      [() => ci.start("go", {}, "k".repeat(256)), 422, "invalid_request", "Idempotency-Key"],
      [() => ci.request("/runs/1?wait=30"), 422, "invalid_request", "60s"],
      [() => raw("{"), 400, "not_json", "JSON"],
      [() => raw("{}", { "content-type": "text/plain" }), 415, "not_json", "application/json"],
      [() => raw(huge), 413, "body_too_large", "1048576"],
      [() => raw(Readable.from([huge])), 413, "body_too_large", "1048576"],
      [() => ci.post("/runs/1/allow"), 404, "no_route", "openapi.json"],
    ]) {
      const problem = { status, code, detail: expect.stringContaining(cause), title: expect.any(String) };
      expect(await send()).toMatchObject({ ...problem, http: status, type: "application/problem+json" });
    }
    expect(await redis.exists("switchboard:recent")).toBe(0);

    const { id, http } = await raw(
      Readable.from(['\uFEFF{"channel": "C0GENERAL",', '"prompt": "in chunks"}']),
    );
    expect(http).toBe(201);
    expect(await ci.start("past the cap")).toMatchObject({ http: 409, code: "channel_daily_cap" });
    await redis.config("SET", "maxmemory", "1");
    expect(await ci.read(id)).toMatchObject({ http: 503, code: "store_unreachable" });
    await redis.config("SET", "maxmemory", "0");
  },
);

scenario(
  "a client past its rate is told when to return, and can still stop a run",
  { ...WITH_API, realRates: true },
  async ({ app, expect }) => {
    const ci = clientOf(app);
    const answers = await Promise.all(Array.from({ length: 61 }, () => ci.post("/runs", {})));
    expect(answers.filter(({ http }) => http === 429)).toMatchObject([
      { code: "rate_limited", retryAfter: expect.stringMatching(/^\d+$/) },
    ]);
    expect(await ci.stop("1")).toMatchObject({ http: 404 });
    expect(await clientOf(app, TOKENS.CRON_TOKEN).post("/runs", {})).toMatchObject({ http: 422 });
  },
);

scenario(
  "a reload opens the API, rotates a token, and takes a channel away",
  { env: { CRON_TOKEN: TOKENS.CRON_TOKEN } },
  async (world) => {
    const { app, folder, expect } = world;
    const metrics = async () => (await fetch(`http://127.0.0.1:${app.port}/metrics`)).status;
    const [old, next] = [clientOf(app), clientOf(app, "n".repeat(32))];
    for (const answer of [await old.start("go"), await old.request("/openapi.json")])
      expect(answer).toMatchObject({ http: 404, type: expect.stringContaining("text/plain") });
    expect(await metrics()).toBe(200);

    writeFileSync(join(folder, ".env"), `CI_TOKEN=${TOKENS.CI_TOKEN}\nNEXT=${"n".repeat(32)}`);
    await reloadWith(world, apiConfig({ token_env: ["CI_TOKEN", "NEXT"] }));
    const { id } = await old.start("go");
    expect(await next.read(id)).toMatchObject({ http: 200 });
    expect(await metrics()).toBe(403);
    const { paths } = await clientOf(app, "").request("/openapi.json");
    expect(Object.keys(paths)).toEqual([
      "/v1/runs",
      "/v1/runs/{id}",
      "/v1/runs/{id}/messages",
      "/v1/runs/{id}/stop",
    ]);

    writeFileSync(join(folder, ".env"), `CI_TOKEN=${"n".repeat(32)}`);
    await reloadWith(world, apiConfig());
    expect([(await old.read(id)).http, (await next.read(id)).http]).toEqual([401, 200]);

    await reloadWith(world, { ...apiConfig({ channels: "C0OPS" }), defaults: { approvers: ["U0ANA"] } });
    expect([(await next.read(id)).http, (await next.say(id, "go on")).http]).toEqual([404, 404]);
  },
);

scenario("after Redis loses all, a run comes back with its key and its denial", WITH_API, async (world) => {
  const { app, slack, agents, redis, expect } = world;
  const ci = clientOf(app);
  const { id } = await ci.start("deploy", {}, "build-9");
  const session = await agents.nextSession("deploy");
  const call = session.asks("bash", { command: "./deploy" });
  await world.ana.click(await slack.waitForMessage({ button: "Deny" }), "Deny");
  await call.answer;
  await world.stop();
  session.says("Not deployed.");
  session.endsTurn();
  await redis.flushall();

  const again = clientOf(await world.start());
  await expect.poll(() => again.read(id), { interval: 200 }).toMatchObject({ http: 503, code: "recovering" });
  await expect
    .poll(() => again.start("deploy", {}, "build-9"), { interval: 200 })
    .toMatchObject({ code: "halted" });
  await runCommand(world, ["recover", "--yes"]);
  expect(await again.start("deploy", {}, "build-9")).toMatchObject({ id });
  expect(await again.wait(id)).toMatchObject({
    outcome: "denied",
    answer: "Not deployed.",
    denials: [{ tool: "bash" }],
  });
});

scenario(
  "an answer that comes after its turn's end is waited for, and a turn may have none",
  WITH_API,
  async (world) => {
    const { app, agents, expect } = world;
    const ci = clientOf(app);
    const runs = await Promise.all(["be late", "be silent", "say two things"].map((each) => ci.start(each)));
    const waiting = Promise.all(runs.map(({ id }) => ci.wait(id)));
    (await agents.nextSession("be silent")).endsTurn();
    const sessions = [await agents.nextSession("be late"), await agents.nextSession("say two things")];
    await expect.poll(() => sessions.map(({ openStreams }) => openStreams)).toEqual([1, 1]);
    sessions[1].says("Let me look.");
    agents.faults.onEvent = ({ type }) =>
      type === "agent.message" ? { unstreamed: true, listLateMs: 400 } : undefined;
    for (const session of sessions) {
      session.says("At last.");
      session.endsTurn();
    }
    const answered = { answer: "At last." };
    expect(await waiting).toMatchObject([answered, { outcome: "done", answer: null }, answered]);
  },
);
