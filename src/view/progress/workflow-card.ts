import { hasEnded, type Run } from "../../run/run.js";
import { isBusy, isPaused } from "../../session/progress.js";
import type { SessionState, Thread, Workflow } from "../../session/state.js";
import { ACTION } from "../actions.js";
import { actions, button, context, dotted, safe, sections } from "../blocks.js";
import type { ViewContext } from "../context.js";
import type { Content } from "../text/limits.js";
import { plural, stopWord } from "../words.js";
import { errorNotice } from "./notices.js";

const LISTED_PHASES = 20;

export function workflowCard({ snapshot: { run }, state }: ViewContext, workflow: Workflow): Content {
  const { id, name, phases, started, finished, threads, end } = workflow;
  const isOpen = !end && !hasEnded(run);
  const busy = end ? 0 : threads.filter(({ thread }) => isBusy(thread.statuses.at(-1))).length;
  const failed = threads.filter(({ thread }) => hasFailed(thread)).length;
  const title = dotted(`Workflow *${safe(name)}*`, standingOf(run, state, workflow, failed));
  const counts = dotted(
    plural(threads.length, "agent"),
    busy > 0 && `${busy} ${!isOpen ? "stopped" : isPaused(workflow) ? "paused" : "working"}`,
    `${threads.length - busy - failed} finished`,
    failed > 0 && `${failed} failed`,
  );
  const phaseLines = phases
    .slice(0, LISTED_PHASES)
    .map(
      (phase) => `${finished.has(phase.id) ? "✓" : started.has(phase.id) ? "…" : "○"} ${safe(phase.name)}`,
    );
  return {
    text: dotted(title, counts),
    blocks: [
      ...sections([title, ...phaseLines, ...(end?.error ? [errorNotice(end.error)] : [])]),
      context(counts),
      ...actions(isOpen && button("Stop", ACTION.stopWorkflow, { run: run.id, id })),
    ],
  };
}

function hasFailed({ statuses }: Thread): boolean {
  const { reason } = statuses.findLast(({ status }) => status !== "terminated") ?? {};
  return reason === "retries_exhausted" || reason === "refusal";
}

/** The API calls a workflow completed whenever its program ran out, whatever became of its agents. */
function standingOf(run: Run, state: SessionState, workflow: Workflow, failed: number): string {
  const { id, startedAt, end } = workflow;
  if (!end) {
    if (hasEnded(run)) return "ended";
    return run.stops?.[id] ? "⏳ stopping" : isPaused(workflow) ? "⏸️ paused" : "⏳ running";
  }
  if (end.result === "error") return "⚠️ failed";
  if (end.result === "stopped") return "⏹️ stopped";
  if (end.result !== "completed") return "ended";
  const wasInterrupted = state.interrupts.some(({ at, thread }) => !thread && at > startedAt && at < end.at);
  const stopper = run.stops?.[id]?.by;
  if (wasInterrupted || stopper) return `⏹️ ended after a ${stopper ? stopWord(stopper) : "Stop"}`;
  return failed > 0 ? "⚠️ ended with failures" : "✅ completed";
}
