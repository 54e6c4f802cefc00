/** Reads about sessions that Switchboard need not have created. */

import { z } from "zod";
import { multiagentSchema } from "../config/multiagent.js";
import type { OutsideSession } from "../config/outside-session.js";
import type { Lineup } from "../config/roster.js";
import { toolSchema } from "../config/tools.js";
import { toMicros } from "../session/events.js";
import type { HistoryCut } from "../session/history-cut.js";
import { tokensIn } from "../session/tokens.js";
import type { AgentsApi, ReadOptions } from "./api.js";
import { firstEvents } from "./events.js";
import { resourcesSchema } from "./resources.js";
import { rawSession, wireSessionSchema } from "./sessions.js";

/** Events that are still queued have no time, and may sort before the newest that has one. */
const NEWEST_EVENTS = 50;

const member = z.object({ name: z.string(), tools: z.array(toolSchema) });
const members = z
  .array(z.union([z.object({ type: z.literal("advisor") }).transform(() => []), member]))
  .default([])
  .transform((list) => list.flat());
const pool = z.object({ predefined_agents: members }).nullish();

/** A session holds a copy of each of its agents, with any overrides applied. */
const copiesSchema = member.extend({
  multiagent: z.object({ agents: members, subagents: pool, workflows: pool }).nullish(),
});

function lineupOf(agent: Record<string, unknown>): Lineup | undefined {
  const copies = copiesSchema.safeParse(agent).data;
  const team = multiagentSchema.safeParse(agent.multiagent).data;
  if (!copies || !team) return undefined;
  const { agents = [], subagents, workflows } = copies.multiagent ?? {};
  const pooled = [subagents, workflows].flatMap((each) => each?.predefined_agents ?? []);
  return { name: copies.name, tools: copies.tools, members: [...agents, ...pooled], inline: team.inline };
}

/** Its environment, vaults and resources are required: a session that does not say what it holds is not let in. */
const wireSchema = wireSessionSchema.extend({
  agent: z.looseObject({ id: z.string(), name: z.string(), version: z.number().optional() }),
  title: z.string().nullish(),
  created_at: z.string().transform(Date.parse).pipe(z.number()),
  deployment_id: z.string().nullish(),
  vault_ids: z.array(z.string()),
  environment_id: z.string(),
  resources: resourcesSchema,
});

const sessionSchema = wireSchema.transform(
  (session): OutsideSession => ({
    id: session.id,
    agentId: session.agent.id,
    agentName: session.agent.name,
    agentVersion: session.agent.version,
    lineup: lineupOf(session.agent),
    title: session.title?.trim() || undefined,
    createdAt: session.created_at,
    hasEnded: session.status === "terminated" || !!session.archived_at,
    deployment: session.deployment_id || undefined,
    channel: session.metadata.channel,
    run: session.metadata.run,
    installation: session.metadata.installation,
    vaults: session.vault_ids,
    environment: session.environment_id,
    ...session.resources,
    budgetCents: session.budget?.max_list_cost ?? Infinity,
    costCents: session.usage?.list_cost ?? 0,
    tokens: tokensIn(session.usage),
  }),
);

const agentOnlySchema = z.object({ agent: z.record(z.string(), z.unknown()).catch({}) });

/** Only the session's copy of its agents, which no other field can keep from being read. Undefined if it is gone. */
export async function describeLineup(
  api: AgentsApi,
  id: string,
  how: ReadOptions,
): Promise<Pick<OutsideSession, "lineup"> | undefined> {
  const raw = await rawSession(api, id, how);
  return raw && { lineup: lineupOf(agentOnlySchema.parse(raw).agent) };
}

export class UnreadableSessionError extends Error {
  override name = "UnreadableSessionError";
}

export function toOutsideSession(raw: { id: string }): OutsideSession {
  const { data, error } = sessionSchema.safeParse(raw);
  if (error) throw new UnreadableSessionError(`Session ${raw.id} cannot be read: ${z.prettifyError(error)}`);
  return data;
}

export async function describeSession(
  api: AgentsApi,
  id: string,
  how: ReadOptions,
): Promise<OutsideSession | undefined> {
  const raw = await rawSession(api, id, how);
  return raw && sessionSchema.parse(raw);
}

const timedEvent = z.object({ id: z.string(), processed_at: z.string().transform(toMicros).nullish() });

const askedSchema = z.union([
  z.object({ description: z.string() }).transform(({ description }) => description),
  z
    .object({ content: z.array(z.object({ text: z.string().optional() })) })
    .transform(({ content }) => content.flatMap(({ text }) => text ?? []).join("\n")),
]);

/** What the session was first asked, if anything yet. */
export async function firstPrompt(api: AgentsApi, session: string, how: ReadOptions): Promise<string> {
  const [first] = await firstEvents(
    api,
    session,
    { types: ["user.message", "user.define_outcome"], limit: 1 },
    how,
  );
  return askedSchema.safeParse(first).data ?? "";
}

/** Where the session's history ends now. The answer is read second, so that none falls between the two. */
export async function cutHistory(api: AgentsApi, session: string, how: ReadOptions): Promise<HistoryCut> {
  const newest = await firstEvents(api, session, { order: "desc", limit: NEWEST_EVENTS }, how);
  const [answer] = await firstEvents(
    api,
    session,
    { order: "desc", types: ["agent.message"], limit: 1 },
    how,
  );
  const times = newest.map((event) => timedEvent.safeParse(event).data?.processed_at ?? 0);
  return { through: Math.max(0, ...times), answer: timedEvent.safeParse(answer).data?.id };
}
