import { goneAgentWarnings } from "../../app/gone-agents.js";
import { withRedis } from "../../app/with-redis.js";
import type { Settings } from "../../config/settings.js";
import { redisWarnings } from "../../store/connection.js";
import { createDirectory } from "../../store/directory.js";
import { notMigrated } from "../../store/migration/unmigrated-store.js";
import { createRunStore } from "../../store/runs.js";
import { type Finding, fail, ok, warn } from "../../support/findings.js";
import { withoutCredentials } from "./in-force.js";

/** The store's errors and warnings each carry their own fix. */
export function checkRedis({ env, config }: Settings): Promise<Finding[]> {
  const name = env.redisUrl ? withoutCredentials(env.redisUrl) : `the private Redis in ${env.dataDir}`;
  return withRedis(
    env,
    async (redis, isMigrated) => {
      const store = createRunStore(redis, Infinity);
      const warnings = [
        ...(isMigrated ? [] : [notMigrated().message]),
        ...(await redisWarnings(redis)),
        ...(await goneAgentWarnings({ config, store, directory: createDirectory(redis) })),
      ];
      return [ok(`${name} answers`), ...warnings.map((warning) => warn(warning))];
    },
    { evenIfNew: true, failFast: true },
  ).catch((error: Error) => [fail(error.message)]);
}
