import type { ServerResponse } from "node:http";
import type { EventFaults, StreamFault } from "./event-faults.js";

export interface WireEvent {
  id: string;
  type: string;
  processed_at?: string | null;
  [field: string]: unknown;
}

interface Stream {
  response: ServerResponse;
  /** The event types whose previews this connection asked for. */
  previews: string[];
  silent: boolean;
}

function frame(data: object, name = "message"): string {
  return `event: ${name}\ndata: ${JSON.stringify(data)}\n\n`;
}

function write({ response, silent }: Stream, text: string): void {
  if (!silent && !response.writableEnded && !response.destroyed) response.write(text);
}

/** One thread's history, and the streams that tail it. Nothing is replayed to a stream. */
export class Feed {
  readonly history: WireEvent[] = [];
  readonly #streams = new Set<Stream>();
  readonly #listableAtMs = new Map<WireEvent, number>();

  constructor(private readonly faults: EventFaults) {}

  get openStreams(): number {
    return this.#streams.size;
  }

  append(event: WireEvent): void {
    const { repeat, delayMs, listLateMs, unstreamed } = this.faults.forEvent(event) ?? {};
    this.history.push(event);
    if (listLateMs) this.#listableAtMs.set(event, Date.now() + listLateMs);
    if (unstreamed || this.#streams.size === 0) return;
    const text = frame(event).repeat(repeat ? 2 : 1);
    for (const stream of this.#streams) {
      if (delayMs) setTimeout(write, delayMs, stream, text).unref();
      else write(stream, text);
    }
  }

  isListable(event: WireEvent): boolean {
    return (this.#listableAtMs.get(event) ?? 0) <= Date.now();
  }

  /** Streams without storing. A preview goes only to the connections that asked for its type. */
  broadcast(data: object, previewOf?: string): void {
    for (const stream of this.#streams) {
      if (!previewOf || stream.previews.includes(previewOf)) write(stream, frame(data));
    }
  }

  attach(response: ServerResponse, previews: string[], heartbeatMs: number): void {
    const stream = { response, previews, silent: false };
    response.writeHead(200, { "content-type": "text/event-stream", "cache-control": "no-cache" });
    response.write(": connected\n\n");
    const heartbeat = setInterval(write, heartbeatMs, stream, ": heartbeat\n\n");
    this.#streams.add(stream);
    response.once("close", () => {
      clearInterval(heartbeat);
      this.#streams.delete(stream);
    });
  }

  /** Returns how many streams were open. */
  breakStreams(fault: StreamFault): number {
    const count = this.#streams.size;
    for (const stream of this.#streams) {
      if (fault === "silence") stream.silent = true;
      else if (fault === "cut") stream.response.destroy();
      else if (fault === "bad-json") write(stream, 'event: message\ndata: {"type":"agent.mess\n\n');
      else {
        const error = { type: "overloaded_error", message: "Overloaded" };
        if (fault === "error") write(stream, frame({ type: "error", error }, "error"));
        stream.response.end();
      }
    }
    return count;
  }
}
