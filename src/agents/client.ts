import Anthropic from "@anthropic-ai/sdk";
import { TIMING, type Timing } from "../support/timing.js";

export interface ClientOptions {
  apiKey: string;
  baseUrl?: string;
  fetch: typeof fetch;
  timing?: Timing;
}

export function createAgentsClient({ apiKey, baseUrl, fetch, timing = TIMING }: ClientOptions): Anthropic {
  return new Anthropic({
    apiKey,
    authToken: null,
    baseURL: baseUrl,
    fetch,
    // The API has no idempotency key, so a retry by the SDK could double a session or a message.
    maxRetries: 0,
    timeout: timing.requestMs,
    streamIdleTimeout: timing.silenceMs,
    // It would print a frame that it cannot parse, and frames hold prompts and tool inputs.
    logLevel: "off",
  });
}
