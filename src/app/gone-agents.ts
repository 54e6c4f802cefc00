import type { Redis } from "ioredis";
import type { Config } from "../config/schema.js";
import { isAgentGone } from "../policy/rules.js";
import { createDirectory } from "../store/directory.js";
import { createRunStore } from "../store/runs.js";

/** A warning for each live run whose agent is not in the config. */
export async function goneAgentWarnings(config: Config, redis: Redis): Promise<string[]> {
  const live = await createRunStore(redis, Infinity).readAll(await createDirectory(redis).live());
  return live
    .filter(({ run }) => isAgentGone(config, run))
    .map(
      ({ run: { id, agent } }) =>
        `The agent ${agent} is no longer in the config, so nothing in run ${id} can be allowed or answered. Put agents.${agent} back, or end the work with \`switchboard runs stop ${id}\`.`,
    );
}
