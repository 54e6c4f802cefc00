import type { ListedSession } from "../../agents/listing.js";
import { sendEvent } from "../../agents/sessions.js";
import { withoutStore } from "../../app/services.js";
import type { Settings } from "../../config/settings.js";
import { OPERATOR } from "../../operations/actor.js";
import type { Services } from "../../operations/services.js";
import {
  createOwnershipTest,
  runningSessions,
  type WithoutStore,
  withStoredRuns,
} from "../../operations/steering/running-sessions.js";
import { stopRun } from "../../operations/steering/stop.js";
import { isControl } from "../../run/inbox.js";
import { hasEnded, type Run, sessionOf } from "../../run/run.js";
import type { RunStore } from "../../store/runs.js";
import { createTransactions } from "../../store/transact.js";
import { PULSE_MS } from "../../store/witness.js";
import { sleep } from "../../support/async.js";
import { OperatorError, Refusal } from "../../support/errors.js";
import { label } from "../../view/blocks.js";
import { plural } from "../../view/words.js";
import { printFailure } from "../terminal.js";

/** How long a worker gets to carry out a stop before the command interrupts the session itself. */
const WORKER_PATIENCE_MS = 3_000;
const POLL_MS = 100;
const STOPPED = "stopped";
const STOPPING = "is stopping: the session has the interrupt, and has yet to act on it";

/** A full Redis must not keep a Stop from being recorded, with its audit entry and its denials. */
function evenIfFull(services: Services): Services {
  const { store, queues, log } = services;
  const write: RunStore["write"] = (before, change, options) =>
    store.write(before, change, { ...options, evenIfFull: true });
  return { ...services, transactions: createTransactions({ ...store, write }, queues, log) };
}

/** Needs neither Slack nor a worker. Returns what happened, in words. */
async function stop(services: Services, run: Run): Promise<string> {
  const { store } = services;
  const stopId = await stopRun(evenIfFull(services), run, OPERATOR).catch((error) => {
    if (!(error instanceof Refusal && error.code === "run_ended")) throw error;
  });
  if (!stopId) return "had already ended";
  if (run.summary.status === "paused") return "is paused at its budget, so nothing was running";

  for (const until = Date.now() + WORKER_PATIENCE_MS; ; await sleep(POLL_MS)) {
    const now = await store.read(run.id);
    const stage = now?.inbox.filter(isControl).find(({ id }) => id === stopId)?.stage.kind;
    if (stage === "deferred") return "is paused at its budget, and will be stopped if that is raised";
    if (!stage && now && (hasEnded(now.run) || now.run.interrupted === stopId)) return STOPPED;
    if (stage && Date.now() < until) continue;
    if (stage === "accepted") return STOPPING;
    const session = now && sessionOf(now.run);
    return session ? interrupt(services, session) : "will not start";
  }
}

async function interrupt({ agents }: WithoutStore, session: string): Promise<string> {
  await sendEvent(agents, session, { type: "user.interrupt" });
  return STOPPED;
}

function unreadable({ message }: Error): string {
  return `${message} A worker stops it when it next wakes; or interrupt its session in the Console.`;
}

/** Prints what became of it, and returns whether an interrupt was tried. */
async function report(name: string, stopping: Promise<string>, more = ""): Promise<boolean> {
  try {
    const outcome = await stopping;
    console.log(`${name} ${outcome}${more}`);
    return outcome === STOPPED || outcome === STOPPING;
  } catch (error) {
    printFailure(`${name} could NOT be stopped: ${(error as Error).message}${more}`);
    return true;
  }
}

function stopAndReport(services: Services, run: Run): Promise<boolean> {
  const workflows = (hasEnded(run) ? [] : run.summary.workflows).map(
    (workflow) =>
      `\n  could not end workflow "${label(workflow)}" of ${sessionOf(run)}: only its coordinator can, and a worker asks it to`,
  );
  return report(run.id, stop(services, run), workflows.join(""));
}

export async function stopOne(services: Services, id: string): Promise<void> {
  const [found] = await services.store.readAll([id], (error) => {
    throw new OperatorError("unreadable_run", unreadable(error));
  });
  if (!found)
    throw new OperatorError("unknown_run", `There is no run ${id}. \`switchboard runs list\` shows the ids.`);
  await stopAndReport(services, found.run);
}

export async function stopAll(services: Services): Promise<void> {
  const { store, directory } = services;
  await directory.setHalted(true);
  const isKnownToAll = sleep(PULSE_MS);
  const runs = (await store.readAll(await directory.live(), (error) => printFailure(unreadable(error)))).map(
    ({ run }) => run,
  );
  const wasTried = await Promise.all(runs.map((run) => stopAndReport(services, run)));
  const tried = new Set(runs.filter((_, index) => wasTried[index]).map(sessionOf));

  // A finished run can be continued in the Console, and a run can be lost, so the store does not know all that runs.
  const listed = (await runningSessions(services, warnOfMissed).catch(warnOfMissed)).filter(
    ({ id }) => !tried.has(id),
  );
  const running = await withStoredRuns(services, listed, warnOfMissed);
  const stopping = running.flatMap(({ id, run }) => {
    if (!run) return [];
    const working = { ...run, summary: { ...run.summary, status: "working" as const } };
    return hasEnded(run) ? report(id, interrupt(services, id)) : stopAndReport(services, working);
  });
  const [unstored] = await Promise.all([
    stopOurs(
      services,
      running.filter(({ run }) => !run),
    ),
    ...stopping,
  ]);
  // Once the running processes have seen the halt, they set it again if Redis loses it.
  await isKnownToAll;
  await directory.setHalted(true);
  const others = unstored > 0 ? `, and ${plural(unstored, "session")} that Redis has no run for` : "";
  console.log(
    `${plural(runs.length, "live run")} in all${others}. New runs are refused until \`switchboard runs resume\`.`,
  );
}

function warnOfMissed({ message }: Error): [] {
  printFailure(`Sessions that no live run watches may still be running: ${message}`);
  return [];
}

/** Interrupts those that are this installation's, and returns how many. */
async function stopOurs(services: WithoutStore, sessions: ListedSession[]): Promise<number> {
  const isOurs = createOwnershipTest(services, sessions);
  const stopping = sessions.map(async (session) => {
    const unsure = ({ message }: Error): false => {
      printFailure(`${session.id} is running and may be ours, but was NOT stopped: ${message}`);
      return false;
    };
    return (await isOurs(session).catch(unsure)) && report(session.id, interrupt(services, session.id));
  });
  return (await Promise.all(stopping)).filter(Boolean).length;
}

/** The sessions spend on whatever becomes of Redis. Without it no halt can be recorded, so this never succeeds. */
export async function stopAllWithoutStore(settings: Settings, cause: Error): Promise<void> {
  console.error(cause.message);
  process.exitCode = 1;
  await withoutStore(settings, async (services) => {
    const count = await stopOurs(services, await runningSessions(services, warnOfMissed).catch(warnOfMissed));
    console.log(
      `${plural(count, "running session")} found without Redis. New runs are NOT refused: run this again once it is back.`,
    );
  });
}
