/** Finds the words of a denying or asking prefix in a command, however they are spelt. It errs towards finding them. */
import { posix } from "node:path";
import { memoised } from "./memoised.js";
import { fitsInCase } from "./pattern.js";
import { programNamed } from "./programs/arguments.js";
import { type Flag, flagsIn, type Program } from "./programs/table.js";
import type { Command } from "./read-only.js";

/** They run the command that follows among their arguments. */
const WRAPPERS = /^(command|doas|env|exec|find|nice|nohup|setsid|stdbuf|sudo|time|timeout|watch|xargs)$/;

interface Term {
  meanings: string[];
  /** It may be a flag's value, and so stands wherever that flag does. */
  followsFlag: boolean;
  isGlob: boolean;
}

interface Terms {
  flags: string[];
  words: Term[];
}

const UNKNOWN: Program = {};

const allFlagsOf = memoised((program: Program): Flag[] => {
  const { otherFlags, subcommands = {} } = program;
  return [program, { flags: otherFlags }, ...Object.values(subcommands)].flatMap(flagsIn);
});

const readPrefix = memoised(([path = "", ...args]: string[]) => {
  const name = posix.basename(path);
  const program = programNamed(name) ?? UNKNOWN;
  const known = allFlagsOf(program);
  return { name, program, known, sought: termsOf(args, program, known) };
});

export function holdsWordsOf({ words, globs }: Command, prefix: string[]): boolean {
  const { name, program, known, sought } = readPrefix(prefix);
  const start = words.findIndex((word) => word.includes(name) && posix.basename(word) === name);
  if (start < 0 || (start > 0 && !WRAPPERS.test(posix.basename(words[0] ?? "")))) return false;

  const args = words.slice(start + 1);
  const found = termsOf(args, program, known, globs);
  const hasFlag = (flag: string): boolean => {
    const names = [flag, ...known.flatMap((each) => (each.names.includes(flag) ? each.names : []))];
    const abbreviates = (written: string): boolean =>
      program.syntax !== "cobra" && /^--./.test(written) && names.some((each) => each.startsWith(written));
    return found.flags.some((written) => names.includes(written) || abbreviates(written));
  };

  let position = 0;
  const hasWord = ({ meanings: [meaning = ""], followsFlag }: Term): boolean => {
    const isIt = (term: Term): boolean => mayMean(term, meaning);
    // Without a table, nothing says which letter of `-nprod` takes a value.
    if (followsFlag)
      return found.words.some(isIt) || args.some((arg) => /^-\w/.test(arg) && arg.endsWith(meaning));
    position = found.words.findIndex((term, index) => index >= position && isIt(term)) + 1;
    return position > 0;
  };
  return sought.flags.every(hasFlag) && sought.words.every(hasWord);
}

function mayMean({ meanings, isGlob }: Term, meaning: string): boolean {
  return meanings.some((each) =>
    isGlob ? fitsInCase(each.replace(/\[.*|\?/gs, "*"), meaning) : each === meaning,
  );
}

function termsOf(args: string[], program: Program, known: Flag[], globs?: ReadonlySet<string>): Terms {
  const terms: Terms = { flags: [], words: [] };
  let awaitsValue = false;
  for (const arg of args) {
    const { flags, text } = split(arg, program, known);
    const followsFlag = awaitsValue || flags.length > 0;
    const things = text === undefined ? [] : (program.meanings?.(text) ?? [[text]]);
    terms.flags.push(...flags);
    for (const meanings of things) terms.words.push({ meanings, followsFlag, isGlob: !!globs?.has(arg) });
    awaitsValue = text === undefined;
  }
  return terms;
}

/** The flags in one argument, and the text that is left. */
function split(arg: string, { syntax }: Program, known: Flag[]): { flags: string[]; text?: string } {
  if (!arg.startsWith("-")) return { flags: [], text: arg };
  const [, long, value] = /^(--[^=]+)(?:=(.*))?$/s.exec(arg) ?? [];
  if (long) return { flags: [syntax === "cobra" ? long.replaceAll("_", "-") : long], text: value };
  const [, letters = ""] = /^-([a-z0-9]+)/i.exec(arg) ?? [];
  if (!letters) return { flags: [], text: arg };
  if (syntax === "words") return { flags: [arg] };

  const flags: string[] = [];
  for (const letter of letters) {
    flags.push(`-${letter}`);
    const uses = known.filter(({ names }) => names.includes(`-${letter}`));
    if (uses.length > 0 && uses.every(({ takes }) => takes)) break;
  }
  return { flags, text: arg.slice(flags.length + 1).replace(/^=/, "") || undefined };
}
