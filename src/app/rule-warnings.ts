import { connectionOf, createAgentsClient } from "../agents/client.js";
import { loadRoster } from "../agents/roster.js";
import { channelSections } from "../config/channels.js";
import type { Settings } from "../config/settings.js";
import { type IdleRule, malformedRules, unmatchedRules } from "../policy/idle-rules.js";
import { withHttp } from "../support/http.js";
import type { Logger } from "../support/log.js";

/** Logs each rule that can match nothing. It never throws: a start does not depend on the API. */
export async function warnOfIdleRules({ env, config }: Settings, log: Logger): Promise<void> {
  const say = ({ problem, fix }: IdleRule): void => log.warn(`${problem} ${fix}`);
  malformedRules(config).forEach(say);
  const lists = [...Object.values(config.agents), config.defaults, ...Object.values(channelSections(config))];
  if (!lists.some(({ rules }) => rules?.length)) return;

  await withHttp(env, async (fetch) => {
    const client = createAgentsClient({ ...connectionOf(env), fetch });
    const rosters = await Promise.all(
      Object.entries(config.agents).map(
        async ([name, agent]) => [name, await loadRoster(client, agent)] as const,
      ),
    );
    unmatchedRules(config, new Map(rosters)).forEach(say);
  }).catch((err) => log.warn({ err }, "could not check the rules against the agents"));
}
