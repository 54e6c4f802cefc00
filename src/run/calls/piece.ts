/** What keeps a bash call from being a plain script, which is all that a rule's `commands` can allow. */
export type ScriptObstacle =
  | "substitution"
  | "expansion"
  | "glob"
  | "assignment"
  | "redirect"
  | "background"
  | "function"
  | "control"
  | "character"
  | "syntax"
  | "size"
  | "empty"
  | "field"
  | "server";

/** The part of a call that a rule was matched against. */
export type Piece =
  | { kind: "call" }
  | { kind: "command"; words: string[] }
  /** All that a script does besides its commands. */
  | { kind: "script"; obstacle: ScriptObstacle }
  /** Whatever the input might turn out to hold. */
  | { kind: "doubt"; cause: "missing" | "script" | "path" };
