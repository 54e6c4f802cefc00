import Anthropic from "@anthropic-ai/sdk";
import { expect, onTestFinished } from "vitest";
import { startAgents } from "../../src/sandbox/agents/index.js";

export const message = (text: string) => ({ type: "user.message", content: [{ type: "text", text }] });
export const confirm = (id: string, result = "allow") => ({
  type: "user.tool_confirmation",
  tool_use_id: id,
  result,
});
export const respond = (id: string, text: string) => ({
  type: "user.custom_tool_result",
  custom_tool_use_id: id,
  content: [{ type: "text", text }],
});
export const budget = (cents: number) =>
  ({ type: "limit", max_list_cost: { amount: String(cents), currency: "USD" } }) as const;
export const refused = (pattern: RegExp, status = 400) => ({
  status,
  message: expect.stringMatching(pattern),
});

export async function all<T>(items: AsyncIterable<T>) {
  const collected: T[] = [];
  for await (const item of items) collected.push(item);
  return collected;
}

export async function setUp(options?: Parameters<typeof startAgents>[0]) {
  const agents = await startAgents(options);
  onTestFinished(() => agents.close());
  const client = new Anthropic({ baseURL: agents.url, apiKey: agents.apiKey, maxRetries: 0 });
  const api = client.beta;
  const base = { agent: agents.addAgent().id, environment_id: agents.addEnvironment().id };

  async function start(params = {}) {
    const { id } = await api.sessions.create({ ...base, ...params });
    const send = (...events: object[]) => api.sessions.events.send(id, { events: events as never });
    await send(message("go"));
    const session = await agents.nextSession((each) => each.id === id);
    return { id, session, send, history: () => all(api.sessions.events.list(id)) };
  }

  return { agents, client, api, base, start };
}
