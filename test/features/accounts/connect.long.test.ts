import { once } from "node:events";
import { createServer, request as forward, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import Provider from "oidc-provider";
import { type Browser, chromium, type Page } from "playwright-core";
import { audited } from "../../e2e/approvals/support.js";
import { scenario } from "../../harness/scenario.js";
import type { World } from "../../harness/world.js";
import { githubAgent } from "./support.js";

async function listen(world: World, listenerFor: (origin: string) => RequestListener, host = "127.0.0.1") {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  world.onClose(() => server.close().closeAllConnections());
  const origin = `http://${host}:${(server.address() as AddressInfo).port}`;
  server.on("request", listenerFor(origin));
  return origin;
}

/** An MCP server's metadata, and oidc-provider on another site than Switchboard's, as in life. */
async function startServers(world: World) {
  let provider!: Provider;
  const issuer = await listen(
    world,
    (origin) => {
      const getResourceServerInfo = () => ({ scope: "repo" });
      provider = new Provider(origin, {
        features: { registration: { enabled: true }, resourceIndicators: { getResourceServerInfo } },
        scopes: ["openid", "offline_access", "repo"],
        findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
        ttl: { Interaction: 600, Session: 600, Grant: 600, AccessToken: 600, RefreshToken: 600 },
        pkce: { required: () => true },
      });
      const serve = provider.callback();
      // Its pages would fetch a font from the internet.
      return (request, response) =>
        serve(request, response.setHeader("content-security-policy", "default-src 'none'"));
    },
    "localhost",
  );
  const mcp = await listen(world, (origin) => (request, response) => {
    const metadata = {
      resource: `${origin}/mcp`,
      authorization_servers: [issuer],
      scopes_supported: ["repo"],
    };
    if (request.url === "/about") response.end(JSON.stringify(metadata));
    else response.writeHead(401, { "www-authenticate": `Bearer resource_metadata="${origin}/about"` }).end();
  });
  return { provider, mcpUrl: `${mcp}/mcp` };
}

/** Two processes behind one address, which take its requests in turn. */
async function startBehindProxy(world: World, mcpUrl: string) {
  const ports: number[] = [];
  let served = 0;
  const publicUrl = await listen(world, () => (request, response) => {
    const { url: path, method, headers } = request;
    const to = { host: "127.0.0.1", port: ports[served++ % ports.length], path, method, headers };
    request.pipe(
      forward(to, (reply) => reply.pipe(response.writeHead(reply.statusCode ?? 502, reply.headers))).on(
        "error",
        () => response.destroy(),
      ),
    );
  });
  Object.assign(world.env, { SWITCHBOARD_PUBLIC_URL: publicUrl });
  const { id } = world.agents.addAgent(githubAgent(mcpUrl) as object);
  world.configure({ agents: { lead: { id, environment: world.environment.id, connections: ["github"] } } });
  for (const role of ["slack", "worker"] as const) ports.push((await world.start(role)).port);
}

async function linkOf(person: World["ana"]) {
  if (person.currentForm()) await person.closeForm();
  await person.command("/agent connect github");
  const { blocks } = await person.form("It shows a code");
  return /<(http[^|]+)\|/.exec(JSON.stringify(blocks))?.[1] as string;
}

async function codeAt(page: Page, link: string) {
  await page.goto(link);
  return page.locator("code").innerText();
}

const press = (page: Page, name = "Continue") => page.getByRole("button", { name }).click();

async function signIn(page: Page, login: string) {
  await page.getByPlaceholder("Enter any login").fill(login);
  await page.getByPlaceholder("and password").fill("any");
  await press(page, "Sign-in");
  await press(page);
}

async function newPage(browser: Browser) {
  const page = await browser.newPage();
  page.setDefaultTimeout(30_000);
  return page;
}

scenario(
  "a person connects their own account, and a forwarded link connects nobody's",
  { start: false },
  async (world) => {
    const { slack, agents, redis, ana, bob, expect } = world;
    const { provider, mcpUrl } = await startServers(world);
    await startBehindProxy(world, mcpUrl);
    const executablePath = process.env.CHROMIUM_PATH ?? "/usr/bin/chromium";
    const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
    world.onClose(() => browser.close());
    const [anas, bobs] = await Promise.all([newPage(browser), newPage(browser)]);
    const written: string[] = [];
    const monitor = (await redis.monitor()).on("monitor", (_at, words) => written.push(words.join(" ")));
    world.onClose(() => monitor.disconnect());
    await ana.command("/agent run list my pull requests");
    await ana.waitForPrivate("/agent connect github");

    // Bob opens Ana's link. He gets no further alone, and his code means nothing to his own form.
    const forwarded = await linkOf(ana);
    const bobsCode = await codeAt(bobs, forwarded);
    expect(await bobs.innerText("main")).toMatch(/ana \(U0ANA\).*Type this code into/s);
    await press(bobs);
    await bobs.getByText("Slack has not had this code yet").waitFor();
    await linkOf(bob);
    expect((await bob.submit({ Code: bobsCode })).errors.Code).toContain("not the code");
    await ana.submit({ Code: await codeAt(anas, forwarded) });
    await press(bobs);
    await bobs.getByText("Only the browser whose code was typed").waitFor();

    // Ana forwards the sign-in page instead. Bob's callback works neither for him, nor then for her.
    const [toSignIn] = await Promise.all([anas.waitForRequest(/\/auth\?/), press(anas)]);
    await anas.getByPlaceholder("Enter any login").waitFor();
    await bobs.goto(toSignIn.url());
    await signIn(bobs, "bob");
    await bobs.getByText("Nothing was connected").waitFor();
    await anas.goto(bobs.url());
    await anas.getByText("This link no longer works").waitFor();
    expect(agents.vaults()).toEqual([]);
    expect(await audited(world, "refusal")).toEqual([
      "U0ANA start: not connected to github",
      "U0BOB connect: wrong code",
      "U0ANA connect: signed in from another browser",
    ]);

    await ana.submit({ Code: await codeAt(anas, await linkOf(ana)) });
    await press(anas);
    await signIn(anas, "ana");
    await anas.getByText("github is connected").waitFor();
    await ana.waitForPrivate("account is connected");
    const [vault] = agents.vaults();
    const auth = vault?.secrets[0]?.auth as { access_token: string; refresh: Record<string, string> };
    expect(await provider.AccessToken.find(auth.access_token)).toMatchObject({
      accountId: "ana",
      aud: mcpUrl,
    });
    const { token_endpoint = "", client_id = "", refresh_token = "" } = auth.refresh;
    const body = new URLSearchParams({ grant_type: "refresh_token", client_id, refresh_token });
    expect((await fetch(token_endpoint, { method: "POST", body })).status).toBe(200);

    const { session } = await world.run("list my pull requests");
    expect(session.params.vault_ids).toEqual([vault?.id]);
    const elsewhere = JSON.stringify([written, world.logs, slack.calls, slack.transcript()]);
    expect(elsewhere).toContain(client_id);
    for (const secret of [auth.access_token, refresh_token]) expect(elsewhere).not.toContain(secret);

    agents.faults.next("credentials.create", 400);
    await ana.submit({ Code: await codeAt(anas, await linkOf(ana)) });
    await press(anas);
    await anas.waitForURL(/interaction/);
    await press(anas);
    await anas.getByText("Your old github connection is gone").waitFor();
    expect((await audited(world, "connection")).at(-1)).toBe("U0ANA disconnected github (to connect again)");
  },
);
