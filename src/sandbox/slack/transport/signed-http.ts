import { createHmac } from "node:crypto";
import { Agent, request } from "undici";
import { z } from "zod";
import { SIGNING_SECRET } from "../settings.js";
import { ACK_DEADLINE_MS, type Envelope, type Transport } from "./envelope.js";

interface SignedRequest {
  url: string;
  headers: Record<string, string>;
  body: string;
}

interface ReplayOptions {
  /** Sends it to another of the app's processes. */
  url?: string;
  /** Signs it anew, as if it had been sent this long ago. */
  ageSeconds?: number;
  /** Signs it anew with another secret; `null` leaves it unsigned. */
  secret?: string | null;
}

export interface SignedHttp extends Transport {
  requests: SignedRequest[];
  /** Deals requests between these URLs, as a load balancer would. None: back to Socket Mode. */
  deliverTo(...urls: string[]): void;
  /** Sends a request again, byte for byte unless told otherwise, and gives the HTTP status. */
  replay(original: SignedRequest, options?: ReplayOptions): Promise<number>;
  close(): Promise<void>;
}

export function createSignedHttp(): SignedHttp {
  // Its own dispatcher, so that a proxy installed globally by the app is never used.
  const dispatcher = new Agent();
  const requests: SignedRequest[] = [];
  let targets: string[] = [];

  async function post({
    url,
    headers,
    body,
  }: SignedRequest): Promise<{ status: number; isJson: boolean; text: string }> {
    const signal = AbortSignal.timeout(ACK_DEADLINE_MS);
    const response = await request(url, { method: "POST", headers, body, dispatcher, signal }).catch(
      (cause) => {
        throw new Error(signal.aborted ? "http_timeout" : "connection_failed", { cause });
      },
    );
    const isJson = String(response.headers["content-type"]).includes("json");
    return { status: response.statusCode, isJson, text: await response.body.text() };
  }

  return {
    requests,
    reachable: () => targets.length > 0,
    deliverTo(...urls) {
      targets = urls;
    },
    async send(envelope) {
      const { contentType, body } = encode(envelope);
      const { retry } = envelope;
      const headers = {
        "content-type": contentType,
        ...sign(body, SIGNING_SECRET, 0),
        ...(retry && { "x-slack-retry-num": String(retry.attempt), "x-slack-retry-reason": retry.reason }),
      };
      const signed = { url: targets[requests.length % targets.length] ?? "", headers, body };
      requests.push(signed);
      const { status, isJson, text } = await post(signed);
      if (status >= 300) throw new Error("http_error", { cause: `HTTP ${status}` });
      if (!text) return {};
      return isJson ? z.record(z.string(), z.unknown()).parse(JSON.parse(text)) : { text };
    },
    async replay(original, { url = original.url, ageSeconds, secret } = {}) {
      const { body } = original;
      const headers = { ...original.headers };
      if (secret === null) delete headers["x-slack-signature"];
      else if (secret || ageSeconds)
        Object.assign(headers, sign(body, secret ?? SIGNING_SECRET, ageSeconds ?? 0));
      return (await post({ url, headers, body })).status;
    },
    close: () => dispatcher.destroy(),
  };
}

function encode({ type, payload }: Envelope): { contentType: string; body: string } {
  if (type === "events_api") return { contentType: "application/json", body: JSON.stringify(payload) };
  const fields = type === "interactive" ? { payload: JSON.stringify(payload) } : payload;
  const form = new URLSearchParams(
    Object.entries(fields).map(([key, value]): [string, string] => [key, String(value)]),
  );
  return { contentType: "application/x-www-form-urlencoded", body: form.toString() };
}

function sign(body: string, secret: string, ageSeconds: number): Record<string, string> {
  const timestamp = String(Math.floor(Date.now() / 1000) - ageSeconds);
  const digest = createHmac("sha256", secret).update(`v0:${timestamp}:${body}`).digest("hex");
  return { "x-slack-request-timestamp": timestamp, "x-slack-signature": `v0=${digest}` };
}
