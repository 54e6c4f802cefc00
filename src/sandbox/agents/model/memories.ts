import { createHash } from "node:crypto";
import type { BetaManagedAgentsMemory } from "@anthropic-ai/sdk/resources/beta/memory-stores/memories";
import type {
  BetaManagedAgentsActor as Actor,
  BetaManagedAgentsMemoryVersion as Version,
} from "@anthropic-ai/sdk/resources/beta/memory-stores/memory-versions";
import { found, invalid, Refusal } from "../errors.js";
import { createClock, newId } from "../support.js";

const MAX = { memories: 10_000, contentBytes: 102_400, pathBytes: 1_024, segments: 20 };

export type Memory = BetaManagedAgentsMemory & { content: string };

function isValidPath(path: string): boolean {
  const [root, ...segments] = path.split("/");
  return (
    root === "" &&
    segments.length > 0 &&
    segments.length <= MAX.segments &&
    segments.every((segment) => !["", ".", ".."].includes(segment)) &&
    Buffer.byteLength(path) <= MAX.pathBytes &&
    path === path.normalize("NFC") &&
    !/[\p{Cc}\p{Cf}]/u.test(path)
  );
}

/** What one memory store holds. */
export class Memories {
  /** Oldest first. */
  readonly versions: Version[] = [];
  readonly #byId = new Map<string, Memory>();
  readonly #clock = createClock(() => 0);

  constructor(readonly storeId: string) {}

  /** By path. */
  get all(): Memory[] {
    return [...this.#byId.values()].sort((one, other) => (one.path < other.path ? -1 : 1));
  }

  get(id: string): Memory {
    return found(this.#byId.get(id), `Memory ${id}`);
  }

  create(path: string, content: string, by: Actor): Memory {
    if (!isValidPath(path)) throw invalid("path: not a valid memory path");
    const taken = [...this.#byId.values()].find(
      (each) => `${each.path}/`.startsWith(`${path}/`) || path.startsWith(`${each.path}/`),
    );
    if (taken) {
      const fields = {
        type: "memory_path_conflict_error",
        conflicting_memory_id: taken.id,
        conflicting_path: taken.path,
      };
      throw new Refusal(409, `${path} conflicts with ${taken.path}`, { fields });
    }
    if (this.#byId.size >= MAX.memories) throw invalid(`A store holds at most ${MAX.memories} memories`);
    return this.#write({ id: newId("mem"), path, created_at: this.#clock.stamp() }, content, by);
  }

  delete(id: string, by: Actor, expectedSha256?: string): void {
    const { path, content_sha256 } = this.get(id);
    if (expectedSha256 !== undefined && expectedSha256 !== content_sha256)
      throw new Refusal(409, "The memory's content has changed", {
        fields: { type: "memory_precondition_failed_error" },
      });
    this.#byId.delete(id);
    const none = { content: null, content_sha256: null, content_size_bytes: null };
    this.#addVersion({ ...none, memory_id: id, path, operation: "deleted", created_by: by });
  }

  /** As a write to the mounted file does. `null` removes it. */
  writeFile(path: string, content: string | null, by: Actor): void {
    const existing = this.all.find((each) => each.path === path);
    if (content === null) this.delete(found(existing, path).id, by);
    else if (existing) this.#write(existing, content, by);
    else this.create(path, content, by);
  }

  #write(
    { id, path, created_at }: Pick<Memory, "id" | "path" | "created_at">,
    content: string,
    by: Actor,
  ): Memory {
    const bytes = Buffer.byteLength(content);
    if (bytes > MAX.contentBytes) throw invalid(`content: must be at most ${MAX.contentBytes} bytes`);
    const sha256 = createHash("sha256").update(content).digest("hex");
    const body = { path, content, content_sha256: sha256, content_size_bytes: bytes };
    const operation = this.#byId.has(id) ? "modified" : "created";
    const version = this.#addVersion({ ...body, memory_id: id, operation, created_by: by });
    const memory: Memory = {
      ...body,
      id,
      type: "memory",
      memory_store_id: this.storeId,
      memory_version_id: version.id,
      created_at,
      updated_at: version.created_at,
    };
    this.#byId.set(id, memory);
    return memory;
  }

  #addVersion(fields: Omit<Version, "id" | "type" | "created_at" | "memory_store_id">): Version {
    const version: Version = {
      ...fields,
      id: newId("memver"),
      type: "memory_version",
      memory_store_id: this.storeId,
      created_at: this.#clock.stamp(),
    };
    this.versions.push(version);
    return version;
  }
}
