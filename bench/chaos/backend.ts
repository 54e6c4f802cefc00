import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

/** Long enough for a fault to fall inside a call. */
const WORK_MS = 500;

export type Backend = Awaited<ReturnType<typeof startBackend>>;

/** A tool's service that acts once for each `webhook-id`, as the manual asks of one. */
export async function startBackend() {
  const calls: { id: string; order: string; atMs: number }[] = [];
  const server = createServer(async (request, response) => {
    const body = await text(request).catch(() => "");
    if (!body) return void response.destroy();
    const { order } = JSON.parse(body).input;
    calls.push({ id: String(request.headers["webhook-id"]), order, atMs: Date.now() });
    await sleep(WORK_MS);
    response.writeHead(200, { connection: "close" }).end(`shipped ${order}`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    calls,
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    close: () => server.close().closeAllConnections(),
  };
}
