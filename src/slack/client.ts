import { LogLevel, type Logger as SlackLogger, WebClient, type WebClientOptions } from "@slack/web-api";
import type { Logger } from "../support/log.js";
import { TIMING, type Timing } from "../support/timing.js";

export interface ClientOptions {
  token: string;
  apiUrl?: string;
  fetch: typeof fetch;
  timing?: Timing;
  log?: Logger;
}

export function createSlackClient(options: ClientOptions): WebClient {
  return new WebClient(options.token, clientOptions(options));
}

/** For a command whose calls change nothing, so that they can wait out a rate limit and be sent again. */
export function createPatientClient(options: ClientOptions): WebClient {
  return new WebClient(options.token, {
    ...clientOptions(options),
    rejectRateLimitedCalls: false,
    retryConfig: { retries: 2, minTimeout: 100 },
  });
}

export function clientOptions({ apiUrl, fetch, timing = TIMING, log }: ClientOptions): WebClientOptions {
  return {
    slackApiUrl: apiUrl,
    fetch: fetch as WebClientOptions["fetch"],
    timeout: timing.requestMs,
    // By default the client posts again after a lost reply, and one 429 pauses every method.
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    logger: slackLogger(log),
  };
}

/** Slack's libraries quote payloads in their messages, so those appear only at the debug level. */
export function slackLogger(log: Logger | undefined): SlackLogger {
  const write = (...parts: unknown[]): void => log?.debug({ from: "slack-sdk" }, parts.map(String).join(" "));
  const ignore = (): void => {};
  return {
    debug: ignore,
    info: write,
    warn: write,
    error: write,
    setLevel: ignore,
    setName: ignore,
    getLevel: () => LogLevel.INFO,
  };
}
