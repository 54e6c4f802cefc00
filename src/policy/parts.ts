/** Splits a call into the parts that are ruled on separately, and finds the rules of each. */
import { z } from "zod";
import type { Rule } from "../config/schema.js";
import type { WriteReach } from "../run/calls/file-tools.js";
import type { Doubt, Misfit, Piece, ScriptObstacle } from "../run/calls/piece.js";
import type { Needs } from "../run/calls/ruling.js";
import { readScript, type Script, wordSearch } from "./bash.js";
import type { LabelledRule } from "./channel.js";
import { type CallNames, matches } from "./names.js";
import { type Fit, inputFit } from "./pattern.js";
import { beginsWith, covers } from "./prefixes.js";
import { type Command, commandOf, misfitsIn } from "./read-only.js";
import { holdsWordsOf } from "./spellings.js";

export interface ToolCall extends CallNames {
  /** The whole input. Without it, a rule that reads the input holds the call back and never allows it. */
  input?: unknown;
}

/** With no rules, a part falls to the channel's approvers. */
export interface Part {
  piece: Piece;
  rules: LabelledRule[];
  /** Set if the piece is a command. */
  command?: Command;
}

type Input = Record<string, unknown>;
type FitOf = (rule: LabelledRule) => Fit;

export const plainInput = z.strictObject({
  command: z.string(),
  timeout_ms: z.number().optional(),
  restart: z.literal(false).optional(),
});

function readsCommands({ commands, read_only }: Rule): boolean {
  return !!(commands ?? read_only);
}

export function readsInput(rule: Rule): boolean {
  return readsCommands(rule) || !!rule.input;
}

export function asks({ rules }: Part): boolean {
  return rules.length === 0 || rules.some(({ allow }) => !allow);
}

/** `writes` is where the agents can write files unasked, if anywhere. */
export function partsOf(lists: LabelledRule[][], call: ToolCall, writes: WriteReach | undefined): Part[] {
  const { tool, server, input } = call;
  const isShell = tool === "bash" && server === undefined;
  // A pattern cannot tell `ls` from `ls; reboot`.
  const usable = lists.map((rules) =>
    rules.filter((rule) => matches(rule, call) && !(isShell && rule.input)),
  );
  if (!isInput(input))
    return ruled(usable, { kind: "call" }, (rule) => (readsInput(rule) ? "missing" : "yes"));

  const byFields: FitOf = (rule) => (readsCommands(rule) ? "no" : inputFit(rule.input ?? {}, input));
  if (!usable.some((rules) => rules.some(readsCommands))) return ruled(usable, { kind: "call" }, byFields);
  return scriptParts(usable, input, isShell, byFields, writes);
}

function scriptParts(
  lists: LabelledRule[][],
  input: Input,
  isShell: boolean,
  byFields: FitOf,
  writes: WriteReach | undefined,
): Part[] {
  const source = typeof input.command === "string" ? input.command : (JSON.stringify(input.command) ?? "");
  const script: Script = typeof input.command === "string" ? readScript(source) : { obstacle: "empty" };
  const commands = (script.commands ?? []).map((words) => commandOf(words, script.globs, writes));

  // A glob is plain in a command that only reads whatever it expands to, and that the rules allow.
  const hasLooseGlob = (command: Command): boolean =>
    command.words.some((word) => script.globs?.has(word)) &&
    (misfitsIn(command).length > 0 || commandParts(lists, command, undefined, byFields).some(asks));
  const inScript = script.obstacle === "glob" && !commands.some(hasLooseGlob) ? undefined : script.obstacle;
  const obstacle = isShell ? (inScript ?? obstacleBeside(input)) : "server";
  const parts: Part[] = [];
  for (const command of commands) parts.push(...commandParts(lists, command, obstacle, byFields));
  if (!obstacle) return parts;

  const mayHold = script.commands ? () => false : wordSearch(source);
  const rest = ruled(lists, { kind: "script", obstacle }, (rule) =>
    rule.commands?.some(mayHold) ? "script" : byFields(rule),
  );
  return [...parts, ...rest];
}

function commandParts(
  lists: LabelledRule[][],
  command: Command,
  obstacle: ScriptObstacle | undefined,
  byFields: FitOf,
): Part[] {
  const piece: Piece = { kind: "command", words: command.words };
  const fitOf: FitOf = (rule) => {
    if (!readsCommands(rule)) return byFields(rule);
    if (rule.commands && !rule.allow) return restrictingFit(rule.commands, command);
    if (obstacle && obstacle !== "glob") return "no";
    const fit = readingFit(rule, command);
    // A prefix may name what `read_only` objects to, so its objection is nearer the mark.
    if (typeof fit === "object" && (rule.commands || !piece.misfit)) piece.misfit = fit;
    return fit === true && !obstacle ? "yes" : "no";
  };
  return ruled(lists, piece, fitOf, command);
}

/** Words that merely stand in a command must not bring it under a rule that is more lenient than the next. */
function restrictingFit(prefixes: string[][], command: Command): Fit {
  if (prefixes.some((prefix) => beginsWith(command, prefix))) return "yes";
  return prefixes.some((prefix) => holdsWordsOf(command, prefix)) ? "words" : "no";
}

/** For `read_only` and allowing prefixes. If the rule is about this command but does not fit, the word at fault. */
function readingFit({ read_only, commands = [] }: Rule, command: Command): boolean | Misfit {
  if (read_only === true || read_only?.some((name) => name === command.words[0]))
    return misfitsIn(command)[0] ?? true;
  const fits = commands.map((prefix) => covers(prefix, command));
  return fits.includes(true) || (fits.findLast(Boolean) ?? false);
}

function obstacleBeside(input: Input): ScriptObstacle | undefined {
  return plainInput.safeParse(input).success ? undefined : "field";
}

/** Each list's first sure match. Rules before it that may match, and would hold the call back, make further parts. */
function ruled(lists: LabelledRule[][], piece: Piece, fitOf: FitOf, command?: Command): Part[] {
  const sure: Part = { piece, rules: [], command };
  const doubted: Partial<Record<Doubt, Part>> = {};
  for (const rules of lists) {
    for (const rule of rules) {
      const fit = fitOf(rule);
      // No later rule could be stricter than a denial, so it settles whatever it is found in.
      if (fit === "yes" || (rule.deny && (fit === "words" || fit === "value"))) {
        sure.rules.push(rule);
        break;
      }
      if (fit === "no" || rule.allow) continue;
      doubted[fit] ??= { piece: { kind: "doubt", cause: fit }, rules: [] };
      doubted[fit].rules.push(rule);
    }
  }
  return [sure, ...Object.values(doubted)];
}

function isInput(input: unknown): input is Input {
  return typeof input === "object" && input !== null;
}

/** What to point at on a card: the pieces that ask, and the fields that made a rule ask. */
export function askedFor(parts: Part[]): Needs["asking"] {
  const open = parts.filter(asks);
  const isPlain = parts.every(({ piece }) => piece.kind !== "script");
  // In any other script even a listed command asks, but it is not the cause.
  const isCause = ({ piece, rules }: Part): boolean =>
    isPlain || piece.kind !== "command" || !!piece.misfit || rules.some(({ commands }) => commands);
  return {
    pieces: open.filter(isCause).map(({ piece }) => piece),
    fields: open.flatMap(({ rules }) =>
      rules.flatMap(({ allow, input }) => (allow ? [] : Object.keys(input ?? {}))),
    ),
    isOneCommand: parts.filter(({ command }) => command).length === 1,
  };
}
