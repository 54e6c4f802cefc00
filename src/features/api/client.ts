import { randomUUID } from "node:crypto";
import { retry, withDeadline } from "../../support/async.js";
import { OperatorError } from "../../support/errors.js";
import { API_LIMITS, problemSchema, type Report, reportSchema, type StartBody } from "./model/schemas.js";

/** Long enough for a deploy of the server. */
const OUTAGE_MS = 5 * 60_000;
const REQUEST_MS = API_LIMITS.waitMs / 2;

export interface ClientOptions {
  url: string;
  token: string;
  fetch: typeof fetch;
  /** Told once of each outage. */
  onOutage(cause: string): void;
}

export interface Client {
  start(body: StartBody, key: string | undefined, signal: AbortSignal): Promise<Report>;
  read(id: string, waitSeconds: number, signal: AbortSignal): Promise<Report>;
  stop(id: string, signal: AbortSignal): Promise<Report>;
}

/** The server may only be restarting. */
class Outage extends OperatorError {
  constructor(
    message: string,
    readonly retryAfterMs?: number,
  ) {
    super("unreachable", message);
  }
}

/** Every request is safe to repeat, and is repeated through an outage. */
export function createClient({ url, token, fetch, onOutage }: ClientOptions): Client {
  function unanswered({ message, cause }: Error & { cause?: NodeJS.ErrnoException }): never {
    throw new Outage(`${url} does not answer (${cause?.code ?? cause?.message ?? message}).`);
  }

  async function attempt(path: string, init: RequestInit, signal: AbortSignal): Promise<Report> {
    const response = await fetch(`${url.replace(/\/+$/, "")}/v1/runs${path}`, {
      ...init,
      headers: { ...init.headers, authorization: `Bearer ${token}` },
      redirect: "manual",
      signal: withDeadline(signal, REQUEST_MS),
    }).catch(unanswered);
    // A proxy's error page is no JSON.
    const json = await response
      .json()
      .catch((error) => (error instanceof SyntaxError ? {} : unanswered(error)));
    const { ok, status, headers } = response;
    const report = reportSchema.safeParse(json).data;
    if (ok && report) return report;

    const problem = problemSchema.safeParse(json).data;
    const cause =
      problem?.detail ?? `${url} answers with status ${status}, and not as Switchboard's API does.`;
    if (status >= 500 || status === 429)
      throw new Outage(cause, Number(headers.get("retry-after")) * 1000 || undefined);
    throw problem
      ? new OperatorError(problem.code, cause)
      : new OperatorError("no_api", `${cause} Check SWITCHBOARD_URL, and that the config has api_clients.`);
  }

  function request(path: string, init: RequestInit, signal: AbortSignal): Promise<Report> {
    const giveUpAt = Date.now() + OUTAGE_MS;
    let failures = 0;
    return retry(() => attempt(path, init, signal), {
      signal,
      isFinal: (error) => !(error instanceof Outage) || Date.now() > giveUpAt,
      pauseMs: (error) => (error as Outage).retryAfterMs,
      onRetry: (error) => failures++ === 0 && onOutage((error as Outage).message),
    });
  }

  return {
    start(body, key, signal) {
      const headers = { "content-type": "application/json", "idempotency-key": key ?? randomUUID() };
      return request("", { method: "POST", headers, body: JSON.stringify(body) }, signal);
    },
    read: (id, waitSeconds, signal) => request(`/${id}?wait=${waitSeconds}s`, {}, signal),
    stop: (id, signal) => request(`/${id}/stop`, { method: "POST" }, signal),
  };
}
