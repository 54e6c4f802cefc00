import { join, posix } from "node:path";
import { z } from "zod";
import { SettingsError } from "./error.js";
import { readText } from "./files.js";

export type ResourceKind = "agent" | "environment" | "vault" | "memory_store";

const lockSchema = z.object({
  resources: z.record(z.string(), z.object({ kind: z.string(), id: z.string() })).default({}),
});

/** What `ant apply` has created, by normalised path. */
export type Lock = Map<string, { kind: string; id: string }>;

export function normalPath(path: string): string {
  return posix.normalize(path.replaceAll("\\", "/"));
}

export function isPath(reference: string): boolean {
  return /[/\\]|\.(md|ya?ml|json)$/.test(reference);
}

export function readLock(folder: string): Lock {
  const text = readText(join(folder, "claude-lock.json"));
  try {
    const { resources } = lockSchema.parse(JSON.parse(text ?? "{}"));
    return new Map(Object.entries(resources).map(([path, entry]) => [normalPath(path), entry]));
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : (error as Error).message;
    throw new SettingsError([
      `claude-lock.json is not as \`ant apply\` writes it (${cause.replace(/\s+/g, " ")}). Restore it from version control.`,
    ]);
  }
}
