import { posix } from "node:path";
import type { BetaFileMetadata } from "@anthropic-ai/sdk/resources/beta/files";
import { found } from "../errors.js";
import { newId } from "../support.js";

export interface StoredFile {
  metadata: BetaFileMetadata;
  bytes: Buffer;
  listableAtMs: number;
}

interface NewFile {
  name: string;
  bytes: Buffer;
  mimeType: string;
  id?: string;
  sessionId?: string;
  downloadable?: boolean;
  lagMs?: number;
  expiresInSeconds?: number;
}

export class FileStore {
  readonly #files = new Map<string, StoredFile>();
  /** Files by session; uploads, which belong to none, are under `undefined`. */
  readonly #scopes = new Map<string | undefined, Map<string, StoredFile>>();

  add({ id = newId("file"), name, bytes, mimeType, sessionId, ...options }: NewFile): StoredFile {
    const nowMs = Date.now();
    const file: StoredFile = {
      bytes,
      listableAtMs: nowMs + (options.lagMs ?? 0),
      metadata: {
        id,
        type: "file",
        filename: posix.basename(name) || "unnamed",
        mime_type: mimeType,
        size_bytes: bytes.length,
        downloadable: options.downloadable ?? false,
        created_at: new Date(nowMs).toISOString(),
        expires_at: options.expiresInSeconds
          ? new Date(nowMs + options.expiresInSeconds * 1000).toISOString()
          : null,
        scope: sessionId ? { type: "session", id: sessionId } : null,
      },
    };
    this.#files.set(id, file);
    this.#scopes.set(sessionId, (this.#scopes.get(sessionId) ?? new Map()).set(id, file));
    return file;
  }

  get(id: string): StoredFile {
    return found(this.#files.get(id), `File ${id}`);
  }

  list(sessionId?: string): StoredFile[] {
    return [...(this.#scopes.get(sessionId)?.values() ?? [])];
  }

  delete(id: string): void {
    this.#scopes.get(this.get(id).metadata.scope?.id)?.delete(id);
    this.#files.delete(id);
  }
}
