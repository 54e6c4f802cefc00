import type { Redis } from "ioredis";

/** ioredis gives its own failures no code. The capitals are a server that is up, but takes no writes. */
const OUTAGE =
  /^(Command timed out|Stream isn't writeable|Connection is closed)|\b(LOADING|BUSY|OOM|READONLY|MISCONF|MASTERDOWN|NOREPLICAS)\b/;

/** Whether a request failed because Redis is down, slow or full. */
export function isOutage(redis: Redis, error: unknown): boolean {
  return redis.status !== "ready" || (error instanceof Error && OUTAGE.test(error.message));
}
