import { posix } from "node:path";
import { PRIORITY } from "../run/delivery.js";
import type { AgentsApi } from "./api.js";
import { missing } from "./errors.js";
import { rawSession, wireSessionSchema } from "./sessions.js";

const how = { priority: PRIORITY.result };

export type Deletion = { kind: "gone" | "foreign" | "running" } | { kind: "deleted"; uploads: number };

/** Deletes the run's session and its uploads. One that was made elsewhere belongs to its maker, as do its files. */
export async function deleteSession(api: AgentsApi, id: string, runId: string): Promise<Deletion> {
  const { sessions, files } = api.client.beta;
  const raw = await rawSession(api, id, how);
  if (!raw) return { kind: "gone" };
  const { metadata, status } = wireSessionSchema.parse(raw);
  if (metadata?.run !== runId) return { kind: "foreign" };
  if (status === "running" || status === "rescheduling") return { kind: "running" };

  // An upload outlives the session, which holds a copy under another id. Only the path names the original.
  const mounted = await api.list(
    how,
    () => sessions.resources.list(id),
    (resource) => (resource.type === "file" ? posix.basename(resource.mount_path) : undefined),
  );
  const uploads = mounted.filter((name) => /^file_\w+$/.test(name));
  for (const upload of uploads) await files.delete(upload).catch(missing);
  await sessions.delete(id).catch(missing);
  return { kind: "deleted", uploads: uploads.length };
}
