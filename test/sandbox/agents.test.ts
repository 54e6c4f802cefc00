import { toFile } from "@anthropic-ai/sdk";
import { describe, expect, test } from "vitest";
import { Interrupted } from "../../src/sandbox/agents/index.js";
import { all, budget, confirm, message, refused, respond, setUp } from "./agents-setup.js";

const types = (events) => events.map((event) => event.type);
const ofType = (events, type) => events.filter((event) => event.type === type);
const lastStop = (session) => ofType(session.events, "session.status_idle").at(-1).stop_reason;

describe("requests", () => {
  test("a wrong key, a missing beta, an unknown field and an oversized body are refused", async () => {
    const { client, api, base, start } = await setUp();
    await expect(client.withOptions({ apiKey: "wrong" }).beta.agents.list()).rejects.toMatchObject({
      status: 401,
      type: "authentication_error",
    });
    await expect(client.get("/v1/agents")).rejects.toMatchObject(refused(/anthropic-beta/));
    await expect(api.sessions.create({ ...base, colour: "red" })).rejects.toMatchObject(refused(/colour/));
    await expect(api.sessions.create({ ...base, budget: budget(2.5) })).rejects.toMatchObject(
      refused(/cents/),
    );
    await expect(api.sessions.create({ ...base, vault_ids: ["vlt_x"] })).rejects.toMatchObject({
      status: 404,
    });
    await expect(api.sessions.list({ limit: 1001 })).rejects.toMatchObject(refused(/limit/));
    const { send } = await start();
    await expect(send(message(""))).rejects.toMatchObject({ status: 400 });
    await expect(send(message("x".repeat(33 * 2 ** 20)))).rejects.toMatchObject({ status: 413 });
  });

  test("opening a stream counts as a read", async () => {
    const { api, start } = await setUp({ readsPerMinute: 1 });
    const { id } = await start();
    await api.sessions.events.stream(id);
    const error = await api.sessions.retrieve(id).catch((refusal) => refusal);
    expect(error.status).toBe(429);
    expect(Number(error.headers.get("retry-after"))).toBeGreaterThan(0);
  });

  test("a roster stays pinned, and an override reaches only the coordinator and its copies", async () => {
    const { agents, api, base } = await setUp();
    const model = { id: "claude-opus-5-5", inference_geo: "us", effort: "max" } as const;
    const member = agents.addAgent({ name: "reviewer", model });
    const lead = agents.addAgent({
      model,
      multiagent: { type: "coordinator", agents: [member.id, { type: "self" }] },
    });
    agents.updateAgent(member.id, { system: "newer" });
    const create = (overrides) =>
      api.sessions.create({ ...base, agent: { type: "agent_with_overrides", id: lead.id, ...overrides } });

    expect((await create({ system: "mine" })).agent.multiagent).toMatchObject({
      agents: [
        { name: "reviewer", version: 1, system: null },
        { name: "Lead", system: "mine" },
      ],
    });
    await expect(create({ model: "claude-sonnet-5-5" })).rejects.toMatchObject(refused(/inference_geo/));
    expect(() => agents.addAgent({ multiagent: { type: "coordinator", agents: [lead.id] } })).toThrow(
      /depth/,
    );
    expect(agents.addAgent({ multiagent: { type: "multiagent_20261001" } }).multiagent).toMatchObject({
      workflows: { type: "enabled", inline_agents: { type: "enabled" } },
    });
  });

  test("a vault lists its credentials without their secrets", async () => {
    const { agents, api } = await setUp();
    const auth = { type: "static_bearer", mcp_server_url: "https://mcp.example/" } as const;
    const vault = agents.addVault({ credentials: [{ ...auth, token: "secret" }] });
    expect((await all(api.vaults.credentials.list(vault.id))).map((each) => each.auth)).toEqual([auth]);
  });
});

