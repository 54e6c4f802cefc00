import type { Doubt, Misfit, Piece, ScriptObstacle } from "../../run/calls/piece.js";
import type { Needs } from "../../run/calls/ruling.js";
import { code } from "../blocks.js";
import { firstFew } from "../words.js";

type Command = Extract<Piece, { kind: "command" }>;

const LISTED_COMMANDS = 3;
const COMMAND_CHARS = 80;
const WORD_CHARS = 40;

const OBSTACLES: Record<ScriptObstacle, string> = {
  substitution: "a command substitution",
  expansion: "a variable or other expansion",
  glob: "a glob",
  assignment: "an assignment",
  redirect: "a redirect",
  background: "a background job",
  function: "a function",
  control: "control flow",
  character: "a control character or stray backslash",
  syntax: "a script that does not parse",
  size: "a script too long or nested to check",
  empty: "a call with no command",
  field: "a field besides the command",
  server: "a tool that is not the built-in bash",
};

const DOUBTS: Record<Doubt, string> = {
  missing: "an input that could not be read",
  script: "words that a rule names",
  path: "a path that could lead anywhere",
  words: "words that a rule names",
  value: "a value that a rule names",
};

const MISFITS: Record<Misfit["cause"], string> = {
  command: "is not known to be read-only",
  flag: "is not a flag that is known to be read-only",
  operand: "is not known to be read-only there",
  resource: "is not a kind that is known to hold no secret",
  secret: "could reach a secret",
  glob: "could expand to a flag or a secret",
  config: "runs programs named in config files, which this run may write unasked",
};

/** `show` makes the word, which is a model's, safe for where it is going. */
export function misfitText({ word, cause }: Misfit, show: (word: string) => string): string {
  return `${show(word === "" ? '""' : word)} ${MISFITS[cause]}`;
}

/** Literal text, which may be a model's. */
export function pieceText(piece: Piece): string {
  switch (piece.kind) {
    case "call":
      return "the call";
    case "command":
      return piece.words.map((word) => (/^[^\s'";|&]+$/.test(word) ? word : JSON.stringify(word))).join(" ");
    case "script":
      return OBSTACLES[piece.obstacle];
    case "doubt":
      return DOUBTS[piece.cause];
  }
}

function whyNotReadOnly({ misfit }: Command): string | undefined {
  return misfit && misfitText(misfit, (word) => code(word, WORD_CHARS));
}

function commandText(piece: Command): string {
  const why = whyNotReadOnly(piece);
  return code(pieceText(piece), COMMAND_CHARS) + (why ? ` (${why})` : "");
}

/** Which parts of a call need a person. A call's only command stands right above, and is not repeated. */
export function askingLine({ pieces, fields, isOneCommand }: Needs["asking"]): string | undefined {
  const asking = pieces.filter((piece) => piece.kind === "command");
  const commands = isOneCommand ? [] : [...new Set(asking.map(commandText))];
  const reasons = [
    ...pieces.filter(({ kind }) => kind === "script" || kind === "doubt").map(pieceText),
    ...fields.map((name) => `its ${code(name)}`),
    ...firstFew(commands, LISTED_COMMANDS),
  ];
  const what = reasons.length > 0 ? ` for ${[...new Set(reasons)].join(", ")}` : "";
  const why = isOneCommand && asking[0] && whyNotReadOnly(asking[0]);
  return what || why ? `Needs a person${what}${why ? `: ${why}` : ""}` : undefined;
}
