import type { Redis } from "ioredis";
import { OperatorError } from "../support/errors.js";
import { key } from "./keys.js";

const FORMAT_VERSION = 1;

/** Marks an empty store as ours, and refuses one that a later release has written. */
export async function checkFormat(redis: Redis): Promise<void> {
  // A full Redis refuses even a write that would change nothing.
  if (!(await redis.exists(key.version))) await redis.set(key.version, FORMAT_VERSION, "NX");
  const found = await redis.get(key.version);
  if (Number(found) <= FORMAT_VERSION) return;
  throw new OperatorError(
    "newer_format",
    `Redis holds Switchboard data in format ${found}, which is newer than the format ${FORMAT_VERSION} that this ` +
      "release reads. Upgrade Switchboard, or set REDIS_URL to another database.",
  );
}
