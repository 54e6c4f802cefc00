/** How a prefix in a rule's `commands` is held against one command. */
import type { Misfit } from "../run/calls/piece.js";
import { memoised } from "./memoised.js";
import { type Arguments, given } from "./programs/table.js";
import { type Command, commandOf, misfitsIn, withoutLeadingFlags } from "./read-only.js";

const asCommand = memoised((prefix: string[]) => commandOf(prefix));

/** `read` may name a secret. `unlisted` is a reading command with a flag that the table lacks, such as `sort -o`. */
export const prefixKind = memoised((prefix: string[]): "read" | "unlisted" | "other" => {
  const causes = misfitsIn(asCommand(prefix)).map(({ cause }) => cause);
  if (causes.includes("command") || causes.includes("operand")) return "other";
  return causes.includes("flag") ? "unlisted" : "read";
});

export function beginsWith(command: Command, prefix: string[]): boolean {
  if (command.words[0] !== prefix[0]) return false;
  return [command.words, withoutLeadingFlags(command)].some((words) =>
    prefix.every((word, index) => word === words[index]),
  );
}

/** Whether an allowing prefix covers the command. If it would but for one word, that word. */
export function covers(prefix: string[], command: Command): boolean | Misfit {
  if (command.words[0] !== prefix[0]) return false;
  const kind = prefixKind(prefix);
  if (kind === "other") return beginsWith(command, prefix);

  const [named, call] = [asCommand(prefix).invocation, command.invocation];
  if (!named || !call) return false;
  // A flag that the table lacks may have hidden the subcommand.
  if (!call.usage) return misfitsIn(command).find(({ cause }) => cause === "flag") ?? false;
  if (`${call.subcommand}` !== `${named.subcommand}` || !hasAll(call, named)) return false;

  // Such a flag may change what the operands are for, and it can write whatever the config files say.
  const excused = kind === "unlisted" ? ["operand", "resource", "config"] : [];
  return misfitsIn(command, named).find(({ cause }) => !excused.includes(cause)) ?? true;
}

/** The last use of a flag wins, so each use must have a value that the prefix gives it. */
function hasAll(call: Arguments, named: Arguments): boolean {
  const hasFlags = named.flags.every(({ name, values }) => {
    const [uses, meant] = [given(call, name), given(named, name)];
    const agrees = (use: string[], wanted: string[]): boolean => wanted.every((each, at) => each === use[at]);
    return (
      uses.some((use) => agrees(use.values, values)) &&
      uses.every((use) => meant.some((each) => agrees(use.values, each.values)))
    );
  });
  return hasFlags && named.operands.every((word, index) => word === call.operands[index]);
}
