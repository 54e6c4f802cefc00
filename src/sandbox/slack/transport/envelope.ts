import type { Json } from "../wire.js";

export const ACK_DEADLINE_MS = 3000;

export interface Envelope {
  type: "events_api" | "interactive" | "slash_commands";
  payload: Json;
  retry?: { attempt: number; reason: string };
}

export interface Transport {
  reachable(): boolean;
  /** Resolves with the body of the app's acknowledgement; rejects if none comes in time. */
  send(envelope: Envelope): Promise<Json>;
}
