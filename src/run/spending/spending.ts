/** Who spends, and over what time. Days and months are UTC's. */

import { z } from "zod";

export const capSchema = z.object({
  spender: z.union([
    z.object({ kind: z.literal("workspace") }),
    z.object({ kind: z.literal(["channel", "person"]), id: z.string() }),
  ]),
  period: z.literal(["day", "month"]),
  cents: z.number(),
});
export type Cap = z.output<typeof capSchema>;
export type Period = Cap["period"];
export type Spender = Cap["spender"];

/** Whoever a run at work counts against. An API client has no cap, but a limit on its runs as a person has. */
export type Holder = Spender | { kind: "client"; id: string };

export const WORKSPACE: Spender = { kind: "workspace" };

export function spendersOf(channel: string, user: string | undefined): Spender[] {
  const person: Spender[] = user ? [{ kind: "person", id: user }] : [];
  return [WORKSPACE, { kind: "channel", id: channel }, ...person];
}

/** Such as 2026-03-01. */
export function dayOf(atMs: number): string {
  return new Date(atMs).toISOString().slice(0, 10);
}

/** Such as 2026-03-01, or 2026-03. */
export function periodName(period: Period, day: string): string {
  return period === "day" ? day : day.slice(0, 7);
}

export function periodEndMs(period: Period, atMs: number): number {
  const at = new Date(atMs);
  return period === "day" ? at.setUTCHours(24, 0, 0, 0) : Date.UTC(at.getUTCFullYear(), at.getUTCMonth() + 1);
}
