import { awaitsPerson } from "../run/call.js";
import { hasEnded, type Run, sessionOf } from "../run/run.js";
import { isBusy, isRunning, statusOf, wasInterrupted } from "../session/progress.js";
import { keyOf, MAIN, type Workflow } from "../session/state.js";
import { ACTION } from "./actions.js";
import { actions, button, code, context, dotted, excerpt, quote, safe, section, sections } from "./blocks.js";
import { nameOf, type ViewContext } from "./context.js";
import { errorNotice } from "./notices.js";
import type { Content } from "./text/limits.js";
import { repeatsLine } from "./triggers.js";
import { consoleLink, linkToRun, mention, permalink, plural, STATUS_WORDS, usd } from "./words.js";

const PROMPT_CHARS = 1_000;
const TITLE_CHARS = 40;
const LISTED = { subagents: 25, allowances: 20, phases: 20 };

/** In the order in which the run card lists them. */
const STANDINGS = {
  blocked: "✋ waiting for approval",
  working: "⏳ working",
  paused: "⏸️ paused",
  failed: "⚠️ failed",
  stopped: "⏹️ stopped",
  done: "✅ done",
  archived: "📦 archived",
};
type Standing = keyof typeof STANDINGS;

export function runCard(view: ViewContext): Content {
  const { run, calls } = view.snapshot;
  const { status, costCents, budgetCents } = run.summary;
  const waiting = [...calls.values()].filter(awaitsPerson).length;
  const title = safe(nameOf(view, MAIN));
  const state = runState(view, waiting);
  const cost = `${usd(costCents)} of ${usd(budgetCents)}`;
  const ref = { run: run.id };
  const session = sessionOf(run);
  return {
    text: dotted(title, safe(run.prompt, 200), state),
    blocks: [
      section(dotted(`*${title}*`, state)),
      ...quote(excerpt(run.prompt, PROMPT_CHARS)),
      ...(run.phase.kind === "ended" ? [section(run.phase.reason)] : []),
      ...sections(subagentLines(view)),
      context(
        dotted(
          originLine(run),
          repeatsLine(run),
          cost,
          session && consoleLink(view.consoleUrl, session),
          `run ${run.id}`,
        ),
      ),
      ...(run.overrides.length > 0 ? [context(overrideLine(run))] : []),
      ...(hasEnded(run) ? [] : run.allowances.slice(-LISTED.allowances)).map(
        ({ id, caller, tool, server, by, only }) =>
          section(
            `${safe(caller, 30)} may run ${code(server ? `${server}: ${tool}` : tool, 40)}${only ? ` (only ${code(only.join(", "), 200)})` : ""} for the rest of this run · ${mention(by)}`,
            button("Revoke", ACTION.revoke, { ...ref, id }),
          ),
      ),
      ...actions(
        waiting > 1 && button("Review", ACTION.review, ref, "primary"),
        status !== "done" && status !== "ended" && button("Stop", ACTION.stop, ref, "danger"),
      ),
    ],
  };
}

function runState({ snapshot: { run }, state }: ViewContext, waiting: number): string {
  const { status } = run.summary;
  if (status === "waiting" && waiting > 0) return `✋ ${waiting} waiting for a decision`;
  if (status === "ended" && !sessionOf(run)) return "⚠️ Not started";
  if (status !== "done") return STATUS_WORDS[status];
  if (state.promptedAt === 0) return "⚠️ Not started";
  const reason = statusOf(state, MAIN)?.reason;
  if (reason && reason !== "end_turn" && reason !== "budget_reached") return "⚠️ Did not finish";
  const stopped = state.interrupts.some(({ at, thread }) => !thread && at > state.promptedAt);
  return stopped ? "⏹️ Stopped" : STATUS_WORDS.done;
}

function originLine({ origin, requester, requesterName, startedBy }: Run): string {
  if (requesterName && requester !== startedBy) return `taken over by ${safe(requesterName)}`;
  const source = origin.kind !== "person" && `${origin.kind} ${code(origin.name)}`;
  return `started by ${[requesterName && safe(requesterName), source].filter(Boolean).join(" through ")}`;
}

function overrideLine({ overrides }: Run): string {
  return `Override in force: ${overrides.join(", ").replace("_", " ")}. It reaches the coordinator and its \`self\` copies only.`;
}

