import { mergeChanges } from "../run/change.js";
import { newControl } from "../run/control.js";
import { isUnsent, note } from "../run/inbox.js";
import { automaticMessage } from "../run/message.js";
import type { Run } from "../run/run.js";
import { requestStop } from "../run/stopping.js";
import { MAIN } from "../session/state.js";
import { workflowStopNote } from "../view/replies.js";
import { authorise } from "./access.js";
import type { Actor } from "./actor.js";
import { changeOpenRun } from "./change-run.js";
import type { Services } from "./services.js";

/** A second Stop on a workflow this soon is a double click. Later, the coordinator may have ignored the first. */
const REPEAT_MS = 15_000;

/** Returns the id of the Stop. The operator's is always queued, so that it can be waited for. */
export async function stopRun(services: Services, run: Run, actor: Actor): Promise<string> {
  const by = await authorise(services, run, actor, "stop");
  const stop = newControl({ type: "stop" }, by);
  await changeOpenRun(services, run.id, (snapshot) => {
    // A second press adds nothing, unless something was typed since the first.
    const isRepeat =
      snapshot.inbox.findLast(({ type }) => type === "stop" || type === "message")?.type === "stop";
    return mergeChanges([
      { audit: [{ action: "stop", who: actor.id, outcome: "run" }] },
      isRepeat && actor.kind === "person" ? {} : requestStop(snapshot, stop, Date.now()),
    ]);
  });
  return stop.id;
}

export async function closeRun(services: Services, run: Run, actor: Actor): Promise<void> {
  const by = await authorise(services, run, actor, "stop");
  await changeOpenRun(services, run.id, (snapshot) => {
    if (snapshot.inbox.some(({ type }) => type === "close")) return undefined;
    return mergeChanges([
      { audit: [{ action: "close", who: actor.id, outcome: "run" }] },
      requestStop(snapshot, newControl({ type: "stop" }, by), Date.now()),
      { put: [newControl({ type: "close" }, by)] },
    ]);
  });
}

export async function controlSubagent(
  services: Services,
  run: Run,
  actor: Actor,
  type: "stop-thread" | "archive-thread",
  thread: string,
): Promise<void> {
  const by = await authorise(services, run, actor, "stop");
  await changeOpenRun(services, run.id, (snapshot) => {
    if (snapshot.inbox.some((each) => each.type === type && each.thread === thread)) return undefined;
    return mergeChanges([
      { audit: [{ action: "stop", who: actor.id, outcome: `${type} ${thread}` }] },
      requestStop(snapshot, newControl({ type, thread }, by), Date.now()),
    ]);
  });
}

/** No call to the API ends a workflow run; only its coordinator can. */
export async function stopWorkflow(
  services: Services,
  run: Run,
  actor: Actor,
  workflow: string,
): Promise<void> {
  const by = await authorise(services, run, actor, "stop");
  const request = automaticMessage(by, `${by.name} asks you to end the workflow run ${workflow} now.`);
  await changeOpenRun(services, run.id, ({ run: { summary, workflowStops }, inbox, calls }) => {
    const isPending = inbox.some((each) => isUnsent(each) && each.automatic && each.text.includes(workflow));
    if (isPending || Date.now() < (workflowStops?.[workflow] ?? 0) + REPEAT_MS) return undefined;
    const isBlocked = [...calls.values()].some(({ thread }) => thread === MAIN);
    const when = summary.status === "paused" ? "afterRaise" : isBlocked ? "afterRequest" : "now";
    return {
      run: { workflowStops: { ...workflowStops, [workflow]: request.at } },
      put: [request, note(request.id, workflowStopNote(by.name, when))],
      audit: [{ action: "stop", who: actor.id, outcome: `workflow ${workflow}` }],
    };
  });
}
