/** Reads a bash script for the rules. A model writes it, so reading is bounded and never throws. */
import { LRUCache } from "lru-cache";
import { type Command, forEachChild, parse, type Redirect, type SyntaxNode, type Word } from "unbash";
import type { ScriptObstacle } from "../run/calls/piece.js";

/** The parser may scan the rest of the script again at each bracket, so `scans` limits brackets times length. */
const LIMITS = { chars: 16_000, scans: 100_000, commands: 200, depth: 60 };

export interface Script {
  /** The words of each simple command, at any depth. Undefined if some may have been missed. */
  commands?: string[][];
  /** The first thing that keeps it from being plain. It is `glob` only if there is nothing else. */
  obstacle?: ScriptObstacle;
  /** The words that the shell will replace with the names of files. */
  globs?: ReadonlySet<string>;
}

/** They take the names of variables, and bash runs a substitution in such a name even if it was quoted. */
const ASSIGNING_BUILTINS =
  /^(declare|typeset|local|export|readonly|unset|let|read|mapfile|readarray|getopts|wait)$/;

const SUBSTITUTIONS = ["CommandExpansion", "ProcessSubstitution", "ArithmeticCommandExpansion"];

// Terms are worked out for every render, and a call's script never changes.
const recent = new LRUCache<string, Script>({ max: 200 });

export function readScript(source: string): Script {
  if (source.length > LIMITS.chars) return { obstacle: "size" };
  const script = recent.get(source) ?? read(source);
  recent.set(source, script);
  return script;
}

function read(source: string): Script {
  if ((source.match(/[({[`]/g)?.length ?? 0) * source.length > LIMITS.scans) return { obstacle: "size" };
  const commands: Command[] = [];
  // Bash drops a NUL, and a last backslash would join whatever the shell is sent next.
  let obstacle: ScriptObstacle | undefined = /[^\P{Cc}\n\t]|\\\n?$/u.test(source) ? "character" : undefined;
  const globs = new Set<string>();
  let gaveUp: ScriptObstacle | undefined;

  function visit(node: SyntaxNode, depth: number): void {
    if (depth > LIMITS.depth || commands.length > LIMITS.commands) gaveUp ??= "size";
    if (node.type === "Script" && node.errors?.length) gaveUp ??= "syntax";
    if (gaveUp) return;
    obstacle ??= obstacleIn(node);
    if (node.type === "Word" && /[*?[]/.test(bareText(node))) globs.add(node.value);
    if (node.type === "Command" && node.name) commands.push(node);
    forEachChild(node, (child) => visit(child, depth + 1));
  }

  try {
    visit(parse(source), 0);
  } catch {
    // The parser recurses, so enough nesting overflows the stack.
    gaveUp = "size";
  }
  if (!gaveUp && !obstacle && !accountsFor(source, commands)) gaveUp = "syntax";
  if (gaveUp) return { obstacle: gaveUp };
  return {
    commands: commands.map(wordsOf),
    obstacle: obstacle ?? (commands.length === 0 ? "empty" : globs.size > 0 ? "glob" : undefined),
    globs,
  };
}

/** The parser passes over some stray tokens, as in `ls (`, with no error. Only joints and comments may be left over. */
function accountsFor(source: string, commands: Command[]): boolean {
  const isJoint = (gap: string): boolean =>
    gap === " " || /^[ \t\n;|&]*$/.test(gap.replace(/#[^\n]*|\\\n/g, ""));
  let position = 0;
  for (const { prefix, name, suffix } of commands) {
    for (const { pos, end } of [...prefix, name as Word, ...suffix]) {
      if (!isJoint(source.slice(position, pos))) return false;
      position = end;
    }
  }
  return isJoint(source.slice(position));
}

function wordsOf({ name, args }: Command): string[] {
  return [name?.value ?? "", ...args.map((arg) => (arg.type === "Word" ? arg.value : arg.text))];
}

/** Whatever is not named here is not plain, so syntax that the parser learns later is not either. */
function obstacleIn(node: SyntaxNode): ScriptObstacle | undefined {
  switch (node.type) {
    case "Script":
    case "AndOr":
    case "Literal":
    case "SingleQuoted":
    case "Glob":
    case "FileDescriptor":
      return undefined;
    case "Statement":
      return node.background ? "background" : undefined;
    case "Pipeline":
      return node.operators.includes("|&") ? "redirect" : undefined;
    case "Command":
      if (!node.name) return node.redirects.length > 0 ? "redirect" : "assignment";
      return assigns(node) ? "assignment" : undefined;
    case "Word":
      return obstacleInBareText(node);
    case "DoubleQuoted":
      return node.parts.some((part) => part.type === "Literal" && /\$[^\s|)]|`/.test(unescaped(part.text)))
        ? "expansion"
        : undefined;
    case "Redirect":
      return isHarmless(node) ? undefined : "redirect";
    case "HereDoc":
    case "HereString":
    case "FileDescriptorVariable":
      return "redirect";
    case "Assignment":
      return "assignment";
    case "ExtendedGlob":
      return "expansion";
    case "Function":
      return "function";
    default:
      if (SUBSTITUTIONS.includes(node.type)) return "substitution";
      return /Expansion|Quoted|String/.test(node.type) ? "expansion" : "control";
  }
}

function assigns(command: Command): boolean {
  const name = command.name?.value ?? "";
  if (name === "printf") return !!wordsOf(command)[1]?.startsWith("-v");
  return ASSIGNING_BUILTINS.test(name) || (name === "test" && wordsOf(command).includes("-v"));
}

/** The characters of a word that are neither quoted nor escaped. */
function bareText({ parts, text }: Word): string {
  const bare = parts?.map((part) => (part.type === "Literal" || part.type === "Glob" ? part.text : "_"));
  return unescaped(bare?.join("") ?? text);
}

/** The parser does not mark a tilde. The rest is a second look at what it took for literal. */
function obstacleInBareText(word: Word): ScriptObstacle | undefined {
  return /(^|[=:])~|\$.|`|\{.*(,|\.\.)/s.test(bareText(word)) ? "expansion" : undefined;
}

/** Without its escaped characters, which mean nothing to bash. */
function unescaped(text: string): string {
  return text.includes("\\") ? text.replace(/\\./gs, (pair) => (pair === "\\\n" ? "" : "_")) : text;
}

function isHarmless({ descriptor, operator, target }: Redirect): boolean {
  const from = descriptor?.type === "FileDescriptor" ? descriptor.value : undefined;
  if (operator === ">&") return from === 2 && target?.text === "1";
  return (
    [">", ">>", "&>", "&>>", "<"].includes(operator) && (from ?? 0) <= 2 && target?.value === "/dev/null"
  );
}

/** For a script that cannot be read: a test of whether it has all of these words, however they are quoted. */
export function wordSearch(source: string): (words: string[]) => boolean {
  const text = source.replace(/\\\n/g, "");
  // `$'\x72m'` spells a word without its letters.
  if (text.includes("$'") && /\\[xuU0-7]/.test(text)) return () => true;
  const bare = text.replace(/\$?["']|\\/g, "");
  return (words) => words.every((word) => standsIn(bare, word));
}

function standsIn(text: string, word: string): boolean {
  return new RegExp(`(?<!\\w)${word.replace(/\W/g, "\\$&")}(?!\\w)`).test(text);
}