function subagentLines(view: ViewContext): string[] {
  const order = Object.keys(STANDINGS);
  const all = view.state.subagents
    .map(({ id }) => ({ id, standing: standingOf(view, id) }))
    .sort((a, b) => order.indexOf(a.standing) - order.indexOf(b.standing));
  const lines = all.slice(0, LISTED.subagents).map(({ id, standing }) => {
    const card = view.locate(keyOf.subagent(id));
    const words = card
      ? `<${permalink(view.snapshot.run, card)}|${STANDINGS[standing]} ↗>`
      : STANDINGS[standing];
    return `${subagentName(view, id)}  ${words}`;
  });
  return all.length > lines.length ? [...lines, `and ${all.length - lines.length} more`] : lines;
}

/** Shortens the name but never the copy's number. Twenty-five of these must fit in a card even when escaped. */
function subagentName(view: ViewContext, thread: string): string {
  const [, name = "", copy = ""] = /^(.*?)( #\d+)?$/s.exec(nameOf(view, thread)) ?? [];
  return safe(name, /[&<>]/.test(name) ? 20 : TITLE_CHARS) + copy;
}

function standingOf({ state, snapshot: { run, calls } }: ViewContext, thread: string): Standing {
  const facts = run.subagents[thread];
  const status = statusOf(state, thread);
  if (facts?.archived) return "archived";
  if ([...calls.values()].some((record) => record.thread === thread && awaitsPerson(record)))
    return "blocked";
  if (isBusy(status)) return hasEnded(run) ? "stopped" : "working";
  if (status?.reason === "budget_reached") return "paused";

  const statuses = state.threads.get(thread)?.statuses ?? [];
  const end = statuses.findLast(({ reason }) => reason) ?? status;
  const startedAt = statuses.findLast(isRunning)?.at ?? 0;
  if (wasInterrupted(state, thread) || (facts?.stoppedAt ?? 0) * 1000 > startedAt) return "stopped";
  return end?.reason === "end_turn" ? "done" : "failed";
}

export function subagentCard(view: ViewContext, thread: string): Content {
  const { run } = view.snapshot;
  const standing = standingOf(view, thread);
  const name = subagentName(view, thread);
  const costCents = run.subagents[thread]?.costCents;
  const words = standing === "blocked" ? linkToRun(run, `${STANDINGS.blocked} ↗`) : STANDINGS[standing];
  const ref = { run: run.id, id: thread };
  const status = statusOf(view.state, thread);
  const action = isBusy(status)
    ? button("Stop", ACTION.stopThread, ref)
    : status?.status === "idle" && standing !== "archived" && button("Archive", ACTION.archiveThread, ref);
  return {
    text: dotted(name, STANDINGS[standing]),
    blocks: [
      section(dotted(`*${name}*`, words), (!hasEnded(run) && action) || undefined),
      context(
        dotted(
          `part of “${safe(run.prompt, TITLE_CHARS)}”`,
          linkToRun(run, "open the run ↗"),
          costCents !== undefined && usd(costCents),
        ),
      ),
    ],
  };
}

export function workflowCard({ snapshot: { run } }: ViewContext, id: string, workflow: Workflow): Content {
  const { name, phases, started, finished, threads, end } = workflow;
  const busy = end ? 0 : threads.filter(({ thread }) => isBusy(thread.statuses.at(-1))).length;
  const results: Record<string, string> = {
    completed: "✅ completed",
    stopped: "⏹️ stopped",
    error: "⚠️ failed",
  };
  const title = dotted(
    `Workflow *${safe(name)}*`,
    end ? (results[end.result] ?? "ended") : hasEnded(run) ? "ended" : "⏳ running",
  );
  const counts = dotted(
    plural(threads.length, "agent"),
    busy > 0 && `${busy} working`,
    `${threads.length - busy} finished`,
  );
  const phaseLines = phases
    .slice(0, LISTED.phases)
    .map(
      (phase) => `${finished.has(phase.id) ? "✓" : started.has(phase.id) ? "…" : "○"} ${safe(phase.name)}`,
    );
  return {
    text: dotted(title, counts),
    blocks: [
      ...sections([title, ...phaseLines, ...(end?.error ? [errorNotice(end.error)] : [])]),
      context(counts),
      ...actions(!end && !hasEnded(run) && button("Stop", ACTION.stopWorkflow, { run: run.id, id })),
    ],
  };
}
