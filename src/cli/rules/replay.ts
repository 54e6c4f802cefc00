import { channelSections } from "../../config/channels.js";
import type { Config } from "../../config/schema.js";
import { readScript } from "../../policy/bash.js";
import { type Place, sectionKey } from "../../policy/channel.js";
import { askedFor, type ToolCall } from "../../policy/parts.js";
import { commandOf, withoutLeadingFlags } from "../../policy/read-only.js";
import { isAgentGone, type Ruler, rulerFor } from "../../policy/rules.js";
import type { Ruling } from "../../run/calls/ruling.js";
import type { AuditRow } from "../../store/audit.js";
import { label } from "../../view/blocks.js";
import { misfitText } from "../../view/requests/pieces.js";
import { targetOf } from "../../view/text/tool-input.js";
import { plural } from "../../view/words.js";
import { jsonObject } from "./check.js";

const LISTED_COMMANDS = 20;

/** What became of a call, by the action and outcome of the entry that settled it. */
const PAST: Record<string, Record<string, Past>> = {
  decision: {
    "allow (rule)": { kind: "allow", words: "allowed by a rule" },
    "deny (rule)": { kind: "deny", words: "denied by a rule" },
    allow: { kind: "ask", words: "allowed by a person" },
    deny: { kind: "ask", words: "denied by a person" },
    answer: { kind: "ask", words: "answered" },
    error: { kind: "ask", words: "answered" },
  },
  allowance: { used: { kind: "ask", words: "allowed by an allowance" } },
  expiry: { deny: { kind: "ask", words: "expired" } },
};

const FUTURE = { allow: "Would be allowed", ask: "Would ask", deny: "Would be denied" };

type Tally = Map<string, number>;
type Past = { kind: Ruling["kind"]; words: string };
type Ruled = ReturnType<Ruler>;

/** What a run's calls share: how they are ruled on, or why they cannot be. */
interface Replaying {
  ruler: Ruler | string;
  /** A custom tool may be allowed and then answered. */
  seen: Set<string | undefined>;
}

function pastOf({ action = "", outcome = "" }: AuditRow): Past | undefined {
  return PAST[action]?.[outcome];
}

/** No other entry is replayed, so their inputs need not be read. */
export function settlesCall(row: AuditRow): boolean {
  return !!pastOf(row);
}

/** The lines of `rules replay`. Only a run knows the name and the earlier ids that its channel had. */
export async function replay(
  config: Config,
  rows: AsyncIterable<AuditRow> | AuditRow[],
  placeOfRun?: (run: string) => Promise<Place | undefined>,
  onRow?: (count: number, row: AuditRow) => void,
): Promise<string[]> {
  const runs = new Map<string | undefined, Replaying>();
  const rulers = new Map<string, Ruler>();
  const changes = new Map<string, Tally>();
  const allowed: Tally = new Map();
  const skipped: Tally = new Map();
  let [read, replayed] = [0, 0];

  async function rulerOf({ agent = "", channel = "", run = "" }: AuditRow): Promise<Ruler | string> {
    if (isAgentGone(config, { agent })) return `the config has no agent ${label(agent)}`;
    const mayFitSection = !sectionKey(config, { channel }) && Object.keys(channelSections(config)).length > 0;
    const place = mayFitSection ? await placeOfRun?.(run) : { channel };
    if (!place && Object.keys(config.patterns).length > 0)
      return "the run has expired, and with it the name that its channel had";
    const setting = { channel, ...place, agent };
    const section = `${agent} ${sectionKey(config, setting)}`;
    const ruler = rulers.get(section) ?? rulerFor(config, setting);
    rulers.set(section, ruler);
    return ruler;
  }

  function ruleAgain(ruler: Ruler, call: ToolCall, past: Past): void {
    const now = ruler(call);
    const { kind, rule } = now.ruling;
    replayed++;
    // A rule that allows a custom tool does not answer it.
    if (kind !== past.kind && !(kind === "allow" && past.words === "answered")) {
      const heading = `${FUTURE[kind]}, was ${past.words}:`;
      const what = `${label(call.tool)}  ${targetOf(call.tool, call.input)}  (${rule})${whyItAsks(now)}`;
      changes.set(heading, add(changes.get(heading) ?? new Map(), what));
    }
    if (past === PAST.decision?.allow) for (const line of stillAsking(ruler, call, now)) add(allowed, line);
  }

  for await (const row of rows) {
    onRow?.(++read, row);
    const past = pastOf(row);
    if (!past) continue;
    const run = runs.get(row.run) ?? { ruler: await rulerOf(row), seen: new Set() };
    if (run.seen.has(row.call)) continue;
    runs.set(row.run, run);
    run.seen.add(row.call);
    const call = callOf(row);
    if (typeof run.ruler === "string") add(skipped, run.ruler);
    else if (!call.input) add(skipped, "the audit does not hold the whole input");
    else ruleAgain(run.ruler, call, past);
  }

  const changed = [...changes.values()].reduce((sum, tally) => sum + total(tally), 0);
  return [
    `${plural(replayed, "call")} replayed, of which ${changed} would change.`,
    ...[...changes.keys()].sort().flatMap((heading) => listing(heading, changes.get(heading))),
    ...listing(
      "Commands that people most often allowed, and that would still ask:",
      allowed,
      LISTED_COMMANDS,
    ),
    ...listing("Not replayed:", skipped),
  ];
}

function callOf({ tool = "", server, caller = "", input = "" }: AuditRow): ToolCall {
  // The audit numbers an agent's copies, and rules go by its name.
  return { tool, server, caller: caller.replace(/ #\d+$/, ""), input: jsonObject(input) };
}

/** Names the first word that kept a command from being allowed, if the call asks for such a reason. */
function whyItAsks({ ruling, parts }: Ruled): string {
  if (ruling.kind !== "ask") return "";
  const [misfit] = askedFor(parts).pieces.flatMap(
    (piece) => (piece.kind === "command" && piece.misfit) || [],
  );
  return misfit ? `: ${misfitText(misfit, label)}` : "";
}

/** The script's programs, each with its subcommand if it seems to have one, as `commands` would list them. */
function stillAsking(ruler: Ruler, call: ToolCall, whole: Ruled): Set<string> {
  const lines = new Set<string>();
  const { command } = call.input as { command?: unknown };
  if (call.tool !== "bash" || call.server || typeof command !== "string") return lines;
  const { commands = [] } = readScript(command);
  const [only] = whole.parts.length === 1 ? whole.parts : [];
  for (const words of commands) {
    const alone = only?.command ? whole : ruler({ ...call, input: { command: words.map(quoted).join(" ") } });
    if (alone.ruling.kind !== "ask") continue;
    const [name = "", next = ""] = withoutLeadingFlags(only?.command ?? commandOf(words));
    lines.add(label(/^[a-z][a-z-]*$/.test(next) ? `${name} ${next}` : name) + whyItAsks(alone));
  }
  return lines;
}

function quoted(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}

function add(tally: Tally, name: string): Tally {
  return tally.set(name, (tally.get(name) ?? 0) + 1);
}

function total(tally: Tally): number {
  return [...tally.values()].reduce((sum, count) => sum + count, 0);
}

function listing(heading: string, tally: Tally = new Map(), limit = Infinity): string[] {
  const rows = [...tally].sort(([, a], [, b]) => b - a).slice(0, limit);
  if (rows.length === 0) return [];
  return ["", heading, ...rows.map(([name, count]) => `${String(count).padStart(5)}  ${name}`)];
}
