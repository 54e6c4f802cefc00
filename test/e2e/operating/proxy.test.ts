import { execFile } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { startProcess } from "../../harness/process.js";
import { scenario } from "../../harness/scenario.js";

const LOOPBACK = "127.0.0.1";
const CREDENTIALS = "operator:hunter2";

async function listen(world, server) {
  await once(server.listen(0, LOOPBACK), "listening");
  world.onClose(() => server.close().closeAllConnections());
  return `${LOOPBACK}:${server.address().port}`;
}

function splice(socket, port, opening = "") {
  const upstream = connect(Number(port), LOOPBACK);
  upstream.write(opening);
  upstream.on("error", () => socket.destroy());
  socket.on("error", () => upstream.destroy());
  socket.pipe(upstream).pipe(socket);
}

async function makeCertificate(folder) {
  const words = `req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test -addext subjectAltName=IP:${LOOPBACK} -keyout key.pem -out cert.pem`;
  await promisify(execFile)("openssl", words.split(" "), { cwd: folder });
  return { key: readFileSync(join(folder, "key.pem")), cert: readFileSync(join(folder, "cert.pem")) };
}

/** HTTPS_PROXY applies only to https and wss, which the stand-ins do not speak. */
async function behindTls(world, url, certificate) {
  const { port } = new URL(url);
  const server = createSecureServer({ ...certificate, keepAliveTimeout: 120_000 }, (incoming, outgoing) => {
    const { url: path, method, headers } = incoming;
    const forwarded = request({ host: LOOPBACK, port, path, method, headers }, async (reply) => {
      if (path.endsWith("apps.connections.open")) {
        outgoing.end((await text(reply)).replace(`ws://${LOOPBACK}:${port}`, `wss://${headers.host}`));
      } else {
        outgoing.writeHead(reply.statusCode, reply.headers).flushHeaders();
        reply.on("error", () => outgoing.destroy()).pipe(outgoing);
      }
    });
    incoming.pipe(forwarded.on("error", () => outgoing.destroy()));
  });
  server.on("upgrade", ({ url: path, headers }, socket) => {
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
    splice(socket, port, `GET ${path} HTTP/1.1\r\n${lines.join("")}\r\n`);
  });
  const seen = { connections: 0, upgrades: 0 };
  server.on("connection", () => seen.connections++).on("upgrade", () => seen.upgrades++);
  return { host: await listen(world, server), seen };
}

/** Tunnels to the given hosts alone, for a client that has the password. */
async function startProxy(world, hosts) {
  const tunnels = [];
  const server = createServer().on("connect", ({ url, headers }, socket) => {
    if (!hosts.includes(url) || headers["proxy-authorization"] !== `Basic ${btoa(CREDENTIALS)}`)
      return socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    tunnels.push(url);
    socket.write("HTTP/1.1 200 Connection Established\r\n\r\n");
    splice(socket, url.split(":")[1]);
  });
  return {
    url: `http://${CREDENTIALS}@${await listen(world, server)}`,
    tunnelsTo: ({ host }) => tunnels.filter((each) => each === host).length,
  };
}

for (const exempt of [false, true]) {
  const name = exempt
    ? "a host in NO_PROXY is reached directly, and the rest through the proxy"
    : "every connection goes through HTTPS_PROXY, the socket and the streams included";
  scenario(name, { start: false }, async (world) => {
    const { slack, agents, folder, expect } = world;
    const certificate = await makeCertificate(folder);
    const toSlack = await behindTls(world, slack.apiUrl, certificate);
    const toAgents = await behindTls(world, agents.url, certificate);
    const proxy = await startProxy(world, [toSlack.host, toAgents.host]);
    await startProcess(world, "all", {
      env: {
        SLACK_API_URL: `https://${toSlack.host}/api/`,
        ANTHROPIC_BASE_URL: `https://${toAgents.host}`,
        NODE_EXTRA_CA_CERTS: join(folder, "cert.pem"),
        HTTPS_PROXY: proxy.url,
        NO_PROXY: exempt ? toAgents.host : undefined,
      },
    });

    const { session, card } = await world.run();
    await expect.poll(() => session.openStreams).toBe(1);
    session.says("The logs are tidy.");
    await slack.waitForMessage({ text: "The logs are tidy.", thread: card });

    expect(toSlack.seen.upgrades).toBe(1);
    await expect.poll(() => toSlack.seen.connections - proxy.tunnelsTo(toSlack)).toBe(0);
    if (exempt) expect(proxy.tunnelsTo(toAgents)).toBe(0);
    else await expect.poll(() => toAgents.seen.connections - proxy.tunnelsTo(toAgents)).toBe(0);
    expect(world.logs.join("")).not.toContain("hunter2");
  });
}
