import type { Services } from "../operations/services.js";
import { isAgentGone } from "../policy/rules.js";

/** Reading thousands of runs at once would hold up the event loop, and every click behind them on the connection. */
const PAGE_RUNS = 50;

/** A warning for each live run whose agent is not in the config. */
export async function goneAgentWarnings({
  config,
  store,
  directory,
}: Pick<Services, "config" | "store" | "directory">): Promise<string[]> {
  const live = await directory.live();
  const warnings: string[] = [];
  while (live.length > 0) {
    for (const { run } of await store.readAll(live.splice(0, PAGE_RUNS))) {
      if (!isAgentGone(config, run)) continue;
      warnings.push(
        `The agent ${run.agent} is no longer in the config, so nothing in run ${run.id} can be allowed or answered. Put agents.${run.agent} back, or end the work with \`switchboard runs stop ${run.id}\`.`,
      );
    }
  }
  return warnings;
}
