import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, it, onTestFinished } from "vitest";
import { createHttp } from "../../src/support/http.js";

async function listen(server: Server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

it("uploads a form", async () => {
  const address = await listen(createServer((request, response) => request.pipe(response)));
  const http = createHttp({ noProxy: "*" });
  const body = new FormData();
  body.set("file", new Blob(["the report"]), "report.txt");

  const response = await http.fetch(`http://${address}`, { method: "POST", body });
  expect(await response.text()).toContain("the report");
  await http.close();
});

it.each([
  ["goes through the proxy", "", 1],
  ["goes around it for NO_PROXY", "127.0.0.1", 0],
])("%s", async (_, noProxy, count) => {
  const target = await listen(createServer());
  const tunnels: unknown[] = [];
  const proxy = createServer().on("connect", (request, socket) => {
    tunnels.push(request.url);
    socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  const http = createHttp({ httpsProxy: `http://${await listen(proxy)}`, noProxy });

  await expect(http.fetch(`https://${target}`)).rejects.toThrow();
  expect(tunnels).toEqual(Array(count).fill(target));
  await http.close();
});

it("closes while a stream is open", async () => {
  const address = await listen(createServer((_, response) => response.write("data: 1\n\n")));
  const http = createHttp({ noProxy: "*" });
  const response = await http.fetch(`http://${address}`);
  await Promise.all([expect(response.text()).rejects.toThrow(), http.close()]);
});
