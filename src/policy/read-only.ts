/** Whether a command only reads, going by its program's table. */
import type { WriteReach } from "../run/calls/file-tools.js";
import type { Misfit } from "../run/calls/piece.js";
import { type Invocation, invocationOf } from "./programs/arguments.js";
import { type Arguments, type GivenFlag, given } from "./programs/table.js";

/** One command of a script, and what bears on it besides its words. */
export interface Command {
  words: string[];
  /** Undefined if its program has no table. */
  invocation: Invocation | undefined;
  /** The words that the shell will replace with the names of files. */
  globs?: ReadonlySet<string>;
  /** Where the run's agents can write files unasked, if anywhere. */
  writes?: WriteReach;
}

export function commandOf(words: string[], globs?: Command["globs"], writes?: WriteReach): Command {
  return { words, invocation: invocationOf(words), globs, writes };
}

const NOTHING: Arguments = { flags: [], operands: [] };

/** Every word that keeps the command from being read-only, except for the flags and operands in `named`. */
export function misfitsIn({ words, invocation: call, globs, writes }: Command, named = NOTHING): Misfit[] {
  const name = words[0] ?? "";
  if (!call) return [{ word: name, cause: "command" }];
  const isGlob = (word: string): boolean => globs?.has(word) ?? false;
  const misfits = call.flags.map((flag) => flagMisfit(flag, named, isGlob)).filter(isMisfit);
  if (!call.usage) return [...misfits, { word: call.subcommand.at(-1) ?? name, cause: "command" }];

  misfits.push(...operandMisfits(call, named.operands.length, isGlob));
  for (const each of call.usage.together?.(call) ?? [])
    if (!named.operands.includes(each.word)) misfits.push(each);
  const within = writes && call.program.configWithin?.(call);
  if (within && (writes === "anywhere" || writes === within)) misfits.push({ word: name, cause: "config" });
  return misfits;
}

const isMisfit = (misfit: Misfit | undefined): misfit is Misfit => !!misfit;

function flagMisfit(
  { name, flag, written, values, words }: GivenFlag,
  prefix: Arguments,
  isGlob: (word: string) => boolean,
): Misfit | undefined {
  // Whatever `--include=*.ts` expands to is still that flag, with some other text.
  const staysText = (word: string): boolean => !!flag?.takes && !flag.check && word.startsWith(`${written}=`);
  const glob = words.find((word, index) => isGlob(word) && !(index === 0 && staysText(word)));
  if (glob !== undefined) return { word: glob, cause: "glob" };
  const named = given(prefix, name);
  if (named.some((each) => each.values.length > 0)) return undefined;
  if (!flag) return named.length > 0 ? undefined : { word: written, cause: "flag" };
  if (flag.isGuarded) return named.length > 0 ? undefined : { word: written, cause: "secret" };

  // Some programs look for their flags before they know which words are values.
  const flagLike = words.find((word, index) => index > 0 && /^-[-a-z]/i.test(word));
  if (flagLike !== undefined) return { word: flagLike, cause: "flag" };
  const [word] = values;
  const cause = word === undefined ? undefined : flag.check?.(word);
  return cause && word !== undefined ? { word, cause } : undefined;
}

function operandMisfits(call: Invocation, named: number, isGlob: (word: string) => boolean): Misfit[] {
  const { first, firstBy = [], rest, globs } = call.usage ?? {};
  const hasFirst = first && given(call, ...firstBy).length === 0;
  return call.operands
    .map((word, index): Misfit | undefined => {
      const isFirst = hasFirst && index === 0;
      const check = isGlob(word) ? ((isFirst ? undefined : globs) ?? (() => "glob")) : isFirst ? first : rest;
      const cause = check ? check(word) : "operand";
      return cause && index >= named ? { word, cause } : undefined;
    })
    .filter(isMisfit);
}

/** The command without the flags before its subcommand, if the table allows them all. */
export function withoutLeadingFlags({ words, invocation, globs }: Command): string[] {
  if (!invocation?.leading) return words;
  const leading = commandOf(words.slice(0, 1 + invocation.leading), globs);
  const areListed = misfitsIn(leading).every(({ cause }) => cause === "command");
  return areListed ? words.toSpliced(1, invocation.leading) : words;
}
