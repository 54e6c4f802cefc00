import { APIConnectionError, APIConnectionTimeoutError, APIError } from "@anthropic-ai/sdk";
import { expect, test } from "vitest";
import { all, message, setUp } from "./agents-setup.js";

test("a refused, reset or hanging call has no effect, and a dropped one has", async () => {
  const { agents, api, base } = await setUp();
  for (const fault of [529, "reset", "hang", "drop"] as const) agents.faults.next("sessions.create", fault);
  await expect(api.sessions.create(base)).rejects.toMatchObject({ type: "overloaded_error" });
  await expect(api.sessions.create(base)).rejects.toBeInstanceOf(APIConnectionError);
  // On a busy machine the time can run out before the call has arrived.
  while (!agents.calls.some(({ fault }) => fault === "hang")) {
    await expect(api.sessions.create(base, { timeout: 500 })).rejects.toBeInstanceOf(
      APIConnectionTimeoutError,
    );
  }
  expect(agents.sessions).toHaveLength(0);
  await expect(api.sessions.create(base)).rejects.toBeInstanceOf(APIConnectionError);
  const since = new Date(Date.now() - 60_000).toISOString();
  expect(await all(api.sessions.list({ agent_id: base.agent, "created_at[gte]": since }))).toHaveLength(1);
  expect(await all(api.sessions.list({ "created_at[lt]": since }))).toHaveLength(0);
});

test.each([
  ["before", 1],
  ["after", 2],
] as const)("a call can be held %s its effect", async (moment, messagesWhileHeld) => {
  const { agents, start } = await setUp();
  const { session, send } = await start();
  const hold = agents.faults.hold("events.send", moment);
  const sent = send(message("held"));
  await hold.reached;
  expect(session.accepted("user.message")).toHaveLength(messagesWhileHeld);
  hold.release();
  await sent;
  expect(session.accepted("user.message")).toHaveLength(2);
});

test("an empty page does not end a list", async () => {
  const { agents, api, start } = await setUp();
  const { id, session, history } = await start();
  agents.faults.next("events.list", "empty-page", { times: 2 });
  expect((await api.sessions.events.list(id)).data).toEqual([]);
  expect(await history()).toEqual(session.events);
});

test.each([
  ["cut", APIConnectionError],
  ["error", APIError],
  ["bad-json", SyntaxError],
  ["silence", APIConnectionTimeoutError],
] as const)("a stream broken by %s fails in the SDK", async (fault, failure) => {
  const { agents, client, start } = await setUp({ heartbeatMs: 20 });
  const { id } = await start();
  const impatient = client.withOptions({ streamIdleTimeout: 500, logLevel: "off" });
  const stream = await impatient.beta.sessions.events.stream(id);
  expect(agents.breakStreams(fault)).toBe(1);
  await expect(all(stream)).rejects.toBeInstanceOf(failure);
});

test("events repeat, arrive out of order and become listable late", async () => {
  const { agents, api, start } = await setUp();
  const { id, session, history } = await start();
  const stream = await api.sessions.events.stream(id);
  agents.faults.nextEvent("slow", { delayMs: 10, listLateMs: 60_000 });
  agents.faults.nextEvent("twice", { repeat: true });
  session.emit({ type: "slow" });
  session.emit({ type: "twice" });
  const seen: string[] = [];
  for await (const event of stream) if (seen.push(event.type) === 3) break;
  expect(seen).toEqual(["twice", "twice", "slow"]);
  expect((await history()).slice(-2).map((event) => event.type)).toEqual(["user.message", "twice"]);
});
