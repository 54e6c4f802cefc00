import type { z } from "zod";
import { OperatorError } from "../support/errors.js";

/** The message names the field but no value, since records hold prompts and tool inputs. */
export class UnreadableRunError extends OperatorError {
  override name = "UnreadableRunError";

  constructor(
    readonly run: string,
    cause: string,
  ) {
    super("unreadable_run", `What Redis holds about run ${run} cannot be read (${cause}).`);
  }
}

/** The one way in for a stored record. `part` names it in the error. */
export function parseRecord<T>(schema: z.ZodType<T>, json: string, runId: string, part: string): T {
  let value: unknown;
  try {
    value = JSON.parse(json);
  } catch {
    throw new UnreadableRunError(runId, `${part} is not JSON`);
  }
  const { data, error } = schema.safeParse(value);
  const [issue] = error?.issues ?? [];
  if (issue) throw new UnreadableRunError(runId, `${[part, ...issue.path].join(".")}: ${issue.message}`);
  return data as T;
}

export function parseFields<T>(
  schema: z.ZodType<T>,
  fields: Record<string, string>,
  runId: string,
  part: string,
): Map<string, T> {
  return new Map(
    Object.entries(fields).map(([field, json]) => [field, parseRecord(schema, json, runId, part)]),
  );
}

/** For whatever goes through many runs, so that one that cannot be read holds up no other. */
export function skipUnreadable(error: unknown): undefined {
  if (!(error instanceof UnreadableRunError)) throw error;
}
