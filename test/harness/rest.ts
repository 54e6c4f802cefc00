import type { Redis } from "ioredis";

/** One script, because a wake moves from one of these to the next, and separate reads could miss it in each. */
const WORK_OWED = `
return redis.call("EXISTS", "switchboard:unwoken", "switchboard:queue:timers:wait", "switchboard:queue:timers:active")
  + #redis.call("KEYS", "switchboard:queue:runs:de:*")`;

/** Whether a run has a job, or is about to get one: for a change that is recorded, or a timer that has fired. */
export async function isWorkOwed(redis: Redis) {
  return (await redis.eval(WORK_OWED, 0)) !== 0;
}
