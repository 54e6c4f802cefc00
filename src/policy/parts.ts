/** Splits a call into the parts that are ruled on separately, and finds the rules of each. */
import { z } from "zod";
import type { Piece, ScriptObstacle } from "../run/calls/piece.js";
import type { Needs } from "../run/calls/ruling.js";
import { readScript, type Script, wordSearch } from "./bash.js";
import type { LabelledRule } from "./channel.js";
import { type Fit, inputFit } from "./pattern.js";

/** With no rules, a part falls to the channel's approvers. */
export interface Part {
  piece: Piece;
  rules: LabelledRule[];
}

type Input = Record<string, unknown>;
type FitOf = (rule: LabelledRule) => Fit;

const plainInput = z.strictObject({
  command: z.string(),
  timeout_ms: z.number().optional(),
  restart: z.literal(false).optional(),
});

export function readsInput({ commands, input }: Pick<LabelledRule, "commands" | "input">): boolean {
  return !!(commands ?? input);
}

export function asks({ rules }: Part): boolean {
  return rules.length === 0 || rules.some(({ allow }) => !allow);
}

/** `lists` hold the rules that name this tool, server and caller. */
export function partsOf(
  lists: LabelledRule[][],
  call: { tool: string; server?: string; input?: unknown },
): Part[] {
  const { tool, server, input } = call;
  const isShell = tool === "bash" && server === undefined;
  // A pattern cannot tell `ls` from `ls; reboot`.
  const usable = isShell ? lists.map((rules) => rules.filter((rule) => !rule.input)) : lists;
  if (!isInput(input))
    return ruled(usable, { kind: "call" }, "missing", (rule) => (readsInput(rule) ? "maybe" : "yes"));

  const byFields: FitOf = (rule) => (rule.commands ? "no" : inputFit(rule.input ?? {}, input));
  if (!usable.flat().some((rule) => rule.commands)) return ruled(usable, { kind: "call" }, "path", byFields);
  return scriptParts(usable, input, isShell, byFields);
}

function scriptParts(lists: LabelledRule[][], input: Input, isShell: boolean, byFields: FitOf): Part[] {
  const source = typeof input.command === "string" ? input.command : (JSON.stringify(input.command) ?? "");
  const script: Script = typeof input.command === "string" ? readScript(source) : { obstacle: "empty" };
  const obstacle = isShell ? (script.obstacle ?? obstacleBeside(input)) : "server";

  const commands = (script.commands ?? []).flatMap((words) =>
    ruled(lists, { kind: "command", words }, "path", (rule) => {
      if (!rule.commands) return byFields(rule);
      const begins = rule.commands.some((prefix) => prefix.every((word, index) => word === words[index]));
      return begins && !(obstacle && rule.allow) ? "yes" : "no";
    }),
  );
  if (!obstacle) return commands;

  const mayHold = script.commands ? () => false : wordSearch(source);
  const rest = ruled(lists, { kind: "script", obstacle }, "script", (rule) =>
    rule.commands?.some(mayHold) ? "maybe" : byFields(rule),
  );
  return [...commands, ...rest];
}

function obstacleBeside(input: Input): ScriptObstacle | undefined {
  return plainInput.safeParse(input).success ? undefined : "field";
}

/** Each list's first sure match. Rules before it that may match, and would hold the call back, make a second part. */
function ruled(
  lists: LabelledRule[][],
  piece: Piece,
  cause: Extract<Piece, { kind: "doubt" }>["cause"],
  fitOf: FitOf,
): Part[] {
  const sure: Part = { piece, rules: [] };
  const doubted: Part = { piece: { kind: "doubt", cause }, rules: [] };
  for (const rules of lists) {
    for (const rule of rules) {
      const fit = fitOf(rule);
      if (fit === "maybe" && !rule.allow) doubted.rules.push(rule);
      if (fit !== "yes") continue;
      sure.rules.push(rule);
      break;
    }
  }
  return doubted.rules.length > 0 ? [sure, doubted] : [sure];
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
    isPlain || piece.kind !== "command" || rules.some(({ commands }) => commands);
  return {
    pieces: open.filter(isCause).map(({ piece }) => piece),
    fields: open.flatMap(({ rules }) =>
      rules.flatMap(({ allow, input }) => (allow ? [] : Object.keys(input ?? {}))),
    ),
  };
}
