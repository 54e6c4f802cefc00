import { createHash } from "node:crypto";
import { APIError } from "@anthropic-ai/sdk";
import { z } from "zod";
import type { AgentsApi } from "../../agents/api.js";
import { isRefusal, statusOf, throttledMs } from "../../agents/errors.js";
import { PRIORITY } from "../../run/delivery.js";
import { retry } from "../../support/async.js";
import type { Memory, MemoryChange, MemoryRef } from "./model.js";

const PAGE_ITEMS = 100;
const WRITE_TRIES = 4;
const NAME_CHARS = 40;

const how = { priority: PRIORITY.answer };

const conflictSchema = z.object({ error: z.object({ conflicting_memory_id: z.string() }) });

export function listMemories(api: AgentsApi, store: string): Promise<(MemoryRef & { updatedAt: number })[]> {
  return api.list(
    how,
    () => api.client.beta.memoryStores.memories.list(store, { limit: PAGE_ITEMS }),
    (item) =>
      item.type === "memory" ? { store, id: item.id, updatedAt: Date.parse(item.updated_at) } : undefined,
  );
}

/** Undefined if it is gone. */
export async function readMemory(api: AgentsApi, { store, id }: MemoryRef): Promise<Memory | undefined> {
  try {
    const { path, content, content_sha256 } = await api.read(how, () =>
      api.client.beta.memoryStores.memories.retrieve(id, { memory_store_id: store }),
    );
    return { store, id, path, content: content ?? "", sha256: content_sha256 };
  } catch (error) {
    if (statusOf(error) === 404) return undefined;
    throw error;
  }
}

/**
 * Returns the memory's path. That follows from the text and a store takes a path once, so neither a retry
 * nor a person who sends the same words again can double it.
 */
export async function saveMemory(api: AgentsApi, store: string, content: string): Promise<string> {
  return retry(() => createOnce(api, store, content), {
    tries: WRITE_TRIES,
    isFinal: isRefusal,
    pauseMs: throttledMs,
  });
}

async function createOnce(api: AgentsApi, store: string, content: string, copy = 1): Promise<string> {
  const path = pathFor(content, copy);
  try {
    await api.client.beta.memoryStores.memories.create(store, { path, content });
    return path;
  } catch (error) {
    const id =
      error instanceof APIError && conflictSchema.safeParse(error.error).data?.error.conflicting_memory_id;
    const existing = id ? await readMemory(api, { store, id }) : undefined;
    if (existing?.path !== path) throw error;
    // An agent may have rewritten what was saved there, and its words are not to be lost either.
    return existing.content === content ? path : createOnce(api, store, content, copy + 1);
  }
}

/** An agent picks what to read by its name, so that opens with the text's first words. */
function pathFor(content: string, copy: number): string {
  const opening = content.slice(0, NAME_CHARS).toLowerCase();
  const words = opening.match(/[a-z0-9]+/g) ?? [];
  const hash = createHash("sha256").update(content).digest("hex").slice(0, 8);
  return `/slack/${[...words, hash, ...(copy > 1 ? [copy] : [])].join("-")}.md`;
}

/** Deletes it only if it still has this content. */
export async function deleteMemory(
  api: AgentsApi,
  { store, id, sha256 }: MemoryRef & Pick<Memory, "sha256">,
): Promise<"deleted" | "gone" | "changed"> {
  const params = { memory_store_id: store, expected_content_sha256: sha256 };
  try {
    await api.client.beta.memoryStores.memories.delete(id, params);
    return "deleted";
  } catch (error) {
    if (statusOf(error) === 404) return "gone";
    if (statusOf(error) === 409) return "changed";
    throw error;
  }
}

/** What a session has written to a store, by whichever of its agents and tools, oldest first. */
export async function listChanges(
  api: AgentsApi,
  { store, session }: { store: string; session: string },
  signal: AbortSignal,
): Promise<MemoryChange[]> {
  const changes = await api.list(
    { priority: PRIORITY.progress, signal },
    () => api.client.beta.memoryStores.memoryVersions.list(store, { session_id: session, limit: PAGE_ITEMS }),
    ({ id, operation, path, created_at: at }) => ({ id, operation, path: path ?? undefined, at }),
  );
  return changes.sort((one, other) => one.at.localeCompare(other.at));
}
