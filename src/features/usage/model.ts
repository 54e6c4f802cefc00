import type { Config } from "../../config/schema.js";
import { isAmong, type Person } from "../../policy/people.js";
import { type Cap, type Spender, spendersOf } from "../../run/spending/spending.js";
import { type Amounts, addAmounts, NOTHING, type UsageEntry } from "../../run/spending/usage.js";

const KEYS = {
  channel: (entry) => entry.channel,
  agent: (entry) => entry.agent,
  version: (entry) => String(entry.agentVersion ?? ""),
  user: (entry) => entry.user ?? "",
  origin: (entry) => entry.origin,
  runbook: (entry) => entry.runbook ?? "",
  run: (entry) => entry.run,
  outcome: (entry) => entry.outcome,
  day: (entry) => entry.day,
} satisfies Record<string, (entry: UsageEntry) => string>;

export type Dimension = keyof typeof KEYS;
export const DIMENSIONS = Object.keys(KEYS) as Dimension[];

export interface UsageGroup {
  /** Its value in each of the dimensions that were asked for. */
  keys: string[];
  /** A run that spans days or people counts in each of its groups. */
  runs: Set<string>;
  used: Amounts;
  up: number;
  down: number;
  reasons: { run: string; reason: string }[];
}

/** Days come in order, and otherwise the costliest first. */
export function groupUsage(entries: UsageEntry[], by: Dimension[]): UsageGroup[] {
  const groups = new Map<string, UsageGroup>();
  for (const entry of entries) {
    const keys = by.map((dimension) => KEYS[dimension](entry));
    const name = keys.join("\n");
    const group = groups.get(name) ?? emptyGroup(keys);
    groups.set(name, group);
    group.runs.add(entry.run);
    group.used = addAmounts(group.used, entry.used);
    group.up += entry.up;
    group.down += entry.down;
    for (const reason of entry.reasons ?? []) group.reasons.push({ run: entry.run, reason });
  }

  const dayAt = by.indexOf("day");
  const byDay = (a: UsageGroup, b: UsageGroup): number =>
    (a.keys[dayAt] ?? "").localeCompare(b.keys[dayAt] ?? "");
  return [...groups.values()].sort((a, b) => byDay(a, b) || b.used.costCents - a.used.costCents);
}

export function totalUsage(entries: UsageEntry[]): UsageGroup {
  return groupUsage(entries, [])[0] ?? emptyGroup([]);
}

function emptyGroup(keys: string[]): UsageGroup {
  return { keys, runs: new Set(), used: NOTHING, up: 0, down: 0, reasons: [] };
}

/** The latest name of each person and channel, by id. The entries come oldest day first. */
export function namesIn(entries: UsageEntry[]): Map<string, string> {
  const names = new Map<string, string>();
  for (const { channel, channelName, user, userName } of entries) {
    if (channelName) names.set(channel, channelName);
    if (user && userName) names.set(user, userName);
  }
  return names;
}

/** Whose spending a person may see from this channel. `person` comes with the groups of `admins`. */
export function spendersSeenBy(config: Config, person: Person, channel: string): Spender[] {
  const isAdmin = isAmong(config.admins, person, undefined);
  return spendersOf(channel, person.id)
    .filter(({ kind }) => isAdmin || kind !== "workspace")
    .reverse();
}

const WARNING_PERCENT = 80;

export interface CapUse extends Cap {
  spentCents: number;
}

export function levelOf({ cents, spentCents }: CapUse): "reached" | "near" | undefined {
  if (spentCents >= cents) return "reached";
  return spentCents * 100 >= cents * WARNING_PERCENT ? "near" : undefined;
}
