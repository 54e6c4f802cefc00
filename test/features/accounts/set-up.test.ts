import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { doctor } from "../../../src/cli/doctor.js";
import { parseConfig } from "../../../src/config/settings.js";
import { scenario } from "../../harness/scenario.js";
import type { World } from "../../harness/world.js";
import { githubAgent } from "./support.js";

const manuals = /#### connections[\s\S]*?```yaml\n([\s\S]*?)```/.exec(
  readFileSync("docs/configuration.md", "utf8"),
);
const github = parse(manuals[1]).agents.lead.connections.find(({ server }) => server === "github");

/** As GitHub does, it registers no client and wants a secret. It renews only what was asked for offline. */
async function startServer(world: World) {
  const server = createServer(async (request, response) => {
    const json = (body: object) =>
      response.setHeader("content-type", "application/json").end(JSON.stringify(body));
    if (request.url === "/.well-known/oauth-authorization-server")
      return json({
        issuer: origin,
        authorization_endpoint: `${origin}/authorize`,
        token_endpoint: `${origin}/token`,
        response_types_supported: ["code"],
        code_challenge_methods_supported: ["S256"],
      });
    if (request.url !== "/token") return response.writeHead(404).end();
    if (!atob(request.headers.authorization?.slice(6) ?? "").endsWith(":hunter2"))
      return json({ error: "invalid_client" });
    const refresh_token = (await text(request)).includes("code=offline") ? "r" : undefined;
    return json({ access_token: "a", token_type: "Bearer", expires_in: 3600, refresh_token });
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  world.onClose(() => server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return origin;
}

/** Goes through the pages as a browser would, and returns the last. A forwarded sign-in ends in another browser. */
async function connect({ ana }: World, port: number, { isForwarded = false } = {}) {
  await ana.command("/agent connect github");
  const [path] = /\/connect\/[\w-]+/.exec(JSON.stringify((await ana.form("It shows a code")).blocks));
  let cookie = "";
  async function visit(to: string, method = "GET") {
    const response = await fetch(`http://127.0.0.1:${port}${to}`, {
      method,
      headers: { cookie },
      redirect: "manual",
    });
    cookie = response.headers.get("set-cookie")?.split(";")[0] ?? cookie;
    return response;
  }
  await ana.submit({ Code: /<code>(.*?)</.exec(await (await visit(path)).text())[1] });
  await ana.closeForm();
  const asked = new URL((await visit(path, "POST")).headers.get("location")).searchParams;
  if (isForwarded) cookie = "";
  return (
    await visit(`/connect/callback?state=${asked.get("state")}&code=${asked.get("access_type") ?? "online"}`)
  ).text();
}

scenario(
  "the manual's connection works unless it is forwarded, doctor finds those that cannot, and one that cannot be renewed says so",
  {
    start: false,
    env: { SWITCHBOARD_PUBLIC_URL: "http://127.0.0.1:1", [github.client_secret_env]: "hunter2" },
  },
  async (world) => {
    const { agents, ana, expect } = world;
    const origin = await startServer(world);
    const { id } = agents.addAgent(githubAgent(`${origin}/mcp`) as object);
    const configure = (connection: unknown) =>
      world.configure({
        agents: { lead: { id, environment: world.environment.id, connections: [connection] } },
      });
    async function examine(connection: unknown) {
      configure(connection);
      const lines: string[] = [];
      await doctor({
        cwd: world.folder,
        env: { ...world.env, SLACK_BOT_TOKEN: "" },
        print: (line) => lines.push(line),
      });
      return lines.find((line) => line.startsWith("Connections"));
    }
    expect(await examine("github")).toMatch(/FAIL.*github cannot be signed in to.*needs a client_id/);
    expect(await examine({ ...github, client_secret_env: undefined })).toMatch(/warn.*client_secret_env/s);
    expect(await examine(github)).toContain(`ok    agents.lead.connections: github signs in at ${origin}`);

    const app = await world.start();
    expect(await connect(world, app.port, { isForwarded: true })).toContain("Nothing was connected");
    expect(agents.vaults()).toEqual([]);
    expect(await connect(world, app.port)).toMatch(/github is connected.*stop working in (60 min|1 h)/s);
    await ana.waitForPrivate(/account is connected.*stop working in/);

    configure({ ...github, authorization_params: { access_type: "offline" } });
    await app.reload();
    expect(await connect(world, app.port)).not.toContain("stop working");
    expect(agents.vaults()[0].secrets.at(-1).auth).toMatchObject({ refresh: { refresh_token: "r" } });
  },
);

test("extra parameters cannot replace those that protect a sign-in", () => {
  const connections = "[{ server: a, authorization_params: { redirect_uri: x } }]";
  expect(() =>
    parseConfig(`agents: { a: { id: agent_1, environment: env_1, connections: ${connections} } }`),
  ).toThrow("redirect_uri is a parameter that Switchboard sets itself");
});
