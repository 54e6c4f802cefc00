import type { Command } from "commander";
import { sendEvent } from "../agents/sessions.js";
import { type Wired, withServices } from "../app/services.js";
import { loadSettings, type Need } from "../config/settings.js";
import { OPERATOR } from "../operations/actor.js";
import { endedReason } from "../operations/change-run.js";
import { stopRun } from "../operations/stop.js";
import { type Run, sessionOf } from "../run/run.js";
import { runStateOf } from "../run/run-state.js";
import { sleep } from "../support/async.js";
import { OperatorError, Refusal } from "../support/errors.js";
import { label } from "../view/blocks.js";
import { costWords } from "../view/run-state.js";
import { plural } from "../view/words.js";

/** How long a worker gets to carry out a stop before the command interrupts the session itself. */
const WORKER_PATIENCE_MS = 3_000;
const POLL_MS = 100;

function using(needs: Need[], use: (services: Wired) => Promise<void>): Promise<void> {
  return withServices(loadSettings({ cwd: process.cwd(), env: process.env, needs }), use);
}

async function list({ store, directory }: Wired, all: boolean): Promise<void> {
  const snapshots = await store.readAll(await (all ? directory.recent(0) : directory.live()), (error) =>
    console.log(error.message),
  );
  if (await directory.isHalted())
    console.log("New runs are refused. `switchboard runs resume` allows them again.");
  if (snapshots.length === 0)
    return console.log(all ? "No runs." : "No live runs. `--all` lists finished ones too.");
  const rows = snapshots.map(({ run, ...rest }) => [
    run.id,
    runStateOf({ run, ...rest }).kind,
    run.agent,
    run.channel,
    run.requester ?? "",
    costWords(run.summary),
    new Date(run.createdAt).toISOString().slice(0, 16),
    sessionOf(run) ?? "",
  ]);
  const table = [
    ["RUN", "STATUS", "AGENT", "CHANNEL", "REQUESTER", "COST", "STARTED (UTC)", "SESSION"],
    ...rows,
  ];
  const width = (column: number): number => Math.max(...table.map((row) => row[column]?.length ?? 0));
  const widths = table[0]?.map((_, column) => width(column)) ?? [];
  for (const row of table)
    console.log(
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join("  ")
        .trimEnd(),
    );
}

/** Needs neither Slack nor a worker. Returns what happened, in words. */
async function stop(services: Wired, run: Run): Promise<string> {
  const { store, agents } = services;
  const stopId = await stopRun(services, run, OPERATOR).catch((error) => {
    if (!(error instanceof Refusal && error.code === "run_ended")) throw error;
  });
  if (!stopId) return "had already ended";
  if (run.summary.status === "paused") return "is paused at its budget, so nothing was running";

  for (const until = Date.now() + WORKER_PATIENCE_MS; ; await sleep(POLL_MS)) {
    const now = await store.read(run.id);
    if (!now?.inbox.some((each) => each.id === stopId)) {
      if ((now && endedReason(now.run)) || now?.run.interrupted === stopId) return "stopped";
    } else if (Date.now() < until) continue;
    const session = now && sessionOf(now.run);
    if (!session) return "will not start";
    await sendEvent(agents, session, { type: "user.interrupt" });
    return "stopped";
  }
}

function reportUnreadable({ message }: Error): void {
  console.log(`${message} A worker stops it when it next wakes; or interrupt its session in the Console.`);
  process.exitCode = 1;
}

async function stopRuns(services: Wired, id: string | undefined): Promise<void> {
  const { store, directory } = services;
  if (!id) await directory.setHalted(true);
  const runs = (await store.readAll(id ? [id] : await directory.live(), reportUnreadable)).map(
    ({ run }) => run,
  );
  if (id && runs.length === 0)
    throw new OperatorError("unknown_run", `There is no run ${id}. \`switchboard runs list\` shows the ids.`);

  const outcomes = await Promise.allSettled(runs.map((run) => stop(services, run)));
  runs.forEach((run, index) => {
    const outcome = outcomes[index];
    if (outcome?.status === "rejected") process.exitCode = 1;
    console.log(
      `${run.id} ${outcome?.status === "fulfilled" ? outcome.value : `could NOT be stopped: ${outcome?.reason.message}`}`,
    );
    for (const workflow of endedReason(run) ? [] : run.summary.workflows) {
      console.log(
        `  could not end workflow "${label(workflow)}" of ${sessionOf(run)}: only its coordinator can, and a worker asks it to`,
      );
    }
  });
  if (!id)
    console.log(
      `${plural(runs.length, "live run")} in all. New runs are refused until \`switchboard runs resume\`.`,
    );
}

export function registerRuns(program: Command): void {
  const runs = program.command("runs").description("list and stop runs, without Slack");
  runs
    .command("list")
    .description("list the live runs")
    .option("--all", "include those that have finished")
    .action(({ all = false }: { all?: boolean }) => using([], (services) => list(services, all)));
  runs
    .command("stop [id]")
    .description("interrupt one run, or all of them")
    .option("--all", "stop every run, and refuse new ones until `runs resume`")
    .action((id: string | undefined, { all }: { all?: boolean }) => {
      if (!id === !all) throw new OperatorError("bad_arguments", "Give either a run's id or --all.");
      return using(["anthropic"], (services) => stopRuns(services, id));
    });
  runs
    .command("resume")
    .description("allow new runs again")
    .action(() =>
      using([], async ({ directory }) => {
        await directory.setHalted(false);
        console.log("New runs are allowed.");
      }),
    );
}
