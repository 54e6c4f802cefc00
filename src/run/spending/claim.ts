/** How much room there is under the caps and the limits on runs. */
import type { Cap, Holder, Period } from "./spending.js";

/** What a spender has spent, and what its other runs hold. */
export interface Tally {
  spentCents: Record<Period, number>;
  reservedCents: number;
  runs: number;
}
export type Tallies = (holder: Holder) => Tally;

export interface RunLimit {
  holder: Holder;
  runs: number;
}

/** What a reservation was worked out from. Its commit fails unless the same would still be granted. */
export interface Claim {
  /** The day whose spending counts, by the shared clock. */
  day: string;
  caps: Cap[];
  limits: RunLimit[];
  unlessHalted: boolean;
  wantedCents: number;
  grantedCents: number;
}

export function leftUnder({ spender, period, cents }: Cap, tallies: Tallies): number {
  const { spentCents, reservedCents } = tallies(spender);
  return Math.max(0, cents - spentCents[period] - reservedCents);
}
