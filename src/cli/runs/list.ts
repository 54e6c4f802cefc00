import type { Services } from "../../operations/services.js";
import type { Snapshot } from "../../run/change.js";
import { standingOf } from "../../run/recovery/era.js";
import { sessionOf } from "../../run/run.js";
import { runStateOf } from "../../run/run-state.js";
import { sleepingWait } from "../../run/waiting/wait-steps.js";
import { eraStore } from "../../store/era.js";
import { label } from "../../view/blocks.js";
import { costWords } from "../../view/progress/run-state.js";
import { alignColumns } from "../../view/text/columns.js";

function rowOf(snapshot: Snapshot): string[] {
  const { run } = snapshot;
  const wait = sleepingWait(snapshot);
  return [
    run.id,
    runStateOf(snapshot).kind,
    run.agent,
    run.channel,
    run.requester ?? "",
    costWords(run.summary),
    new Date(run.createdAt).toISOString().slice(0, 16),
    sessionOf(run) ?? "",
    wait ? `${label(wait.note)}, until ${new Date(wait.until).toISOString().slice(0, 16)}` : "",
  ];
}

export async function sayIfHeld(services: Services): Promise<void> {
  if (standingOf(await eraStore(services).read()) === "held")
    console.log(
      "Redis has lost data: runs may be missing, and only people can start one. See `switchboard recover`.",
    );
}

export async function list(services: Services, all: boolean): Promise<void> {
  const { store, directory } = services;
  await sayIfHeld(services);
  const snapshots = await store.readAll(await (all ? directory.recent(0) : directory.live()), (error) =>
    console.log(error.message),
  );
  if (await directory.isHalted())
    console.log("New runs are refused. `switchboard runs resume` allows them again.");
  if (snapshots.length === 0)
    return console.log(all ? "No runs." : "No live runs. `--all` lists finished ones too.");
  const headings = [
    "RUN",
    "STATUS",
    "AGENT",
    "CHANNEL",
    "REQUESTER",
    "COST",
    "STARTED (UTC)",
    "SESSION",
    "WAITS FOR",
  ];
  for (const line of alignColumns([headings, ...snapshots.map(rowOf)])) console.log(line);
}
