import { z } from "zod";
import { type SlackMs, slackMsSchema } from "./time.js";

/** What every command in a run's inbox has. The inbox is ordered by `at`. */
export const commandFields = { id: z.string(), at: slackMsSchema };

export function stamp(at: SlackMs = Date.now()): { id: string; at: SlackMs } {
  return { id: crypto.randomUUID(), at };
}
