import type { EventListParams } from "@anthropic-ai/sdk/resources/beta/sessions/events";
import type { Priority } from "../run/delivery.js";
import { parseEvent, type RunEvent } from "../session/events.js";
import { MAIN } from "../session/state.js";
import { backoffMs, sleep } from "../support/async.js";
import type { AgentsApi, ReadOptions } from "./api.js";
import { isRefusal } from "./errors.js";

const PAGE_EVENTS = 1_000;

export interface Source {
  session: string;
  thread: string;
}

/** Only the session's own listing takes one. */
export type EventFilter = Pick<EventListParams, "types" | "created_at[gte]">;

/** All that the filter admits, every time: an event can become listable after later ones, so no cursor is safe. */
export function listEvents(
  api: AgentsApi,
  { session, thread }: Source,
  how: ReadOptions,
  filter?: EventFilter,
): Promise<RunEvent[]> {
  const { sessions } = api.client.beta;
  const options = { signal: how.signal };
  return api.list<unknown, RunEvent>(
    how,
    () =>
      thread === MAIN
        ? sessions.events.list(session, { ...filter, limit: PAGE_EVENTS }, options)
        : sessions.threads.events.list(thread, { session_id: session, limit: PAGE_EVENTS }, options),
    parseEvent,
  );
}

/** One page of the session's own events, unparsed. */
export async function firstEvents(
  api: AgentsApi,
  session: string,
  query: EventListParams,
  how: ReadOptions,
): Promise<unknown[]> {
  const { events } = api.client.beta.sessions;
  return (await api.read(how, () => events.list(session, query, { signal: how.signal }))).data;
}

export interface StreamListener {
  priority(): Priority;
  /** Reads what the stream will not repeat. Called once each new stream is open, so that nothing falls between. */
  catchUp(): Promise<void>;
  onEvent(event: RunEvent): void;
  /** The next try waits for this. */
  onFailure(error: unknown): Promise<void>;
}

/** Streams one thread until the signal aborts. A stream may end at any time, with or without an error. */
export async function streamThread(
  api: AgentsApi,
  source: Source,
  listener: StreamListener,
  signal: AbortSignal,
): Promise<void> {
  for (let failures = 0; !signal.aborted; ) {
    const connection = new AbortController();
    const abort = (): void => connection.abort();
    signal.addEventListener("abort", abort);
    try {
      const how = { priority: listener.priority(), signal: connection.signal };
      const stream = await api
        .read(how, () => open(api, source, connection.signal))
        .catch(async (error) => {
          // A session that has ended may refuse a stream and still have history to give.
          if (isRefusal(error)) await listener.catchUp();
          throw error;
        });
      await listener.catchUp();
      failures = 0;
      for await (const raw of stream) {
        const event = parseEvent(raw);
        if (event) listener.onEvent(event);
      }
    } catch (error) {
      abort();
      if (!signal.aborted) await listener.onFailure(error);
    } finally {
      signal.removeEventListener("abort", abort);
      abort();
    }
    if (signal.aborted) return;
    api.metrics.reconnects.inc({ service: "anthropic" });
    await sleep(backoffMs(++failures), signal).catch(() => {});
  }
}

function open(
  api: AgentsApi,
  { session, thread }: Source,
  signal: AbortSignal,
): Promise<AsyncIterable<unknown>> {
  const { sessions } = api.client.beta;
  const previews = { event_deltas: ["agent.message" as const] };
  return thread === MAIN
    ? sessions.events.stream(session, previews, { signal })
    : sessions.threads.events.stream(thread, { session_id: session, ...previews }, { signal });
}
