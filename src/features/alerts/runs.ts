/** The runs that triggers start. */
import type { Services } from "../../operations/services.js";
import { createRun, type RunSpec } from "../../operations/starting/create-run.js";
import type { Snapshot } from "../../run/change.js";
import { runStateOf } from "../../run/run-state.js";
import { skipUnreadable } from "../../store/parse.js";
import type { AlertFacts } from "./model/alert-steps.js";
import { isAlertRun } from "./model/status.js";
import type { Trigger } from "./model/triggers.js";

/** For an alert and a reaction alike. False if one of the `once` names was taken. */
export async function startTriggerRun(
  services: Services,
  { name, prompt, runbook, params, agent, budget_cents: budgetCents, repos, rubric, attempts }: Trigger,
  occasion: Omit<RunSpec, "prompt">,
): Promise<boolean> {
  const spec = { prompt, runbook, params, agent, budgetCents, repos, rubric, attempts, ...occasion };
  return !!(await createRun(services, { kind: "trigger", name }, spec));
}

/** An alert finds its run by its thread, as a reply does. */
export async function alertRunIn(
  { directory, store }: Services,
  channel: string,
  threadTs: string | undefined,
): Promise<Snapshot | undefined> {
  const pointer = threadTs ? await directory.pointer(channel, threadTs) : undefined;
  const snapshot = pointer && (await store.read(pointer.run).catch(skipUnreadable));
  return snapshot && isAlertRun(snapshot.run) && snapshot.run.startedIn === threadTs ? snapshot : undefined;
}

export function standingOf(snapshot: Snapshot | undefined): AlertFacts["run"] {
  const kind = snapshot && runStateOf(snapshot).kind;
  if (!kind || kind === "closing" || snapshot.run.phase.kind === "ended") return "over";
  return kind === "waiting" || kind === "paused" ? "waiting" : "open";
}
