import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { parse } from "yaml";
import { scenario } from "../../harness/scenario.js";
import { finish, type Scene, serve } from "./support.js";

const SECRET = `whsec_${Buffer.from("a secret that is just for tests").toString("base64")}`;
const later = { start: false, env: { TOOL_SECRET: SECRET } };

const page = readFileSync(new URL("../../../docs/tools.md", import.meta.url), "utf8");
const manual = page.slice(page.indexOf("## Add a backend"));
const examples = (language: string) =>
  [...manual.matchAll(new RegExp(`\`\`\`${language}\\n(.*?)\`\`\``, "gs"))].map(([, body = ""]) => body);

/** Starts the app with these tools answered at these addresses. */
async function startWith(world: Scene, backends: Record<string, object>, more = {}) {
  const entries = Object.entries(backends).map(([tool, keys]) => [
    tool,
    { secret_env: "TOOL_SECRET", ...keys },
  ]);
  const lead = { id: world.lead.id, environment: world.environment.id, ...more };
  world.configure({ agents: { lead: { ...lead, tool_backends: Object.fromEntries(entries) } } });
  await world.start();
}

/** A backend that keeps each request, and answers as it is told to. */
async function backend(world: Scene, answer: (response: ServerResponse, path?: string) => unknown) {
  const requests: { path?: string; method?: string; headers: Record<string, string>; body: string }[] = [];
  const url = await serve(world, async (request, response) => {
    const headers = request.headers as Record<string, string>;
    requests.push({ path: request.url, method: request.method, headers, body: await text(request) });
    answer(response, request.url);
  });
  return { url, requests };
}

const [definition, config] = examples("yaml").map((yaml) => parse(yaml));

scenario(
  "the manual's backend answers a call, and refuses one that is signed with another secret",
  { start: false, agent: definition, env: { TOOL_SECRET: SECRET, WRONG_SECRET: "another" } },
  async (world) => {
    const child = spawn(process.execPath, ["--input-type=module", "--eval", ...examples("js")], {
      env: { TOOL_SECRET: SECRET, TOOL_PORT: "0" },
      stdio: ["ignore", "pipe", "inherit"],
    });
    world.onClose(() => child.kill());
    const url = `http://127.0.0.1:${/port: (\d+)/.exec(String(await once(child.stdout, "data")))?.[1]}`;
    await startWith(world, {
      owner_of: { ...config.agents.lead.tool_backends.owner_of, url },
      miskeyed: { url, secret_env: "WRONG_SECRET" },
    });

    const { session } = await world.run();
    const answered = await session.callsCustom("owner_of", { table: "orders" }).result;
    world.expect([answered.text, !!answered.is_error]).toEqual(["payments", false]);
    const refused = await session.callsCustom("miskeyed", { table: "orders" }).result;
    world
      .expect(refused)
      .toMatchObject({ is_error: true, text: world.expect.stringMatching(/400.*signature/) });
  },
);

scenario(
  "a call is a signed POST to the configured URL, and shows only in Activity",
  later,
  async (world) => {
    const { slack, ana, expect } = world;
    const { url, requests } = await backend(world, (response) => response.end("payments ✓"));
    await startWith(world, { owner_of: { url: `${url}/owners` } });
    const { id, session, card: thread } = await world.run();
    const input = { table: "orders", url: `${url}/elsewhere` };
    const analyst = session.subagent("analyst");
    const calls = [session.callsCustom("owner_of", input), analyst.callsCustom("owner_of", input)];
    for (const call of calls) expect((await call.result).text).toBe("payments ✓");
    analyst.reports("Payments owns it.");
    await finish(world, session);

    const run = { run: id, session: session.id, channel: slack.general.id, requester: "U0ANA" };
    expect(requests.map(({ method, path }) => `${method} ${path}`)).toEqual(Array(2).fill("POST /owners"));
    const verified = requests.map(({ body, headers }) => [
      headers["webhook-id"],
      new Webhook(SECRET).verify(body, headers),
    ]);
    expect(Object.fromEntries(verified)).toEqual({
      [calls[0]?.id ?? ""]: { tool: "owner_of", input, agent: "Lead", ...run },
      [calls[1]?.id ?? ""]: { tool: "owner_of", input, agent: "analyst", ...run },
    });
    const shown = slack.findMessages().flatMap(({ history }) => history);
    expect(
      shown.filter(({ buttons, text }) => buttons.includes("Respond") || /Waiting for you/.test(text)),
    ).toEqual([]);
    await ana.click(await slack.waitForMessage({ text: /Activity.*✓ owner_of/s, thread }), "Details");
    await ana.form("payments ✓");
  },
);

const asking = { ...definition.tools[0], permission_policy: { type: "always_ask" } };

scenario(
  "a call that asks reaches the backend only once it is allowed",
  { start: false, agent: { tools: [asking] }, env: { TOOL_SECRET: "plain words" } },
  async (world) => {
    const { slack, ana, bob, expect } = world;
    const { url, requests } = await backend(world, (response) => response.end("payments"));
    await startWith(world, { owner_of: { url } }, { rules: [{ tool: "owner_of", approvers: ["U0BOB"] }] });
    const { session } = await world.run();
    const denied = session.asksCustom("owner_of", { table: "salaries" });
    await bob.click(await slack.waitForMessage({ text: "salaries", button: "Deny" }), "Deny");
    await denied.answer;

    const allowed = session.asksCustom("owner_of", { table: "orders" });
    const request = await slack.waitForMessage({ text: "orders", button: "Allow" });
    await ana.click(request, "Allow");
    await ana.waitForPrivate("Only @bob");
    expect(requests).toEqual([]);
    await bob.click(request, "Allow");
    expect((await allowed.result).text).toBe("payments");
    const raw = new Webhook(Buffer.from("plain words"), { format: "raw" });
    expect(requests.map(({ body, headers }) => raw.verify(body, headers))).toMatchObject([
      { input: { table: "orders" } },
    ]);
    await finish(world, session);
    expect(slack.findMessages({ button: "Respond" })).toEqual([]);
  },
);

