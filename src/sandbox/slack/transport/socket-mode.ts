import { randomUUID } from "node:crypto";
import type { Server } from "node:http";
import { type WebSocket, WebSocketServer } from "ws";
import { z } from "zod";
import type { Changes } from "../changes.js";
import type { Json } from "../wire.js";
import { APP } from "../world.js";
import { ACK_DEADLINE_MS, type Transport } from "./envelope.js";

const MAX_CONNECTIONS = 10;
const PING_INTERVAL_MS = 10_000;
const REFRESH_GRACE_MS = 10_000;

const ackSchema = z.object({
  envelope_id: z.string(),
  payload: z.record(z.string(), z.unknown()).default({}),
});

export interface SocketMode extends Transport {
  /** A URL that admits one connection. */
  issueUrl(): string;
  count(): number;
  /** Cuts every connection without a word. */
  drop(): void;
  /** Asks every client to reconnect, and closes the old connections ten seconds later. */
  refresh(reason?: "warning" | "refresh_requested" | "link_disabled"): void;
  close(): void;
}

export function createSocketMode(server: Server, origin: string, changes: Changes): SocketMode {
  const tickets = new Set<string>();
  const awaited = new Map<string, (payload: Json) => void>();
  let turn = 0;

  const sockets = new WebSocketServer({
    server,
    verifyClient: ({ req }: { req: { url?: string } }): boolean =>
      tickets.delete(req.url ?? "") && open().length < MAX_CONNECTIONS,
  });
  const open = (): WebSocket[] => [...sockets.clients].filter((socket) => socket.readyState === socket.OPEN);

  sockets.on("connection", (socket) => {
    const pings = setInterval(() => socket.ping(), PING_INTERVAL_MS);
    socket.on("error", () => socket.terminate());
    socket.on("close", () => {
      clearInterval(pings);
      changes.announce();
    });
    socket.on("message", (frame) => {
      try {
        const ack = ackSchema.parse(JSON.parse(String(frame)));
        awaited.get(ack.envelope_id)?.(ack.payload);
      } catch {
        socket.close(1007, "not an acknowledgement");
      }
    });
    socket.send(
      JSON.stringify({
        type: "hello",
        num_connections: open().length,
        connection_info: { app_id: APP.id },
        debug_info: { approximate_connection_time: 18_060 },
      }),
    );
    changes.announce();
  });

  function drop(): void {
    for (const socket of sockets.clients) socket.terminate();
  }

  return {
    drop,
    count: () => open().length,
    reachable: () => open().length > 0,
    issueUrl() {
      const path = `/link/?ticket=${randomUUID()}`;
      tickets.add(path);
      return origin.replace("http:", "ws:") + path;
    },
    send({ type, payload, retry }) {
      const id = randomUUID();
      const candidates = open();
      candidates[turn++ % candidates.length]?.send(
        JSON.stringify({
          envelope_id: id,
          type,
          payload,
          accepts_response_payload: type === "slash_commands" || payload.type === "view_submission",
          ...(type === "events_api" && {
            retry_attempt: retry?.attempt ?? 0,
            retry_reason: retry?.reason ?? "",
          }),
        }),
      );
      return new Promise<Json>((resolve, reject) => {
        const deadline = setTimeout(() => reject(new Error("timeout")), ACK_DEADLINE_MS).unref();
        awaited.set(id, (ack) => {
          clearTimeout(deadline);
          resolve(ack);
        });
      }).finally(() => awaited.delete(id));
    },
    refresh(reason = "refresh_requested") {
      for (const socket of open()) {
        socket.send(JSON.stringify({ type: "disconnect", reason }));
        setTimeout(() => socket.close(), REFRESH_GRACE_MS).unref();
      }
    },
    close() {
      drop();
      sockets.close();
    },
  };
}
