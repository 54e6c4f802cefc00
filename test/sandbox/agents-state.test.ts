import { expect, test } from "vitest";
import { all, budget, confirm, message, refused, setUp } from "./agents-setup.js";

const interrupt = { type: "user.interrupt" };
const DAY_MS = 86_400_000;
const last = (session, type) => session.events.findLast((event) => event.type === type);
const story = (events) =>
  events.map(({ type }) => type).filter((type) => /^(user\.|session\.status)/.test(type));

test("a held interrupt has no time and no effect, and a message behind it starts the next turn", async () => {
  const { start } = await setUp();
  const { session, send, history } = await start();
  const tool = session.uses("bash");
  const release = session.holdInterrupts();
  const [echo] = (await send(interrupt)).data;
  await send(message("instead"));
  session.says("Still going");
  expect((await history()).slice(-2).map((event) => [event.type, event.processed_at])).toEqual([
    ["user.interrupt", undefined],
    ["user.message", undefined],
  ]);
  expect(tool.stage).toBe("running");

  release();
  expect(tool.stage).toBe("closed");
  expect(last(session, "user.interrupt")).toMatchObject({ id: echo.id, processed_at: expect.any(String) });
  expect(story(await history()).slice(2)).toEqual([
    "user.interrupt",
    "session.status_idle",
    "session.status_running",
    "user.message",
  ]);
});

test.each([
  ["read-after", ["user.interrupt", "user.message", "session.status_idle"]],
  ["read-before", ["user.message", "user.interrupt", "session.status_idle"]],
  ["start-turn", ["user.interrupt", "session.status_idle", "session.status_running", "user.message"]],
] as const)("a message queued ahead of an interrupt: %s", async (messagesAtInterrupt, expected) => {
  const { start } = await setUp({ messagesAtInterrupt });
  const { session, send } = await start();
  session.uses("bash");
  await send(message("also"));
  await send(interrupt);
  expect(story(session.events).slice(2)).toEqual(expected);
});

test("an open call outranks the budget and outlasts an interrupt, and a removed budget resumes work", async () => {
  const { start } = await setUp();
  const { session, send } = await start({ budget: budget(100) });
  const call = session.asks("bash", {}, { idle: "never" });
  session.spends(100);
  await send(interrupt);
  expect(call.stage).toBe("confirmation");
  expect(last(session, "session.status_idle").stop_reason.type).toBe("requires_action");
  expect(last(session, "session.usage").usage.list_cost.amount).toBe("100");

  await send(confirm(call.id, "deny"));
  expect(last(session, "session.status_idle").stop_reason.type).toBe("budget_reached");
  session.setBudgetInConsole(null);
  expect(last(session, "session.updated").budget).toBeNull();
  expect(session.status).toBe("running");
});

test("a workflow's call that outlasts an interrupt blocks messages until it is answered", async () => {
  const { start } = await setUp();
  const { session, send } = await start();
  const call = session.workflow("audit", { outlastsInterrupts: true }).agent("scanner").asks("bash");
  await send(interrupt);
  await expect(send(message("end it"))).rejects.toMatchObject(refused(new RegExp(call.id)));
  await send(confirm(call.id, "deny"));
  await send(message("end it"));
  expect((await session.nextMessage()).text).toBe("end it");
});

test("another workspace's key finds nothing until it is mended", async () => {
  const { agents, api, start } = await setUp();
  const { id } = await start();
  agents.settings.keyOfAnotherWorkspace = true;
  await expect(api.sessions.retrieve(id)).rejects.toMatchObject({ status: 404 });
  expect(await all(api.sessions.list())).toEqual([]);
  agents.settings.keyOfAnotherWorkspace = false;
  expect((await api.sessions.retrieve(id)).id).toBe(id);
});

test("history shows a Console message and the auto policy's reason, on the service's own clock", async () => {
  const { api, start } = await setUp({ clockSkewMs: DAY_MS });
  const { id, session } = await start();
  session.messageInConsole("From elsewhere");
  session.asks("bash", {}, { permission: "deny", auto: "high_risk" });
  session.backdate(31 * DAY_MS);
  const query = {
    types: ["user.message", "agent.tool_use"],
    order: "desc",
    "created_at[gt]": new Date(Date.now() + DAY_MS / 2).toISOString(),
    limit: 2,
  } as const;
  const page = await api.sessions.events.list(id, query);
  expect(page.data).toMatchObject([
    { evaluation: { type: "auto", evaluated_permission: { type: "deny", reason_code: "high_risk" } } },
    message("From elsewhere"),
  ]);
  expect(session.received).toHaveLength(1);
  await expect(api.sessions.events.list(id, { page: page.next_page })).rejects.toMatchObject(
    refused(/order/),
  );
  const monthAgo = new Date(Date.now() - 29 * DAY_MS).toISOString();
  expect(await all(api.sessions.list({ "created_at[lt]": monthAgo }))).toHaveLength(1);
});

test("a workflow with a failed thread can pause, and then complete after an interrupt", async () => {
  const { start } = await setUp();
  const { session, send } = await start();
  const run = session.workflow("audit");
  run.agent("scanner").fails("model_request_failed_error");
  expect(last(session, "session.thread_status_idle").stop_reason.type).toBe("retries_exhausted");
  run.idles();
  await send(interrupt);
  expect(last(session, "workflow_run.status_ended")).toBeUndefined();
  run.ends();
  expect(last(session, "workflow_run.status_ended").result.type).toBe("completed");
});

test("a subagent that is archived while paused does not resume after a raise", async () => {
  const { api, start } = await setUp();
  const { id, session } = await start({ budget: budget(100) });
  const child = session.subagent("reviewer");
  child.spends(100);
  await api.sessions.threads.archive(child.threadId, { session_id: id });
  session.setBudgetInConsole(200);
  expect([session.status, child.status]).toEqual(["running", "terminated"]);
});
