/** Where a run's agents can write files with nobody asked. `git` and `kubectl` run programs that such files name. */
import { posix } from "node:path";
import { FILE_TOOLS, type FileTool, isFileTool, type WriteReach } from "../run/calls/file-tools.js";
import type { Change } from "../run/change.js";
import type { Allowance, Run } from "../run/run.js";
import { READS_ONLY } from "./allowances.js";
import type { LabelledRule } from "./channel.js";
import { type CallNames, matches } from "./names.js";
import { readsInput } from "./parts.js";
import { prefixKind } from "./prefixes.js";
import { programNamed } from "./programs/arguments.js";

const OUTPUTS = "/mnt/session/outputs/";

type Reach = WriteReach | undefined;

export interface UnaskedWrites {
  reach: Reach;
  /** What lets them reach that far, as clauses for `doctor` and `rules check`. */
  causes: string[];
}

function widest(reaches: Reach[]): Reach {
  return reaches.includes("anywhere") ? "anywhere" : reaches.find(Boolean);
}

/** Whether some rule's fit depends on this, so that a run must know its session's tools. */
export function dependsOnWrites(lists: LabelledRule[][]): boolean {
  const hasConfig = (name = ""): boolean => !!programNamed(name)?.configWithin;
  const rules = lists.flat();
  const offersAllowance = rules.some(({ allowance }) => allowance);
  return rules.some(({ read_only, commands = [], allow, deny }) => {
    if (read_only) return read_only === true || read_only.some(hasConfig);
    const mayAllow = allow || (offersAllowance && !deny);
    return mayAllow && commands.some((prefix) => hasConfig(prefix[0]) && prefixKind(prefix) === "read");
  });
}

/** Without a roster, every agent that the rules name is taken to have all three tools, and to ask for each. */
function askingTools(lists: LabelledRule[][]): FileTool[] {
  const callers = new Set(lists.flat().map(({ agent = "*" }) => agent));
  return [...callers].flatMap((caller) => FILE_TOOLS.map((tool) => ({ caller, tool, asks: true })));
}

export function unaskedWrites(lists: LabelledRule[][], tools = askingTools(lists)): UnaskedWrites {
  for (const reach of ["anywhere", "outputs"] as const) {
    const causes = tools.flatMap((each) =>
      each.asks ? allowedBy(lists, each, reach) : `${each.caller} can run ${each.tool} without asking`,
    );
    if (causes.length > 0) return { reach, causes: [...new Set(causes)] };
  }
  return { reach: undefined, causes: [] };
}

/** All that the rules and the standing allowances let this run write, or once did. */
function knownWritesIn(lists: LabelledRule[][], run: Run): Reach {
  const { reach } = unaskedWrites(lists, run.fileTools);
  return widest([run.unaskedWrites, reach, ...run.allowances.map(reachOfAllowance)]);
}

/** Until its session's tools are known, a run may be able to write anywhere. */
export function writesIn(lists: LabelledRule[][], run: Run): Reach {
  return run.fileTools ? knownWritesIn(lists, run) : "anywhere";
}

/** For a call that is allowed with nobody asked. What it wrote outlasts the rule or allowance that let it. */
export function noteUnaskedWrite(lists: LabelledRule[][], run: Run, call: CallNames): Change {
  const reach = isFileTool(call) ? knownWritesIn(lists, run) : undefined;
  return reach && reach !== run.unaskedWrites ? { run: { unaskedWrites: reach } } : {};
}

/** Only a rule for every input is sure to hold a write back, so those that restrict some inputs are passed over. */
function allowedBy(lists: LabelledRule[][], call: FileTool, reach: WriteReach): string[] {
  const decides = (rule: LabelledRule): boolean =>
    matches(rule, call) && (rule.allow ? !!writeUnder(rule, call.tool, reach) : !readsInput(rule));
  const first = lists.flatMap((rules) => rules.find(decides) ?? []);
  if (!first.every(({ allow }) => allow)) return [];
  return first.map((rule) => `${rule.label} allows ${writeUnder(rule, call.tool, reach)}`);
}

/** What an allowing rule lets through that could write as far as `reach`. */
function writeUnder(
  { read_only, commands, input }: LabelledRule,
  tool: string,
  reach: WriteReach,
): string | undefined {
  if (read_only || (input && tool === "bash")) return undefined;
  if (commands) return commands.find((prefix) => prefixKind(prefix) !== "read")?.join(" ");
  if (!isInOutputs(input?.file_path)) return tool;
  return reach === "outputs" ? `${tool} in ${OUTPUTS}` : undefined;
}

function reachOfAllowance({ only = [""], ...allowance }: Allowance): Reach {
  const isRead = (limit: string): boolean =>
    limit.startsWith(READS_ONLY) || prefixKind(limit.split(" ")) === "read";
  if (!isFileTool(allowance) || only.every(isRead)) return undefined;
  return only.every((limit) => isInOutputs(/^file_path: (.*)/s.exec(limit)?.[1])) ? "outputs" : "anywhere";
}

function isInOutputs(pattern = ""): boolean {
  return posix.normalize(pattern).startsWith(OUTPUTS);
}