describe("turns", () => {
  test("a message in mid-turn is queued, and joins the turn", async () => {
    const { start } = await setUp({ pageSize: 3 });
    const { session, send, history } = await start();
    const [echo] = (await send(message("and this"))).data;
    expect(echo).not.toHaveProperty("processed_at");
    expect((await history()).at(-1)).toEqual(echo);
    session.says("Done");
    session.endsTurn();
    expect(types(await history())).toEqual([
      "session.status_running",
      "session.thread_status_running",
      "user.message",
      "user.message",
      "span.model_request_start",
      "agent.message",
      "span.model_request_end",
      "session.thread_status_idle",
      "session.usage",
      "session.status_idle",
    ]);
    expect(await session.nextMessage()).toMatchObject({ id: echo.id, text: "and this" });
  });

  test("a stream replays nothing, and previews only its own thread when asked", async () => {
    const { agents, api, start } = await setUp();
    const { id, session } = await start();
    const child = session.subagent("reviewer");
    const plain = await api.sessions.events.stream(id);
    const live = await api.sessions.events.stream(id, { event_deltas: ["agent.message"] });
    child.writes().delta("theirs").finish();
    session.writes().delta("mine").finish();
    agents.breakStreams("end");
    const [start_, final, end] = ["span.model_request_start", "agent.message", "span.model_request_end"];
    expect(types(await all(plain))).toEqual([start_, final, end]);
    expect(types(await all(live))).toEqual([start_, "event_start", "event_delta", final, end]);
    await expect.poll(() => agents.openStreams).toBe(0);
  });

  test("at the cap a message is refused and an interrupt ignored, until a real raise", async () => {
    const { api, start } = await setUp();
    const { id, session, send } = await start({ budget: budget(100) });
    session.spends(120);
    expect(lastStop(session).type).toBe("budget_reached");
    await expect(send(message("more"))).rejects.toMatchObject(refused(/budget/));
    await send({ type: "user.interrupt" });
    expect(session.received.at(-1).outcome).toBe("ignored");
    await expect(api.sessions.update(id, { budget: budget(120) })).rejects.toMatchObject(
      refused(/not_raised/),
    );
    const resumed = session.pause();
    await api.sessions.update(id, { budget: budget(121) });
    await resumed;
    expect(session.status).toBe("running");
  });

  test("only an idle session is archived, with no event, and then takes nothing", async () => {
    const { api, start } = await setUp();
    const { id, session, send, history } = await start();
    await expect(api.sessions.archive(id)).rejects.toMatchObject(refused(/running/));
    session.endsTurn();
    const before = await history();
    expect((await api.sessions.archive(id)).status).toBe("terminated");
    expect(await history()).toEqual(before);
    await expect(send(message("hello"))).rejects.toMatchObject(refused(/archived session/));
  });

  test("the listing of files lags, and has the inputs under new ids", async () => {
    const { api, start } = await setUp();
    const { id, session } = await start();
    const upload = await api.files.upload({ file: await toFile(Buffer.from("in"), "in.txt") });
    await api.sessions.resources.add(id, { type: "file", file_id: upload.id, mount_path: "/in.txt" });
    session.writesOutput("late.md", "later", { lagMs: 60_000 });
    session.writesOutput("reports/out.md", "out", { lagMs: 0 });
    await expect(api.files.list({ scope_id: id })).rejects.toMatchObject(refused(/beta/));
    const [output, input, ...rest] = await all(
      api.files.list({ scope_id: id, betas: ["managed-agents-2026-04-01"] }),
    );
    expect([output.filename, input.filename, rest]).toEqual(["out.md", "in.txt", []]);
    expect(input.id).not.toBe(upload.id);
    expect(await (await api.files.download(output.id)).text()).toBe("out");
    await expect(api.files.download(input.id)).rejects.toMatchObject(refused(/not downloadable/));
    expect(session.mountedFiles).toMatchObject([{ path: "/mnt/session/uploads/in.txt" }]);
  });
});

