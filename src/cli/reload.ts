import type { Command } from "commander";
import type { Redis } from "ioredis";
import { withRedis } from "../app/with-redis.js";
import { parseEnv } from "../config/env.js";
import { readVariables, SettingsError } from "../config/settings.js";
import { countWorkers, listProcesses, type Process, requestReload } from "../store/processes.js";
import { sleep } from "../support/async.js";
import { plural } from "../view/words.js";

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
      const cwd = process.cwd();
      const { env, problems } = parseEnv(readVariables({ cwd, env: process.env }), {
        cwd,
        role: "all",
        needs: [],
      });
      if (!env || problems.length > 0) throw new SettingsError(problems);
      const { lines, isDone } = await withRedis(env, (redis) => reloadAll(redis));
      console.log(lines.join("\n"));
      if (!isDone) process.exitCode = 1;
    });
}

export async function reloadAll(redis: Redis, patienceMs = PATIENCE_MS): Promise<ReloadReport> {
  const askedAt = await requestReload(redis);
  const hasAnswered = ({ readAt }: Process): boolean => readAt >= askedAt;
  const giveUpAt = performance.now() + patienceMs;
  const processes = new Map<string, Process>();
  let unlisted: number;
  // A worker that is starting or stopping is unlisted for a moment, so that too is waited out.
  do {
    await sleep(POLL_MS);
    const listed = await listProcesses(redis);
    for (const each of listed) processes.set(each.id, each);
    unlisted = (await countWorkers(redis)) - listed.filter(({ role }) => role !== "slack").length;
  } while ((unlisted > 0 || ![...processes.values()].every(hasAnswered)) && performance.now() < giveUpAt);

  const all = [...processes.values()].sort((a, b) =>
    `${a.role} ${a.name}`.localeCompare(`${b.role} ${b.name}`),
  );
  const accepting = all.filter((each) => hasAnswered(each) && each.result.kind !== "refused");
  const doubts = doubtsAbout(all, accepting, unlisted);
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

function doubtsAbout(all: Process[], accepting: Process[], unlisted: number): string[] {
  const doubts: string[] = [];
  if (unlisted > 0)
    doubts.push(
      `${plural(unlisted, "other worker")} did NOT answer. An older release cannot reload: restart it.`,
    );
  if (all.every(({ role }) => role === "worker"))
    doubts.push(
      "No process that takes requests from Slack answered. Either none runs, or it is of an older release.",
    );
  if (new Set(accepting.map(({ result }) => result.config)).size > 1)
    doubts.push("The processes read different configs. Give them all the same files, and reload again.");
  return doubts;
}
