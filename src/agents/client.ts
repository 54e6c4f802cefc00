import Anthropic from "@anthropic-ai/sdk";
import type { Env } from "../config/env.js";
import { TIMING, type Timing } from "../support/timing.js";

export interface ClientOptions {
  apiKey: string;
  /** A key that spans workspaces must say which one it acts in. */
  workspaceId?: string;
  baseUrl?: string;
  fetch: typeof fetch;
  timing?: Timing;
}

export function connectionOf(env: Env): Pick<ClientOptions, "apiKey" | "workspaceId" | "baseUrl"> {
  return {
    apiKey: env.anthropicApiKey,
    workspaceId: env.anthropicWorkspaceId,
    baseUrl: env.anthropicBaseUrl,
  };
}

export function createAgentsClient(options: ClientOptions): Anthropic {
  const { apiKey, workspaceId, baseUrl, fetch, timing = TIMING } = options;
  return new Anthropic({
    apiKey,
    authToken: null,
    baseURL: baseUrl,
    fetch,
    defaultHeaders: { "anthropic-workspace-id": workspaceId },
    // The API has no idempotency key, so a retry by the SDK could double a session or a message.
    maxRetries: 0,
    timeout: timing.requestMs,
    streamIdleTimeout: timing.silenceMs,
    // It would print a frame that it cannot parse, and frames hold prompts and tool inputs.
    logLevel: "off",
  });
}
