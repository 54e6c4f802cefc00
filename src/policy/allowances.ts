/** A standing allowance holds only under the rules that it was granted under. */
import { sha256 } from "../run/audit/chain.js";
import type { CallRecord } from "../run/calls/call.js";
import type { Allowance } from "../run/run.js";
import type { LabelledRule } from "./channel.js";
import { matches } from "./names.js";
import { asks, type Part, readsInput } from "./parts.js";

/** Begins each limit that comes from `read_only`. No prefix in `commands` has a bracket. */
export const READS_ONLY = "(read-only) ";

type Subject = Pick<CallRecord, "id" | "caller" | "tool" | "server">;

/** By what a rule says and not where it stands, so that reordering the config changes nothing. */
function fingerprint({ label: _, ...rule }: LabelledRule): string {
  const settings = Object.entries({
    ...rule,
    approvers: rule.approvers?.toSorted(),
    commands: rule.commands?.toSorted(),
    read_only: Array.isArray(rule.read_only) ? rule.read_only.toSorted() : rule.read_only,
    input: rule.input && Object.entries(rule.input).sort(),
  });
  return JSON.stringify(settings.filter(([, value]) => value !== undefined).sort());
}

function askingRules({ rules }: Pick<Part, "rules">): LabelledRule[] {
  return rules.filter(({ allow }) => !allow);
}

function scopeOf(part: Pick<Part, "rules">): string {
  return sha256(askingRules(part).map(fingerprint).sort().join()).slice(0, 32);
}

/** The commands or fields that the part's rules are limited to. None if they take any input. */
function limitsOf(part: Part): string[] {
  return askingRules(part).flatMap(({ read_only, commands = [], input = {} }) => [
    ...(read_only === true ? ["commands"] : (read_only ?? [])).map((what) => `${READS_ONLY}${what}`),
    ...commands.map((words) => words.join(" ")),
    ...Object.entries(input).map(([name, pattern]) => `${name}: ${pattern}`),
  ]);
}

export function grant({ id, caller, tool, server }: Subject, parts: Part[], by: string): Allowance {
  const open = parts.filter(asks);
  const limits = open.map(limitsOf);
  const only = limits.every((each) => each.length > 0) ? [...new Set(limits.flat())] : undefined;
  return { id, caller, tool, server, by, scopes: [...new Set(open.map(scopeOf))], only };
}

/** Copies of an agent share its name, so an allowance covers them too. */
export function allowanceFor(allowances: Allowance[], call: Subject, parts: Part[]): Allowance | undefined {
  return allowances.find(
    ({ caller, tool, server, scopes }) =>
      caller === call.caller &&
      tool === call.tool &&
      server === call.server &&
      parts.filter(asks).every((part) => scopes.includes(scopeOf(part))),
  );
}

/** Whether the rules that it was granted under are still there, and can still decide one of its calls. */
export function hasItsRules(lists: LabelledRule[][], allowance: Allowance): boolean {
  const [agents = [], channels = []] = lists.map((list) => {
    const named = list.filter((rule) => matches(rule, allowance));
    const last = named.findIndex((rule) => !readsInput(rule));
    // A list has no say on a call that none of its rules fits.
    return last < 0 ? [...named, []] : named.slice(0, last + 1);
  });
  const possible = agents.flatMap((one) => channels.map((other) => scopeOf({ rules: [one, other].flat() })));
  return allowance.scopes.length > 0 && allowance.scopes.every((scope) => possible.includes(scope));
}
