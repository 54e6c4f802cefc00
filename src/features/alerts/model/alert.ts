/** What a trigger remembers of one alert. */
import { z } from "zod";
import { identitySchema } from "./sighting.js";

export const HOUR_MS = 3_600_000;
/** How old a message may be when we see it: `turn` to start a run, and `news` to update or resolve one. */
export const MAX_AGE_MS = { turn: HOUR_MS, news: 24 * HOUR_MS };
/** A trigger keeps this many alerts that have reached an agent, and as many that have not. */
const MOST_KEPT = 100;

export const alertSchema = identitySchema.extend({
  /** The ts of its first message. */
  id: z.string(),
  /** An alert goes firing → resolved, and may return. `at` is the time of the latest message that said so. */
  stage: z.object({ kind: z.enum(["firing", "resolved"]), at: z.number() }),
  serial: z.string().optional(),
  tone: z.array(z.string()),
  /** The claims, labels and details of its messages, the newest first. */
  known: z.array(z.string()),
  /** The ts of its latest messages, whose edits and replies are about it too. */
  messages: z.array(z.string()),
  /** The threads in which it has started runs, the oldest first. */
  threads: z.array(z.string()),
  /** The time of the last message that an agent was given a turn for. */
  heardAt: z.number().optional(),
  /** It has said something since, for which no turn could be started. */
  isOwed: z.boolean(),
  /** When it started each of its turns of the last hour. */
  turns: z.array(z.number()),
});
export type Alert = z.output<typeof alertSchema>;

/** What counts against `max_per_hour`. */
export function turnsWithinHour(alerts: Alert[], now: number): number {
  return alerts.flatMap(({ turns }) => turns).filter((at) => at > now - HOUR_MS).length;
}

/** Those that need not be remembered any longer. A storm of alerts without runs pushes out none that has one. */
export function surplus(alerts: Alert[], cooldownMs: number, now: number): Alert[] {
  const newestFirst = alerts.toSorted((a, b) => b.stage.at - a.stage.at);
  const heard = newestFirst.filter(({ heardAt }) => heardAt);
  const unheard = newestFirst.filter(({ heardAt }) => !heardAt);
  const isSpent = ({ heardAt = 0 }: Alert): boolean => now - heardAt > cooldownMs + 2 * HOUR_MS;
  return [...unheard.slice(MOST_KEPT), ...heard.slice(MOST_KEPT).filter(isSpent)];
}