describe("calls", () => {
  test("a waiting coordinator refuses messages, and takes one confirmation", async () => {
    const { start } = await setUp();
    const { session, send } = await start();
    const [first, second] = [session.asks("bash"), session.asksMcp("github", "merge")];
    await expect(send(message("no"))).rejects.toMatchObject(refused(/waiting on responses/));
    await expect(send(confirm(first.id), confirm("sevt_x"))).rejects.toMatchObject({ status: 400 });
    await send(confirm(first.id));
    expect(lastStop(session).event_ids).toEqual([second.id]);
    await expect(send(confirm(first.id, "deny"))).rejects.toMatchObject(refused(/no non-archived thread/));
    await send(confirm(second.id, "deny"));
    expect(session.status).toBe("running");
    expect(session.accepted("user.tool_confirmation").map((event) => event.result)).toEqual([
      "allow",
      "deny",
    ]);
  });

  test("a custom tool that asks is confirmed first, and a repeated result is dropped", async () => {
    const { start } = await setUp();
    const { session, send } = await start();
    const call = session.asksCustom("deploy");
    await expect(send(respond(call.id, "early"))).rejects.toMatchObject({ status: 400 });
    await send(confirm(call.id));
    await send(respond(call.id, "done"));
    expect(await send(respond(call.id, "again"))).toEqual({ data: [] });
    expect((await call.result).text).toBe("done");
  });

  test("a child's call is cross-posted, and cannot be confirmed before it arrives", async () => {
    const { api, start } = await setUp();
    const { id, session, send, history } = await start();
    const child = session.subagent("reviewer");
    child.uses("read", {}, "text");
    const call = child.asks("bash", {}, { withheld: true });
    await expect(send(confirm(call.id))).rejects.toMatchObject({ status: 400 });
    call.arrives();
    await send(confirm(call.id));

    const own = await all(api.sessions.threads.events.list(child.threadId, { session_id: id }));
    const primary = await history();
    expect(ofType(primary, "agent.tool_use")).toMatchObject([
      { id: call.id, session_thread_id: child.threadId },
    ]);
    expect(ofType(own, "agent.tool_use")[1]).not.toHaveProperty("session_thread_id");
    const [here, there] = [primary, own].map((events) => ofType(events, "user.tool_confirmation")[0].id);
    expect(here).not.toBe(there);
  });

  test("an interrupt closes a child's calls on its own thread, and stops its script", async () => {
    const { api, start } = await setUp();
    const { id, session, send } = await start();
    const child = session.subagent("reviewer");
    const call = child.asks("bash");
    const interrupt = { type: "user.interrupt", session_thread_id: child.threadId };
    await send(interrupt);
    await expect(call.answer).rejects.toBeInstanceOf(Interrupted);
    expect(() => child.says("more")).toThrow(Interrupted);
    expect(ofType(child.events, "agent.tool_result")).toMatchObject([{ is_error: true }]);
    expect(ofType(session.events, "agent.tool_result")).toEqual([]);
    expect(session.interrupted).toBe(false);
    await api.sessions.threads.archive(child.threadId, { session_id: id });
    await expect(send(interrupt)).rejects.toMatchObject(refused(/terminated/));
  });

  test("of two sends at once, one is refused", async () => {
    const { agents, start } = await setUp();
    const { session, send } = await start();
    agents.settings.latencyMs = 500;
    await Promise.allSettled([session.asks("bash"), session.asks("edit")].map(({ id }) => send(confirm(id))));
    expect(session.received.slice(1).map(({ outcome }) => outcome)).toEqual(["accepted", "refused"]);
  });
});

describe("threads", () => {
  test("a report wakes a coordinator whose turn has ended", async () => {
    const { start } = await setUp();
    const { session } = await start();
    const child = session.subagent("reviewer");
    session.endsTurn();
    expect([session.status, child.status]).toEqual(["idle", "running"]);
    child.reports("Fine");
    expect([session.status, child.status]).toEqual(["running", "idle"]);
  });

  test("25 subagents fill a session, and the advisor needs no place", async () => {
    const { start } = await setUp();
    const { session } = await start();
    const [first] = Array.from({ length: 25 }, () => session.subagent("worker"));
    first.reports("Done");
    expect(() => session.subagent("worker")).toThrow(/25/);
    const advisor = session.consults();
    advisor.ends();
    advisor.advise("Late");
    expect(session.events.at(-1)).toMatchObject({ from_agent_name: "anthropic.advisor" });
    first.archive();
    expect(session.subagent("worker").status).toBe("running");
  });

  test("a workflow outlives an interrupt, blocks archiving and ignores a stale confirmation", async () => {
    const { api, start } = await setUp();
    const { id, session, send } = await start();
    const run = session.workflow("audit", { phases: ["scan"] });
    run.phase("scan");
    const call = run.agent("scanner").asks("bash");
    await send({ type: "user.interrupt" });
    await send(confirm(call.id));
    expect(session.received.at(-1).outcome).toBe("ignored");
    await expect(api.sessions.archive(id)).rejects.toMatchObject({ errorCode: "workflow_run_open" });
    run.ends("stopped");
    session.endsTurn();
    expect((await api.sessions.archive(id)).status).toBe("terminated");
  });
});
