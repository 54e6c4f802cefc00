import type { Services } from "../../operations/services.js";
import { type Followed, followEntries } from "../../policy/adoption.js";
import { sweepStore } from "../../store/sweep.js";
import type { PeriodicJob } from "../../worker/parts.js";
import { reportFailedFirings } from "./deployments.js";
import { lookAtNewSessions } from "./sessions.js";
import { followStore } from "./store.js";

/**
 * Polls at this rate for each entry of `follow`, or once for those that share a key. A poll keeps no state and is safe
 * to repeat, so an expiring Redis key picks the worker that makes it.
 */
function polling(
  name: string,
  perMinute: number,
  keyOf: (entry: Followed) => string,
  poll: (services: Services, entry: Followed, signal: AbortSignal) => Promise<void>,
): PeriodicJob {
  async function run(services: Services, signal: AbortSignal): Promise<void> {
    const { config, timing } = services;
    const entries = new Map(followEntries(config).map((entry) => [`${name}:${keyOf(entry)}`, entry]));
    const polls = [...entries].map(async ([key, entry]) => {
      if (await sweepStore(services).takeTurn(key, timing.minuteMs / perMinute))
        await poll(services, entry, signal);
    });
    // None is left running beside the next round.
    await Promise.allSettled(polls);
    await Promise.all(polls);
  }
  return { name, perMinute, run };
}

export const POLLS = [
  polling("new-sessions", 12, ({ agentId }) => agentId, lookAtNewSessions),
  polling(
    "failed-firings",
    3,
    ({ channel, agentId, deployment }) => `${channel}:${deployment ?? agentId}`,
    async (services, entry, signal) => {
      // Asked for every entry, so that one with no session yet does not pass for new after an outage.
      const sinceMs = await followStore(services).horizonOf(entry);
      await reportFailedFirings(services, entry, sinceMs, signal);
    },
  ),
];
