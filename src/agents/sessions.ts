import { createHash } from "node:crypto";
import type { SessionCreateParams } from "@anthropic-ai/sdk/resources/beta/sessions/sessions";
import { z } from "zod";
import { PRIORITY } from "../run/delivery.js";
import type { UserEvent } from "../session/events.js";
import { apiTokensSchema, tokensIn } from "../session/tokens.js";
import type { AgentsApi, ReadOptions } from "./api.js";
import { missing } from "./errors.js";
import { labelsSchema } from "./labels.js";
import { resourcesSchema } from "./resources.js";

/** How far our clock and the API's may differ. */
export const CLOCK_SKEW_MS = 60_000;

const cents = z.object({ amount: z.coerce.number() }).transform(({ amount }) => Math.round(amount));
const usage = apiTokensSchema.extend({ list_cost: cents.nullish() }).nullish();

/** A field that a run can do without, so that one in a shape we do not know costs only itself. */
const ifReadable = <Schema extends z.ZodType>(schema: Schema) => schema.optional().catch(undefined);

/** What every reader of a session takes from the API's record. */
export const wireSessionSchema = z.object({
  id: z.string(),
  status: z.string(),
  archived_at: z.string().nullish(),
  updated_at: ifReadable(z.string()),
  metadata: labelsSchema,
  budget: z.object({ max_list_cost: cents }).nullish(),
  usage: ifReadable(usage),
});

/** Nothing promises that `updated_at` moves with a turn, so what a turn spends is compared too. */
export function fingerprintOf(session: z.output<typeof wireSessionSchema>): string {
  const { status, updated_at, archived_at, budget, usage } = session;
  const standing = JSON.stringify([status, updated_at, archived_at, budget, usage]);
  return createHash("sha256").update(standing).digest("base64url").slice(0, 16);
}

const sessionSchema = wireSessionSchema
  .extend({ created_at: ifReadable(z.string().transform(Date.parse).pipe(z.number())) })
  .transform((session) => ({
    id: session.id,
    createdAt: session.created_at,
    status: session.archived_at ? "archived" : session.status,
    budgetCents: session.budget?.max_list_cost,
    costCents: session.usage?.list_cost ?? 0,
    tokens: tokensIn(session.usage),
    fingerprint: fingerprintOf(session),
  }));

/** Only the id is required. A session that we failed to recognise would be created again. */
const createdSchema = z
  .object({
    id: z.string(),
    metadata: labelsSchema,
    agent: ifReadable(z.object({ name: ifReadable(z.string()), version: ifReadable(z.number()) })),
    resources: z.unknown().optional(),
  })
  .transform(({ id, metadata, agent, resources }) => ({
    id,
    run: metadata.run,
    agentName: agent?.name,
    agentVersion: agent?.version,
    writableStores: writableStoresIn(resources),
  }));

/** The memory stores that a session with these resources can change. Undefined if they cannot be read. */
export function writableStoresIn(resources: unknown): string[] | undefined {
  const stores = resourcesSchema.safeParse(resources).data?.memoryStores;
  return stores?.flatMap(({ id, isWritable }) => (isWritable ? id : []));
}

const threadSchema = z
  .object({
    agent: z.object({ name: z.string().optional() }),
    archived_at: z.string().nullish(),
    usage,
  })
  .transform((thread) => ({
    name: thread.agent.name,
    archived: !!thread.archived_at,
    costCents: thread.usage?.list_cost ?? undefined,
  }));

export type Session = z.infer<typeof sessionSchema>;
type CreatedSession = z.infer<typeof createdSchema>;

export function budgetParam(capCents: number): NonNullable<SessionCreateParams["budget"]> {
  return { type: "limit", max_list_cost: { amount: String(capCents), currency: "USD" } };
}

/** Creates it with no events, so that a session whose reply was lost does no work. */
export async function createSession(api: AgentsApi, params: SessionCreateParams): Promise<CreatedSession> {
  return createdSchema.parse(await api.client.beta.sessions.create(params));
}

/** The list has no filter on metadata, so this scans the agent's sessions since the attempt. */
export async function findSession(
  api: AgentsApi,
  runId: string,
  agentId: string,
  sinceMs: number,
): Promise<CreatedSession | undefined> {
  const filter = {
    agent_id: agentId,
    "created_at[gte]": new Date(sinceMs - CLOCK_SKEW_MS).toISOString(),
    limit: 100,
  };
  const sessions = await api.list(
    { priority: PRIORITY.answer },
    () => api.client.beta.sessions.list(filter),
    (raw) => createdSchema.safeParse(raw).data,
  );
  return sessions.find((session) => session.run === runId);
}

/** The API's record, unparsed. Undefined once the session has been deleted. */
export function rawSession(api: AgentsApi, id: string, how: ReadOptions): Promise<object | undefined> {
  return api
    .read(how, () => api.client.beta.sessions.retrieve(id, {}, { signal: how.signal }))
    .catch(missing);
}

export async function retrieveSession(
  api: AgentsApi,
  id: string,
  how: ReadOptions,
): Promise<Session | undefined> {
  const raw = await rawSession(api, id, how);
  return raw && sessionSchema.parse(raw);
}

export async function retrieveThread(
  api: AgentsApi,
  session: string,
  thread: string,
  how: ReadOptions,
): Promise<z.infer<typeof threadSchema> | undefined> {
  const request = (): Promise<object> =>
    api.client.beta.sessions.threads.retrieve(thread, { session_id: session });
  const raw = await api.read(how, request).catch(missing);
  return raw && threadSchema.parse(raw);
}

/** One event a request, since a bad one would take the others down with it. Returns the echo's id, or "". */
export async function sendEvent(api: AgentsApi, session: string, event: UserEvent): Promise<string> {
  const { data } = await api.client.beta.sessions.events.send(session, { events: [event] });
  return data?.[0]?.id ?? "";
}
