import { join, posix } from "node:path";
import { z } from "zod";
import { SettingsError } from "./error.js";
import { readText } from "./files.js";

export type ResourceKind = "agent" | "environment" | "vault" | "memory_store";

const lockSchema = z.object({
  origin: z
    .object({ workspace_id: z.string().min(1) })
    .optional()
    .catch(undefined),
  resources: z.record(z.string(), z.object({ kind: z.string(), id: z.string() })).default({}),
});

/** `ant` must be given Switchboard's own key, or the agents can land in another workspace. */
export const APPLY_COMMAND = ". ./.env && ANTHROPIC_API_KEY=$ANTHROPIC_API_KEY ant apply .";

/** What `ant apply` has created, by normalised path. */
export type Lock = Map<string, { kind: string; id: string }>;

export function normalPath(path: string): string {
  return posix.normalize(path.replaceAll("\\", "/"));
}

export function isPath(reference: string): boolean {
  return /[/\\]|\.(md|ya?ml|json)$/.test(reference);
}

export function readLock(folder: string): Lock {
  const { resources } = readLockFile(folder);
  return new Map(Object.entries(resources).map(([path, entry]) => [normalPath(path), entry]));
}

/** The workspace in which `ant apply` made one of these agents, each an id or a path. */
export function lockedWorkspace(folder: string, agents: string[]): string | undefined {
  const { origin, resources } = readLockFile(folder);
  const locked = Object.entries(resources).flatMap(([path, { id }]) => [normalPath(path), id]);
  return agents.some((agent) => locked.includes(normalPath(agent))) ? origin?.workspace_id : undefined;
}

function readLockFile(folder: string): z.output<typeof lockSchema> {
  const text = readText(join(folder, "claude-lock.json"));
  try {
    return lockSchema.parse(JSON.parse(text ?? "{}"));
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : (error as Error).message;
    throw new SettingsError([
      `claude-lock.json is not as \`ant apply\` writes it (${cause.replace(/\s+/g, " ")}). Restore it from version control.`,
    ]);
  }
}