scenario(
  "a failure, a redirect, a timeout and an oversized reply become error results, and an empty reply does not",
  later,
  async (world) => {
    const { slack, expect } = world;
    const ways: Record<string, [(response: ServerResponse) => unknown, string]> = {
      fails: [(response) => response.writeHead(500).end("db is down"), "answered 500. db is down"],
      redirects: [(response) => response.writeHead(307, { location: "/moved" }).end(), "answered 307"],
      hangs: [() => {}, "did not answer within 5000 ms"],
      stalls: [(response) => response.write("half"), "did not answer within 5000 ms"],
      drops: [(response) => response.destroy(), "could not be reached"],
      floods: [(response) => response.end(Buffer.alloc(1024 * 1024 + 1)), "larger than the limit of 1 MB"],
    };
    const tools = Object.keys(ways);
    const { url, requests } = await backend(world, (response, path = "") =>
      path === "/page" ? response.writeHead(204).end() : ways[path.slice(1)]?.[0](response),
    );
    const keysOf = (tool: string) => ({
      url: `${url}/${tool}`,
      timeout: /hangs|stalls/.test(tool) ? "5s" : "1m",
    });
    await startWith(world, Object.fromEntries([...tools, "page"].map((tool) => [tool, keysOf(tool)])));

    const { session } = await world.run();
    const results = await Promise.all(tools.map((tool) => session.callsCustom(tool).result));
    expect(results).toMatchObject(
      Object.values(ways).map(([, words]) => ({ is_error: true, text: expect.stringContaining(words) })),
    );
    await slack.waitForMessage(/(✗ \w+\s+failed\s*){6}/);
    expect(requests.map(({ path }) => path?.slice(1)).sort()).toEqual(tools.sort());
    expect((await session.callsCustom("page").result).is_error).toBeFalsy();
  },
);

scenario(
  "after a restart a stored result is sent with no second call, and a call that was cut short comes again with its id",
  later,
  async (world) => {
    const { agents, expect } = world;
    let isRestarted = false;
    const { url, requests } = await backend(
      world,
      (response, path) => (isRestarted || path === "/quick") && response.end(path),
    );
    await startWith(world, { quick: { url: `${url}/quick` }, slow: { url: `${url}/slow` } });
    const { session } = await world.run();
    agents.faults.next("events.send", 503, { times: 99 });
    const [quick, slow] = [session.callsCustom("quick"), session.callsCustom("slow")];
    await expect
      .poll(() => requests.length === 2 && agents.calls.some(({ status }) => status === 503))
      .toBe(true);
    await world.stop();
    agents.faults.clear();
    isRestarted = true;
    await world.start();
    expect([(await quick.result).text, (await slow.result).text]).toEqual(["/quick", "/slow"]);
    expect(requests.map(({ headers }) => headers["webhook-id"]).sort()).toEqual(
      [quick.id, slow.id, slow.id].sort(),
    );
  },
);

scenario(
  "a slow backend holds up a reply, but no approval or Stop, and the run waits for nobody",
  later,
  async (world) => {
    const { slack, ana, expect } = world;
    const pending: ServerResponse[] = [];
    const { url } = await backend(world, (response) => pending.push(response));
    await startWith(world, { slow: { url, timeout: "5m" } });
    const { session, card: thread } = await world.run();
    session.callsCustom("slow");
    await slack.waitForMessage({ text: /slow\s+waiting for a result/, thread });
    await ana.say("and the users table", { thread });
    await ana.command("/agent status");
    expect((await ana.waitForPrivate("tidy the logs")).text).toContain("Working");
    await expect.poll(() => pending.length).toBe(1);
    pending[0]?.end("payments");
    expect((await session.nextMessage()).text).toContain("and the users table");
    expect(session.received.map(({ outcome }) => outcome)).toEqual(Array(3).fill("accepted"));

    session.callsCustom("slow");
    await expect.poll(() => pending.length).toBe(2);
    const other = session.asks("bash", { command: "ls" });
    await ana.click(await slack.waitForMessage({ button: "Allow" }), "Allow");
    await other.answer;
    await ana.click(thread, "Stop");
    await slack.waitForEdit(thread, "Stopped");
    pending[1]?.end("too late");
    await finish(world);
    expect(session.accepted("user.custom_tool_result")).toHaveLength(1);
  },
);

scenario("a Stop cancels an Allow that has not reached the backend", later, async (world) => {
  const { slack, agents, ana, expect } = world;
  const { url, requests } = await backend(world, (response) => response.end("dropped"));
  await startWith(world, { drop_table: { url } }, { rules: [{ tool: "drop_table", approvers: ["U0ANA"] }] });
  const { session, card } = await world.run();
  const call = session.callsCustom("drop_table", { table: "orders" });
  const request = await slack.waitForMessage({ button: "Allow" });

  await world.stop();
  await world.start("slack");
  await ana.click(request, "Allow");
  await ana.click(card, "Stop");
  // The interrupt is refused, so nothing closes the call.
  agents.faults.next("events.send", 400);
  await world.start("worker");
  expect(await call.result).toMatchObject({ is_error: true, text: expect.stringContaining("stopped") });
  expect(requests).toEqual([]);
});
