import { createInterface } from "node:readline/promises";

/** False where nobody can answer. It asks on standard error, which stays in view when the output is redirected. */
export async function confirm(question: string, signal?: AbortSignal): Promise<boolean> {
  if (!process.stdin.isTTY) return false;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`${question} [y/N] `, { signal }).catch(() => "");
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}

/** The command goes on with the rest of its work, and then exits with 1. */
export function printFailure(line: string): void {
  console.log(line);
  process.exitCode = 1;
}

/** Resolves on the first SIGINT or SIGTERM. A second one ends the process at once. */
export async function untilSignalled(): Promise<void> {
  const signals = ["SIGINT", "SIGTERM"];
  let hear = (): void => {};
  // Not `once`: proper-lockfile's listener ends the process if it finds itself the only one left.
  await new Promise<void>((resolve) => {
    hear = resolve;
    for (const name of signals) process.on(name, hear);
  });
  for (const name of signals) process.off(name, hear);
}
