import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { z } from "zod";
import type { Person } from "../slack/index.js";
import { actionSchema, type Outcome, perform } from "./server-actions.js";
import { type Demo, messagesSeenBy, stateFor } from "./server-state.js";

// The same folder from src and from dist.
const BUNDLE = new URL("../../../dist/sandbox/demo/page/", import.meta.url);
const ASSETS = [
  { path: "/", file: "index.html", type: "text/html" },
  { path: "/main.js", file: "main.js", type: "text/javascript" },
  { path: "/main.css", file: "main.css", type: "text/css" },
];
const HEADERS = new Map([
  [
    "content-security-policy",
    "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  ],
  ["x-content-type-options", "nosniff"],
  ["cache-control", "no-store"],
]);
const COALESCE_MS = 25;

interface DemoPage {
  url: string;
  close(): Promise<void>;
}

/** Serves a page on loopback where a visitor acts as one of the people of a sandbox Slack. */
export async function startDemoPage({ port = 0, ...demo }: Demo & { port?: number }): Promise<DemoPage> {
  const { slack, people } = demo;
  const assets = await Promise.all(
    ASSETS.map(async (asset) => ({ ...asset, body: await readBundled(asset.file) })),
  );

  function stream(response: ServerResponse, person: Person): void {
    let timer: NodeJS.Timeout | undefined;
    const send = (): void => {
      timer = undefined;
      response.write(`data: ${JSON.stringify(stateFor(demo, person))}\n\n`);
    };
    const unsubscribe = slack.subscribe(() => {
      timer ??= setTimeout(send, COALESCE_MS);
    });
    response.on("close", () => {
      unsubscribe();
      clearTimeout(timer);
    });
    response.writeHead(200, { "content-type": "text/event-stream" });
    send();
  }

  async function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    response.setHeaders(HEADERS);
    if (!isFromThePage(request))
      return reply(response, 403, { error: "Only the demo page may use this server" });
    const { pathname, searchParams } = new URL(request.url ?? "/", "http://localhost");
    const named = people.find(({ id }) => id === (searchParams.get("as") ?? id));
    // A tab may remember someone from another demo on this port. The state tells it who it is now.
    const person = pathname === "/events" ? (named ?? people[0]) : named;
    if (!person) return reply(response, 404, { error: "There is no such person" });

    if (request.method === "POST" && pathname === "/actions") {
      return reply(response, 200, await perform(slack, person, actionSchema.parse(await json(request))));
    }
    if (pathname === "/events") return stream(response, person);
    const asset = assets.find(({ path }) => path === pathname);
    if (asset)
      return void response.writeHead(200, { "content-type": `${asset.type}; charset=utf-8` }).end(asset.body);
    const file = messagesSeenBy(slack, person)
      .flatMap(({ files }) => files)
      .find(({ id }) => pathname === `/files/${id}`);
    if (!file) return reply(response, 404, { error: "Not found" });
    // Never under its own type: a page that an agent wrote must not run here.
    response.writeHead(200, {
      "content-type": "application/octet-stream",
      "content-disposition": "attachment",
    });
    response.end(file.content);
  }

  const server = createServer((request, response) => {
    handle(request, response).catch((error: Error) =>
      reply(response, 400, { error: error instanceof z.ZodError ? z.prettifyError(error) : error.message }),
    );
  });
  await once(server.listen(port, "127.0.0.1"), "listening");

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    async close() {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
    },
  };
}

/** The page presses Allow with no sign-in, so no other site may reach it, by a form or by DNS rebinding. */
function isFromThePage({ method, headers: { host = "", origin } }: IncomingMessage): boolean {
  const isLoopback = /^(127\.0\.0\.1|localhost)(:\d+)?$/.test(host);
  return isLoopback && (origin === `http://${host}` || (method === "GET" && origin === undefined));
}

function reply(response: ServerResponse, status: number, outcome: Outcome): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(outcome));
}

function readBundled(file: string): Promise<Buffer> {
  return readFile(new URL(file, BUNDLE)).catch((cause) => {
    throw new Error("The demo page is not built. Run: npm run build", { cause });
  });
}
