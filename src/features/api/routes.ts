import { OpenAPIHono, type RouteConfig } from "@hono/zod-openapi";
import type { MiddlewareHandler } from "hono";
import type { z } from "zod";
import { clientActor } from "../../operations/actor.js";
import { bears } from "../../support/bearer.js";
import type { Serving } from "../feature.js";
import {
  API_LIMITS,
  idSchema,
  KEY,
  keySchema,
  messageSchema,
  type Operation,
  parseDuration,
  problemSchema,
  reportSchema,
  startSchema,
  waitSchema,
} from "./model/schemas.js";
import { awaitRun, type Caller, sendMessage, startRunOnce, stopOwnRun } from "./operations.js";
import { invalidRequest, PROBLEM_TYPE, Problem, problemResponse } from "./problems.js";
import { apiStore } from "./store.js";

type Api = Serving & { Variables: { caller: Caller } };

const authenticate: MiddlewareHandler<Api> = async ({ env, req, set }, next) => {
  const { config, secrets } = env.services;
  const isSent = (variable: string): boolean => bears(req.header("authorization"), secrets[variable] ?? "");
  const [name] = Object.entries(config.api_clients).find(([, { token_env }]) => token_env.some(isSent)) ?? [];
  if (!name)
    throw new Problem(401, "bad_token", "Send an API client's token, as Authorization: Bearer.", {
      headers: { "www-authenticate": "Bearer" },
    });
  set("caller", { ...env.services, client: clientActor(name), signal: req.raw.signal });
  await next();
};

/** Each operation has a count of its own, so that no polling keeps a Stop out. */
function limitRate(operation: Operation): MiddlewareHandler<Api> {
  const limit = API_LIMITS.perMinute[operation];
  return async ({ env: { services }, get }, next) => {
    const name = `${get("caller").client.name}:${operation}`;
    const { count, leftMs } = await apiStore(services).countRequest(name, services.timing.minuteMs);
    if (count > limit)
      throw new Problem(429, "rate_limited", `A client may make ${limit} such requests a minute.`, {
        headers: { "retry-after": String(Math.ceil(leftMs / 1000)) },
      });
    await next();
  };
}

/** A body that is too large is still read to its end: a connection that is cut sooner can take the refusal with it. */
const limitBody: MiddlewareHandler<Api> = async ({ req }, next) => {
  const { url, method, headers, body } = req.raw;
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of body ?? []) {
    bytes += chunk.length;
    if (bytes <= API_LIMITS.bodyBytes) chunks.push(chunk);
  }
  if (bytes > API_LIMITS.bodyBytes)
    throw new Problem(413, "body_too_large", `A body may have ${API_LIMITS.bodyBytes} bytes.`);
  if (body) req.raw = new Request(url, { method, headers, body: Buffer.concat(chunks) });
  await next();
};

function json<Schema extends z.ZodType>(schema: Schema) {
  return { required: true, content: { "application/json": { schema } } } as const;
}

/** What all operations share. Each answers with the run. */
function operation<Status extends 200 | 201 | 202>(operationId: Operation, status: Status, summary: string) {
  const run = { description: "The run.", content: json(reportSchema).content };
  return {
    operationId,
    summary,
    description: `A client may make ${API_LIMITS.perMinute[operationId]} of these a minute.`,
    security: [{ token: [] }],
    middleware: [authenticate, limitRate(operationId), limitBody],
    responses: {
      ...({ [status]: run } as Record<Status, typeof run>),
      default: { description: "Why not.", content: { [PROBLEM_TYPE]: { schema: problemSchema } } },
    },
  } satisfies Partial<RouteConfig> & Record<string, unknown>;
}

export const routes = new OpenAPIHono<Api>({
  defaultHook(result) {
    if (!result.success) throw invalidRequest(result.error);
  },
});

routes.use("/v1/*", async (context, next) => {
  if (Object.keys(context.env.services.config.api_clients).length === 0) return context.notFound();
  await next();
  context.header("cache-control", "no-store");
});

routes.openapi(
  {
    ...operation("startRun", 201, "Start a run"),
    method: "post",
    path: "/v1/runs",
    request: { headers: keySchema, body: json(startSchema) },
  },
  async ({ req, get, json }) =>
    json(await startRunOnce(get("caller"), req.valid("json"), req.valid("header")[KEY]), 201),
);

routes.openapi(
  {
    ...operation("getRun", 200, "Read a run, or wait for it"),
    method: "get",
    path: "/v1/runs/{id}",
    request: { params: idSchema, query: waitSchema },
  },
  async ({ req, get, json }) => {
    const waitMs = parseDuration(req.valid("query").wait ?? "") ?? 0;
    return json(await awaitRun(get("caller"), req.valid("param").id, waitMs), 200);
  },
);

routes.openapi(
  {
    ...operation("sendMessage", 202, "Send the agent a message"),
    method: "post",
    path: "/v1/runs/{id}/messages",
    request: { params: idSchema, headers: keySchema, body: json(messageSchema) },
  },
  async ({ req, get, json }) => {
    const message = { run: req.valid("param").id, text: req.valid("json").text };
    return json(await sendMessage(get("caller"), message, req.valid("header")[KEY]), 202);
  },
);

routes.openapi(
  {
    ...operation("stopRun", 202, "Stop a run"),
    method: "post",
    path: "/v1/runs/{id}/stop",
    request: { params: idSchema },
  },
  async ({ req, get, json }) => json(await stopOwnRun(get("caller"), req.valid("param").id), 202),
);

routes.openAPIRegistry.registerComponent("securitySchemes", "token", { type: "http", scheme: "bearer" });
routes.get("/v1/openapi.json", ({ env, json }) =>
  json(
    routes.getOpenAPIDocument({
      openapi: "3.0.3",
      info: {
        title: "Switchboard",
        version: "1",
        description: "Starts and follows runs. Only people decide their calls.",
      },
      servers: [{ url: env.services.env.publicUrl ?? "/" }],
    }),
  ),
);

routes.all("/v1/*", () => {
  throw new Problem(404, "no_route", "There is no such route. /v1/openapi.json lists them.");
});
routes.onError((error, { env }) => problemResponse(env.services, error));
