import { once } from "node:events";
import { createServer, type RequestListener, type Server } from "node:http";
import type { Directory } from "../store/directory.js";
import { writeProblem } from "../store/outage.js";
import { sharedNow } from "../support/clock.js";
import { OperatorError } from "../support/errors.js";
import { renderMetrics, type Totals } from "../support/metrics.js";
import { connectRoute } from "./connect-routes.js";
import type { Wired } from "./services.js";

export interface Routes {
  /** Undefined until intake has started, and in Socket Mode. */
  slackEvents(): RequestListener | undefined;
  /** What keeps this process from serving, apart from Redis. */
  problem(): string | undefined;
}

async function totalsOf(directory: Directory): Promise<Totals> {
  const [liveRuns, waiting, spentCents] = await Promise.all([
    directory.liveCount(),
    directory.waiting(),
    directory.spentTodayCents(),
  ]);
  const oldestApprovalSeconds = waiting[0] ? (sharedNow() - waiting[0].openedAt) / 1000 : 0;
  return { liveRuns, openApprovals: waiting.length, oldestApprovalSeconds, spendTodayUsd: spentCents / 100 };
}

/** Health, readiness, metrics, the pages of `/agent connect`, and Slack's requests in HTTP mode. */
export async function startServer(services: Wired, routes: Routes, host?: string): Promise<Server> {
  const { store, directory, metrics, env } = services;

  async function page(path: string | undefined): Promise<[status: number, body: string]> {
    if (path === "/healthz") return [200, "ok\n"];
    if (path === "/metrics")
      return [200, await renderMetrics(metrics, await totalsOf(directory).catch(() => undefined))];
    if (path !== "/readyz") return [404, "not found\n"];
    const problem = (await writeProblem(store.redis)) ?? routes.problem();
    return problem ? [503, `${problem}\n`] : [200, "ok\n"];
  }

  const server = createServer(async (request, response) => {
    const path = request.url?.split("?")[0];
    const slackEvents = request.method === "POST" && path === "/slack/events" && routes.slackEvents();
    if (slackEvents) return slackEvents(request, response);
    const connect = connectRoute(services, request.method, path);
    if (connect) return connect(request, response);
    const [status, body] = await page(path);
    response
      .writeHead(status, {
        "content-type": path === "/metrics" ? metrics.registry.contentType : "text/plain",
      })
      .end(body);
  });
  await once(server.listen(env.port, host), "listening").catch((cause) => {
    throw new OperatorError(
      "port_unusable",
      `Port ${env.port} cannot be used (${cause.code}). Set PORT to another.`,
      { cause },
    );
  });
  return server;
}
