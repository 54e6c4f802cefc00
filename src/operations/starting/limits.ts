/** Each gives the reason why something may not go ahead now, if there is one. */
import { bindingCap, capsOn } from "../../policy/caps.js";
import type { Run } from "../../run/run.js";
import { readSpending } from "../../store/spending.js";
import type { Reason } from "../../support/errors.js";
import { LIMIT } from "../../view/refusals/refusals.js";
import { capReason } from "../../view/spending.js";
import type { Services } from "../services.js";

export async function haltedReason({ directory }: Services): Promise<Reason | undefined> {
  return (await directory.isHalted()) ? LIMIT.halted : undefined;
}

export async function capReachedReason(
  { config, store }: Services,
  { channel, requester }: Pick<Run, "channel" | "requester">,
): Promise<Reason | undefined> {
  const caps = capsOn(config, channel, requester);
  if (caps.length === 0) return undefined;
  const nowMs = Date.now();
  const cap = bindingCap(caps, (await readSpending(store.redis, nowMs)).spent);
  return cap && capReason(cap, nowMs);
}

export async function tooManyRunsReason(
  { config: { limits }, directory }: Services,
  requester: string | undefined,
): Promise<Reason | undefined> {
  const [own, all] = await Promise.all([
    requester ? directory.liveCount(requester) : undefined,
    directory.liveCount(),
  ]);
  if (own !== undefined && own >= limits.runs_per_person) return LIMIT.runsPerPerson(own);
  return all >= limits.live_runs ? LIMIT.liveRuns(all) : undefined;
}

export function tooLongReason({ config }: Services, text: string): Reason | undefined {
  const limit = config.limits.message_chars;
  return text.length > limit ? LIMIT.tooLong(text.length, limit) : undefined;
}
