import { PRIORITY } from "../run/delivery.js";
import { TRANSFER_MS } from "../support/spool.js";
import type { AgentsApi } from "./api.js";

/** As long as a run is kept, and its sandbox lasts. Without an expiry, an upload outlives its session for ever. */
const UPLOAD_LIFETIME_SECONDS = 30 * 86_400;

const how = { priority: PRIORITY.result };

export interface Output {
  id: string;
  name: string;
  bytes: number;
  /** Differs when the file has been written again. */
  version: string;
  createdAt: number;
}

export async function uploadFile(api: AgentsApi, file: File): Promise<string> {
  const params = { file, expires_in_seconds: UPLOAD_LIFETIME_SECONDS };
  return (await api.client.beta.files.upload(params, { timeout: TRANSFER_MS })).id;
}

/** Returns the path at which the agents find the file. Safe to repeat. */
export async function mountFile(api: AgentsApi, session: string, fileId: string): Promise<string> {
  const { resources } = api.client.beta.sessions;
  const [mounted] = await api.list(
    how,
    () => resources.list(session),
    (resource) =>
      resource.type === "file" && resource.mount_path.endsWith(fileId) ? resource.mount_path : undefined,
  );
  // The default path ends with the file's id. How a chosen path is rooted differs between sources.
  return mounted ?? (await resources.add(session, { type: "file", file_id: fileId })).mount_path;
}

/** What the agents have written to their outputs folder. The inputs are listed too, but cannot be downloaded. */
export function listOutputs(api: AgentsApi, session: string, signal: AbortSignal): Promise<Output[]> {
  return api.list(
    { ...how, signal },
    () => api.client.beta.files.list({ scope_id: session, betas: ["managed-agents-2026-04-01"] }),
    ({ id, filename: name, size_bytes: bytes, created_at: createdAt, downloadable }) =>
      downloadable === false
        ? undefined
        : { id, name, bytes, version: `${id}:${bytes}:${createdAt}`, createdAt: Date.parse(createdAt) },
  );
}

export function downloadFile(api: AgentsApi, id: string, signal: AbortSignal): Promise<Response> {
  return api.read({ ...how, signal }, () =>
    api.client.beta.files.download(id, {}, { signal, timeout: TRANSFER_MS }),
  );
}
