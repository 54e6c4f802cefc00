/** Reads a command's words as its program would, going by the program's table. */
import { PROGRAMS } from "./index.js";
import { type Arguments, type Flag, flagsIn, type GivenFlag, type Program, type Usage } from "./table.js";

export interface Invocation extends Arguments {
  program: Program;
  /** Undefined if the subcommand is not one that only reads. The words after it are then left unread. */
  usage?: Usage;
  /** As far as it was read. */
  subcommand: string[];
  /** How many arguments stand before the subcommand. */
  leading: number;
}

const VALUE_COUNTS = { "": 0, "=?": 0, "=": 1, "==": 2 };

export function programNamed(name: string): Program | undefined {
  return own<Program>(PROGRAMS, name);
}

/** Undefined if the program has no table. One that is given by path has none, since it could be anything. */
export function invocationOf(words: string[]): Invocation | undefined {
  const program = programNamed(words[0] ?? "");
  return program && read(program, words.slice(1));
}

function read(program: Program, args: string[]): Invocation {
  const { subcommands, syntax } = program;
  const usage = subcommands ? undefined : program;
  const call: Invocation = { program, usage, subcommand: [], leading: 0, flags: [], operands: [] };
  const queue = [...args];
  let listed = flagsIn(program);
  let takesFlags = syntax !== "none";

  for (let word = queue.shift(); word !== undefined; word = queue.shift()) {
    if (takesFlags && word === "--" && call.usage && syntax !== "words") takesFlags = false;
    else if (takesFlags && /^-./s.test(word)) call.flags.push(...readFlags(word, queue, listed, syntax));
    else if (call.usage) call.operands.push(word);
    else {
      if (call.subcommand.length === 0) call.leading = args.length - queue.length - 1;
      call.subcommand.push(word);
      const soFar = call.subcommand.join(" ");
      call.usage = word.includes(" ") ? undefined : own(subcommands ?? {}, soFar);
      if (!call.usage && !Object.keys(subcommands ?? {}).some((each) => each.startsWith(`${soFar} `))) break;
      listed = [...flagsIn(call.usage ?? {}), ...(syntax === "cobra" ? flagsIn(program) : [])];
    }
  }
  return call;
}

/** The flags in one word. Values that are not attached come off the queue. */
function readFlags(word: string, queue: string[], listed: Flag[], syntax: Program["syntax"]): GivenFlag[] {
  const find = (name: string): Flag | undefined => listed.find(({ names }) => names.includes(name));

  function take(written: string, flag: Flag | undefined, attached?: string): GivenFlag {
    const values = attached === undefined ? [] : [attached];
    const following = queue.splice(0, Math.max(0, VALUE_COUNTS[flag?.takes ?? ""] - values.length));
    const name = flag?.names[0] ?? written;
    return { name, written, flag, values: [...values, ...following], words: [word, ...following] };
  }

  if (syntax === "words") return [take(word, find(word))];
  if (word.startsWith("--")) {
    const [, written = word, attached] = /^([^=]+)=(.*)$/s.exec(word) ?? [];
    const flag = find(syntax === "cobra" ? written.replaceAll("_", "-") : written);
    if (flag?.takes !== "" || attached === undefined) return [take(written, flag, attached)];
    return [syntax === "cobra" && attached === "true" ? take(written, flag) : take(word, undefined)];
  }
  if (/^-\d+$/.test(word) && find("-NUMBER")) return [take(word, find("-NUMBER"), word)];

  const cluster: GivenFlag[] = [];
  for (let at = 1; at < word.length; at++) {
    const written = `-${word[at]}`;
    const flag = find(written);
    if (flag?.takes) {
      const attached = word.slice(at + 1);
      const value = syntax === "cobra" ? attached.replace(/^=(?=.)/s, "") : attached;
      return [...cluster, take(written, flag, value || undefined)];
    }
    cluster.push(take(written, flag));
  }
  return cluster;
}

function own<Value>(record: Record<string, Value>, key: string): Value | undefined {
  return Object.hasOwn(record, key) ? record[key] : undefined;
}
