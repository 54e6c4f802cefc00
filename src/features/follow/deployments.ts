import { z } from "zod";
import type { AgentsApi, ReadOptions } from "../../agents/api.js";
import { missing } from "../../agents/errors.js";
import type { Services } from "../../operations/services.js";
import type { Followed } from "../../policy/adoption.js";
import { approversToTell } from "../../policy/unattended.js";
import { PRIORITY } from "../../run/delivery.js";
import { announce } from "../../slack/announce.js";
import { announcementStore } from "../../store/announcements.js";
import { type Deployment, failedFiringLine } from "./view.js";

const firingSchema = z
  .object({
    id: z.string(),
    created_at: z.string(),
    error: z.object({ type: z.string(), message: z.string().catch("") }),
  })
  .transform(({ id, created_at, error }) => ({
    id,
    at: Date.parse(created_at),
    cause: error.message || error.type,
  }));

const deploymentSchema = z.object({ name: z.string(), status: z.string() });

/** Tells the channel, once, of each firing of the entry's deployment that failed, and so made no session. */
export async function reportFailedFirings(
  services: Services,
  { channel, deployment }: Followed,
  sinceMs: number,
  signal: AbortSignal,
): Promise<void> {
  if (!deployment) return;
  const { agents, config } = services;
  const how = { priority: PRIORITY.result, signal };
  const since = new Date(sinceMs).toISOString();
  const filter = { deployment_id: deployment, has_error: true, "created_at[gte]": since, limit: 100 };
  const firings = await agents.list(
    how,
    () => agents.client.beta.deploymentRuns.list(filter, { signal }),
    (raw) => firingSchema.safeParse(raw).data,
  );

  let described: Deployment | undefined;
  for (const firing of firings.sort((a, b) => a.at - b.at)) {
    const id = `firing:${channel}:${firing.id}`;
    if (await announcementStore(services).isAnnounced(id)) continue;
    // Of several that are found together, only the first mentions anyone.
    const approvers = described ? [] : approversToTell(config, { channel });
    described ??= await describeDeployment(agents, deployment, how);
    await announce(services, { id, channel, text: failedFiringLine(described, firing, approvers) }, signal);
  }
}

async function describeDeployment(api: AgentsApi, id: string, how: ReadOptions): Promise<Deployment> {
  const request = (): Promise<object> => api.client.beta.deployments.retrieve(id, {}, { signal: how.signal });
  const found = deploymentSchema.safeParse(await api.read(how, request).catch(missing)).data;
  return { name: found?.name ?? id, isPaused: found?.status === "paused" };
}
