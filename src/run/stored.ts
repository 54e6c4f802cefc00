import { z } from "zod";

/**
 * The shape of a record in Redis. Times are epoch ms. A new field must be optional, or else the format's version
 * must be raised. Unknown fields are kept, so that a rolling restart loses nothing that the newer release wrote.
 */
export function stored<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape> {
  return z.looseObject(shape) as unknown as z.ZodObject<Shape>;
}

/** Whoever asked for something. The id is empty if that was no Slack user. */
export const authorSchema = stored({ id: z.string(), name: z.string() });
export type Author = z.output<typeof authorSchema>;

/** The author of what nobody asked for. */
export const SWITCHBOARD: Author = { id: "", name: "Switchboard" };

/** What every command in a run's inbox has. The inbox is ordered by `at`. */
export const commandFields = { id: z.string(), at: z.number() };

export function stamp(at = Date.now()): { id: string; at: number } {
  return { id: crypto.randomUUID(), at };
}
