/** The workspace's sessions, a page at a time. */

import type { SessionListParams } from "@anthropic-ai/sdk/resources/beta/sessions/sessions";
import { z } from "zod";
import type { OutsideSession } from "../config/outside-session.js";
import { toMicros } from "../session/events.js";
import type { AgentsApi, ReadOptions } from "./api.js";
import { toOutsideSession } from "./elsewhere.js";
import { firstEvents } from "./events.js";
import type { Labels } from "./labels.js";
import { fingerprintOf, wireSessionSchema } from "./sessions.js";

const PAGE_SESSIONS = 100;

export const RUNNING: SessionListParams = { statuses: ["running", "rescheduling"] };

/** Little of a session is read until it is wanted, since most of those in a list are not. */
export interface ListedSession {
  id: string;
  agentId: string;
  createdAt: number;
  activeAt: number;
  isRunning: boolean;
  hasEnded: boolean;
  costCents: number;
  fingerprint: string;
  labels: Labels;
  /** Throws if the rest of it cannot be read. */
  describe(): OutsideSession;
}

const listedSchema = wireSessionSchema.extend({
  agent: z.object({ id: z.string() }),
  created_at: z.string().transform(Date.parse).pipe(z.number()),
});

export function createdSince(sinceMs: number): SessionListParams {
  return { include_archived: true, "created_at[gte]": new Date(Math.max(0, sinceMs)).toISOString() };
}

/** Newest first. One that cannot be read goes to `onUnreadable`, and hides no other. */
export async function* pagesOfSessions(
  api: AgentsApi,
  filter: SessionListParams,
  how: ReadOptions,
  onUnreadable: (error: Error) => void,
): AsyncGenerator<ListedSession[]> {
  function listed(raw: { id: string }): ListedSession | [] {
    const { data, error } = listedSchema.safeParse(raw);
    if (error) onUnreadable(new Error(`Session ${raw.id} cannot be read: ${z.prettifyError(error)}`));
    if (!data) return [];
    return {
      id: data.id,
      agentId: data.agent.id,
      createdAt: data.created_at,
      activeAt: Date.parse(data.updated_at ?? "") || data.created_at,
      isRunning: data.status === "running" || data.status === "rescheduling",
      hasEnded: data.status === "terminated" || !!data.archived_at,
      costCents: data.usage?.list_cost ?? 0,
      fingerprint: fingerprintOf(data),
      labels: data.metadata,
      describe: () => toOutsideSession(raw),
    };
  }

  const query = { ...filter, limit: PAGE_SESSIONS };
  const request = () => api.client.beta.sessions.list(query, { signal: how.signal });
  for await (const page of api.pages(how, request)) yield page.flatMap(listed);
}

export async function listSessions(...query: Parameters<typeof pagesOfSessions>): Promise<ListedSession[]> {
  const all: ListedSession[] = [];
  for await (const page of pagesOfSessions(...query)) all.push(...page);
  return all;
}

const idleSchema = z.object({
  processed_at: z.string().transform(toMicros),
  stop_reason: z.object({ type: z.string() }),
});

/** When a session last went idle, in microseconds, and whether that was to ask for something. A list says neither. */
export async function lastIdle(
  api: AgentsApi,
  session: string,
  how: ReadOptions,
): Promise<{ at: number; asks: boolean } | undefined> {
  const [last] = await firstEvents(
    api,
    session,
    { order: "desc", types: ["session.status_idle"], limit: 1 },
    how,
  );
  const idle = idleSchema.safeParse(last).data;
  return idle && { at: idle.processed_at, asks: idle.stop_reason.type === "requires_action" };
}
