import { existsSync } from "node:fs";
import type { Redis } from "ioredis";
import type { Env } from "../config/settings.js";
import { locateRedis, openRedis } from "../store/connection.js";
import { FORMAT, readFormat } from "../store/version.js";
import { OperatorError } from "../support/errors.js";

/** For a command that does one thing and leaves. It loads neither service's SDK, so it starts quickly. */
export async function withRedis<T>(
  env: Env,
  use: (redis: Redis, isMigrated: boolean) => Promise<T>,
  { evenIfNew = false, failFast = false } = {},
): Promise<T> {
  // A new, empty store would report that there is nothing to stop.
  if (!evenIfNew && !env.redisUrl && !existsSync(env.dataDir)) {
    throw new OperatorError(
      "no_data",
      `There is no Switchboard data in ${env.dataDir}. Run this where \`switchboard start\` runs, or set REDIS_URL or SWITCHBOARD_DATA_DIR as it has them.`,
    );
  }
  const location = await locateRedis(env);
  let redis: Redis | undefined;
  try {
    redis = await openRedis(location.options, { failFast });
    return await use(redis, (await readFormat(redis)) === FORMAT);
  } finally {
    redis?.disconnect();
    await location.stop();
  }
}
