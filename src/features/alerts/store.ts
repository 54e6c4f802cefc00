import type { Redis } from "ioredis";
import { z } from "zod";
import { defineStore } from "../../store/database.js";
import { DAY_MS, PREFIX } from "../../store/keys.js";
import { withLock } from "../../store/lock.js";
import { execOrThrow } from "../../store/multi.js";
import { type Alert, alertSchema, HOUR_MS } from "./model/alert.js";

/** Counted from the trigger's last message. A request can wait over a long weekend for its alert to resolve. */
const LIFETIME_MS = 7 * DAY_MS;
const INTENT = "intent";

/** How an alert will stand if the commit with this idempotency key lands. */
const intentSchema = z.object({ once: z.string(), alert: alertSchema });
type Intent = z.output<typeof intentSchema>;

/** A search of a channel's history: when it began, by Redis's clock, and how far back it went, by Slack's. */
const scanSchema = z.object({ at: z.number(), sinceMs: z.number() });
export type Scan = z.output<typeof scanSchema>;

export interface TriggerStore {
  /** Processes take a trigger's alerts one at a time, so that they agree on which is a repeat and on the hour's count. */
  locked(work: () => Promise<void>): Promise<void>;
  /** The trigger's alerts, and what a process meant to do with one when it failed or died. */
  read(): Promise<{ alerts: Alert[]; intent?: Intent }>;
  intend(intent: Intent): Promise<void>;
  /** Ends any intent. */
  save(alert: Alert, forgotten?: Alert[]): Promise<void>;
  /** Whether this message is the first within an hour that reached no agent for this cause. */
  isFirstTurnedAway(cause: string, once: string): Promise<boolean>;
}

function ofTrigger(redis: Redis, channel: string, trigger: string): TriggerStore {
  const prefix = `${PREFIX}:alerts:${channel}:${trigger}`;
  const known = `${prefix}:known`;
  return {
    locked: (work) => withLock(redis, `${prefix}:lock`, work),
    async read() {
      const { [INTENT]: intent = "null", ...alerts } = await redis.hgetall(known);
      return {
        // One that does not parse is forgotten, so its next message starts a run.
        alerts: Object.values(alerts).flatMap((json) => alertSchema.safeParse(JSON.parse(json)).data ?? []),
        intent: intentSchema.safeParse(JSON.parse(intent)).data,
      };
    },
    async intend(intent) {
      await execOrThrow(
        redis.multi().hset(known, INTENT, JSON.stringify(intent)).pexpire(known, LIFETIME_MS),
      );
    },
    async save(alert, forgotten = []) {
      const writes = redis.multi().hset(known, alert.id, JSON.stringify(alert));
      await execOrThrow(
        writes.hdel(known, INTENT, ...forgotten.map(({ id }) => id)).pexpire(known, LIFETIME_MS),
      );
    },
    async isFirstTurnedAway(cause, once) {
      await redis.set(`${prefix}:told:${cause}`, once, "PX", HOUR_MS, "NX");
      return (await redis.get(`${prefix}:told:${cause}`)) === once;
    },
  };
}

/** One process scans a channel at a time. `scan` is given the last one, and returns its own if it made one. */
function withLastScan(
  redis: Redis,
  channel: string,
  scan: (last: Scan | undefined) => Promise<Scan | undefined>,
): Promise<void> {
  const name = `${PREFIX}:alerts:${channel}:read`;
  return withLock(redis, `${name}-lock`, async () => {
    const made = await scan(scanSchema.safeParse(JSON.parse((await redis.get(name)) ?? "null")).data);
    if (made) await redis.set(name, JSON.stringify(made), "PX", HOUR_MS);
  });
}

export const alertStore = defineStore({ ofTrigger, withLastScan });
