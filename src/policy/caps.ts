import type { Config } from "../config/schema.js";
import type { Run } from "../run/run.js";
import { leftUnder, type RunLimit, type Tallies } from "../run/spending/claim.js";
import {
  type Cap,
  type Holder,
  type Period,
  type Spender,
  spendersOf,
  WORKSPACE,
} from "../run/spending/spending.js";
import { channelPolicy, type Place } from "./channel.js";

function limitsOf(config: Config, spender: Spender, place: Place): Partial<Record<Period, number>> {
  if (spender.kind === "person") return { day: config.person_daily_budget_cents };
  const settings = spender.kind === "channel" ? channelPolicy(config, place) : config;
  return { day: settings.daily_budget_cents, month: settings.monthly_budget_cents };
}

/** `place` is the spender's, if that is a channel. */
export function capsOf(config: Config, spender: Spender, place: Place): Cap[] {
  const limits = limitsOf(config, spender, place);
  return (["day", "month"] as const).flatMap((period) => {
    const cents = limits[period];
    return cents === undefined ? [] : { spender, period, cents };
  });
}

/** The caps that a run's budget must fit under. */
export function capsOn(config: Config, run: Place & Pick<Run, "requester">): Cap[] {
  const isExempt = channelPolicy(config, run).exempt_from_workspace_cap;
  return spendersOf(run.channel, run.requester)
    .filter(({ kind }) => !(isExempt && kind === "workspace"))
    .flatMap((spender) => capsOf(config, spender, run));
}

/** The one with least left. Of equals, one that resets last, so that the time in a refusal is when to try again. */
export function tightestCap(caps: Cap[], tallies: Tallies): Cap | undefined {
  const isDaily = ({ period }: Cap): number => Number(period === "day");
  return caps.toSorted((a, b) => leftUnder(a, tallies) - leftUnder(b, tallies) || isDaily(a) - isDaily(b))[0];
}

/** A person's or a client's own limit comes first, since that is the one that they can do something about. */
export function limitsOn({ limits }: Config, holders: Holder[]): RunLimit[] {
  const own = holders.filter(({ kind }) => kind === "person" || kind === "client");
  return [
    ...own.map((holder) => ({ holder, runs: limits.runs_per_person })),
    { holder: WORKSPACE, runs: limits.live_runs },
  ];
}

/** A session with no budget reserves the channel's usual one at a time, so that it does not keep all others out. */
export function budgetToReserve(config: Config, run: Run, budgetCents: number): number {
  if (Number.isFinite(budgetCents)) return budgetCents;
  return run.summary.costCents + channelPolicy(config, run).budget_cents;
}
