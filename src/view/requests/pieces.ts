import type { Piece, ScriptObstacle } from "../../run/calls/piece.js";
import { code } from "../blocks.js";

const LISTED_COMMANDS = 3;
const COMMAND_CHARS = 80;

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

const DOUBTS = {
  missing: "an input that could not be read",
  script: "words that a rule names",
  path: "a path that could lead anywhere",
};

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

/** Which parts of a call need a person. `fields` are those of its input that an asking rule matched. */
export function askingLine(pieces: Piece[], fields: string[]): string | undefined {
  const commands = [...new Set(pieces.filter(({ kind }) => kind === "command").map(pieceText))];
  const more = commands.length - LISTED_COMMANDS;
  const reasons = [
    ...pieces.filter(({ kind }) => kind === "script" || kind === "doubt").map(pieceText),
    ...fields.map((name) => `its ${code(name)}`),
    ...commands.slice(0, LISTED_COMMANDS).map((command) => code(command, COMMAND_CHARS)),
    ...(more > 0 ? [`and ${more} more`] : []),
  ];
  return reasons.length > 0 ? `Needs a person for ${[...new Set(reasons)].join(", ")}` : undefined;
}
