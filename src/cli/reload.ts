import type { Command } from "commander";
import { withRedis } from "../app/with-redis.js";
import { loadEnv } from "../config/settings.js";
import { type Database, databaseOn } from "../store/database.js";
import { type Process, processStore } from "../store/processes.js";
import { sleep } from "../support/async.js";

const PATIENCE_MS = 10_000;
const POLL_MS = 100;

export interface ReloadReport {
  lines: string[];
  /** Whether every process has the new config in force. */
  isDone: boolean;
}

export function registerReload(program: Command): void {
  program
    .command("reload")
    .description("have every running process read its config again, and print each one's result")
    .action(async () => {
      // The config is not read here: each process reads its own, and says what is wrong with it.
      const env = loadEnv({ cwd: process.cwd(), env: process.env });
      const { lines, isDone } = await withRedis(env, (redis) => reloadAll(databaseOn(redis)));
      console.log(lines.join("\n"));
      if (!isDone) process.exitCode = 1;
    });
}

export async function reloadAll(db: Database, patienceMs = PATIENCE_MS): Promise<ReloadReport> {
  const { requestReload, listProcesses } = processStore({ db });
  const askedAt = await requestReload();
  const hasAnswered = ({ readAt }: Process): boolean => readAt >= askedAt;
  const giveUpAt = performance.now() + patienceMs;
  const processes = new Map<string, Process>();
  do {
    await sleep(POLL_MS);
    for (const each of await listProcesses()) processes.set(each.id, each);
  } while (![...processes.values()].every(hasAnswered) && performance.now() < giveUpAt);

  const all = [...processes.values()].sort((a, b) =>
    `${a.role} ${a.name}`.localeCompare(`${b.role} ${b.name}`),
  );
  const accepting = all.filter((each) => hasAnswered(each) && each.result.kind !== "refused");
  const doubts = doubtsAbout(all, accepting);
  return {
    lines: [...all.flatMap((each) => linesOf(each, hasAnswered(each))), ...doubts],
    isDone: accepting.length === all.length && doubts.length === 0,
  };
}

function linesOf({ role, name, result }: Process, hasAnswered: boolean): string[] {
  const who = `${role.padEnd(6)} ${name}`;
  if (!hasAnswered)
    return [`${who} did NOT answer. If it is still alive, it reloads when it next reaches Redis.`];
  const { kind, config, problems, needRestart } = result;
  if (kind === "refused")
    return [`${who} did NOT reload, and keeps config ${config}:`, ...problems.map((each) => `  - ${each}`)];
  const restart = needRestart.length > 0 ? [`  It needs a restart for ${needRestart.join(", ")}.`] : [];
  return [`${who} ${kind}, config ${config}`, ...restart];
}

function doubtsAbout(all: Process[], accepting: Process[]): string[] {
  const doubts: string[] = [];
  if (all.every(({ role }) => role === "worker"))
    doubts.push("No process that takes requests from Slack is running.");
  if (new Set(accepting.map(({ result }) => result.config)).size > 1)
    doubts.push("The processes read different configs. Give them all the same files, and reload again.");
  return doubts;
}
