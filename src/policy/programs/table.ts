/** The shape of what Switchboard knows about a program. Whatever a table does not list does not fit. */
import type { WriteReach } from "../../run/calls/file-tools.js";
import type { Misfit } from "../../run/calls/piece.js";
import { memoised } from "../memoised.js";

/** Says what is wrong with a word, if anything. */
export type Check = (word: string) => Misfit["cause"] | undefined;

/**
 * Flags are listed in a string, with `|` between the names of one flag. An ending says what it takes: `=` a value,
 * `==` two, and `=?` a value only if it is attached. `-NUMBER` stands for a count such as `-20`.
 */
export interface Flags {
  flags?: string;
  /** These write nothing, but can reach a secret, or another server or identity. Only a prefix that names one allows it. */
  guarded?: string;
  /** By a flag's first name. Any other flag takes any text. */
  values?: Record<string, Check>;
}

/** One way to run a program that only reads. */
export interface Usage extends Flags {
  /** The first operand, where it is of another kind than the rest. */
  first?: Check;
  /** The flags that take the first operand's place, as grep's `-e` does. */
  firstBy?: string[];
  rest?: Check;
  /** For a glob in place of `rest`. */
  globs?: Check;
  /** For what no word shows on its own. */
  together?: (args: Arguments) => Misfit[];
}

/** With `subcommands`, the program's own flags are those that may come before one. */
export interface Program extends Usage {
  /**
   * `getopt` is the default. With `cobra`, the program's own flags may stand anywhere, and `_` in a name means `-`.
   * With `words`, a flag is a whole word after one dash. With `none`, every word is an operand.
   */
  syntax?: "getopt" | "cobra" | "words" | "none";
  subcommands?: Record<string, Usage>;
  /** For a program that runs others named in its config files: how far writes must reach to change those files. */
  configWithin?: (args: Arguments) => WriteReach;
  /** For denying and asking prefixes: the flags of subcommands that do not only read, where they have several names. */
  otherFlags?: string;
  /** For those prefixes too: the things that a word names, each with all that it may mean. */
  meanings?: (word: string) => string[][];
}

export interface Flag {
  names: string[];
  takes: "" | "=" | "==" | "=?";
  isGuarded: boolean;
  /** It is the program's, and not its subcommand's. */
  isGlobal: boolean;
  check?: Check;
}

export interface GivenFlag {
  /** Its first name in the table, or else as it was written. */
  name: string;
  written: string;
  /** Undefined if the table does not list it. */
  flag?: Flag;
  values: string[];
  /** The arguments that it was read from. */
  words: string[];
}

export interface Arguments {
  flags: GivenFlag[];
  operands: string[];
}

export const anyText: Check = () => undefined;

export function matching(pattern: RegExp): Check {
  return (word) => (pattern.test(word) ? undefined : "operand");
}

export function given({ flags }: Arguments, ...names: string[]): GivenFlag[] {
  return flags.filter(({ name }) => names.includes(name));
}

export const flagsIn = memoised((table: Flags): Flag[] => {
  const read = (list = "", isGuarded = false): Flag[] =>
    (list.match(/\S+/g) ?? []).map((entry) => {
      const [, spelt = "", takes = ""] = /^([^=]+)(.*)$/.exec(entry) ?? [];
      const names = spelt.split("|");
      const check = table.values?.[names[0] ?? ""];
      return { names, takes: takes as Flag["takes"], isGuarded, isGlobal: "subcommands" in table, check };
    });
  return [...read(table.flags), ...read(table.guarded, true)];
});
