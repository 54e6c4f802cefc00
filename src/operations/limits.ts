/** Each gives the reason why something may not go ahead now, if there is one. */
import type { Reason } from "../support/errors.js";
import { LIMIT } from "../view/refusals.js";
import type { Services } from "./services.js";

export async function haltedReason({ directory }: Services): Promise<Reason | undefined> {
  return (await directory.isHalted()) ? LIMIT.halted : undefined;
}

export async function dailyCapReason({ config, directory }: Services): Promise<Reason | undefined> {
  const capCents = config.daily_budget_cents;
  if (capCents === undefined || (await directory.spentTodayCents()) < capCents) return undefined;
  return LIMIT.dailyCap(capCents, new Date().setUTCHours(24, 0, 0, 0));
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
