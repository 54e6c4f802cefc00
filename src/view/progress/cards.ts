import type { Button, KnownBlock } from "@slack/types";
import { awaitsPerson } from "../../run/calls/call.js";
import { type Allowance, hasEnded, type Run, sessionOf } from "../../run/run.js";
import { canBeStopped } from "../../run/run-state.js";
import { areSlotsShort } from "../../run/subagent-slots.js";
import { isBusy, isRunning, threadStatus, wasInterrupted } from "../../session/progress.js";
import { keyOf, MAIN } from "../../session/state.js";
import { ACTION } from "../actions.js";
import { alertLine } from "../alert.js";
import {
  actions,
  button,
  code,
  context,
  dotted,
  excerpt,
  footnote,
  quote,
  safe,
  section,
  sections,
} from "../blocks.js";
import { nameOf, type ViewContext } from "../context.js";
import { endingLine } from "../notes.js";
import type { Content } from "../text/limits.js";
import { consoleLink, firstFew, linkToRun, mention, permalink, usd } from "../words.js";
import { goalBlocks, tryAgainButton } from "./goals.js";
import { gapLines, originLine, repeatsLine } from "./origin.js";
import { recapBlocks, reportOpening, transcriptButton } from "./recap.js";
import { costWords, stateWords, undeliveredLines } from "./run-state.js";
import { waitBlocks, wakeButton } from "./waiting.js";

const PROMPT_CHARS = 1_000;
const TITLE_CHARS = 40;
const LISTED = { subagents: 25, allowances: 20 };

/** In the order in which the run card lists them. */
const STANDINGS = {
  blocked: "✋ waiting for approval",
  working: "⏳ working",
  stopping: "⏳ stopping",
  paused: "⏸️ paused",
  failed: "⚠️ failed",
  stopped: "⏹️ stopped",
  done: "✅ done",
  archived: "📦 archived",
};
type Standing = keyof typeof STANDINGS;
const FINISHED: Standing[] = ["failed", "stopped", "done", "archived"];

export function runCard(view: ViewContext): Content {
  const { run, calls } = view.snapshot;
  const waiting = [...calls.values()].filter(awaitsPerson).length;
  const title = safe(nameOf(view, MAIN));
  const state = stateWords(view.snapshot);
  const cost = costWords(run.summary);
  const ref = { run: run.id };
  const session = sessionOf(run);
  return {
    text: dotted(title, safe(run.prompt, 200), state),
    blocks: [
      // Stop has a place of its own, so that it never moves to where another button was.
      section(
        dotted(`*${title}*`, state),
        canBeStopped(view.snapshot) ? button("Stop", ACTION.stop, ref, "danger") : undefined,
      ),
      ...quote(excerpt(run.prompt, PROMPT_CHARS)),
      ...sections([alertLine(run) ?? []].flat()),
      ...waitBlocks(view.snapshot),
      ...recapBlocks(view),
      ...goalBlocks(view),
      ...(run.phase.kind === "ended" ? [section(endingLine(run.phase.ending))] : []),
      ...sections([...undeliveredLines(view.snapshot), ...subagentLines(view)]),
      ...sections(run.adoption && !hasEnded(run) ? gapLines(run.adoption) : []),
      context(
        dotted(
          originLine(run),
          actingLine(run),
          repeatsLine(run),
          cost,
          session && consoleLink(view.consoleUrl, session),
          `run ${run.id}`,
        ),
      ),
      ...(run.overrides.length > 0 ? [context(overrideLine(run))] : []),
      ...(hasEnded(run) ? [] : run.allowances.slice(-LISTED.allowances)).map((each) =>
        allowanceBlock(run, each),
      ),
      ...actions(
        waiting > 1 && button("Review", ACTION.review, ref, "primary"),
        run.summary.status === "done" && tryAgainButton(view),
        wakeButton(view.snapshot),
        transcriptButton(run),
      ),
    ],
  };
}

function allowanceBlock(run: Run, { id, caller, tool, server, by, only }: Allowance): KnownBlock {
  const what =
    code(server ? `${server}: ${tool}` : tool, 40) + (only ? ` (only ${code(only.join(", "), 200)})` : "");
  return section(
    `${safe(caller, 30)} may run ${what} for the rest of this run · ${mention(by)}`,
    button("Revoke", ACTION.revoke, { run: run.id, id }),
  );
}

function actingLine({ actingAs, requesterName = "" }: Run): string | undefined {
  return actingAs && `acting as ${safe(requesterName)} on ${safe(actingAs.servers.join(", "), 1_000)}`;
}

function overrideLine({ overrides }: Run): string {
  return `Override in force: ${overrides.join(", ").replace("_", " ")}. It reaches the coordinator and its \`self\` copies only.`;
}

function subagentLines(view: ViewContext): string[] {
  const order = Object.keys(STANDINGS);
  const all = view.state.subagents
    .map(({ id }) => ({ id, standing: standingOf(view, id) }))
    .sort((a, b) => order.indexOf(a.standing) - order.indexOf(b.standing));
  const lines = all.map(({ id, standing }) => {
    const card = view.locate(keyOf.subagent(id));
    const words = card
      ? `<${permalink(view.snapshot.run, card)}|${STANDINGS[standing]} ↗>`
      : STANDINGS[standing];
    return `${subagentName(view, id)}  ${words}`;
  });
  return firstFew(lines, LISTED.subagents);
}

/** Shortens the name but never the copy's number. Twenty-five of these must fit in a card even when escaped. */
function subagentName(view: ViewContext, thread: string): string {
  const [, name = "", copy = ""] = /^(.*?)( #\d+)?$/s.exec(nameOf(view, thread)) ?? [];
  return safe(name, /[&<>]/.test(name) ? 20 : TITLE_CHARS) + copy;
}

function standingOf({ state, snapshot }: ViewContext, thread: string): Standing {
  const { run, calls, inbox } = snapshot;
  const status = threadStatus(state, thread);
  const isPaused = status?.reason === "budget_reached";
  if (run.subagents[thread]?.archived) return "archived";
  if (hasEnded(run) && (isPaused || isBusy(status))) return "stopped";
  if ([...calls.values()].some((record) => record.thread === thread && awaitsPerson(record)))
    return "blocked";
  if (isPaused) return "paused";
  if (isBusy(status))
    return inbox.some((each) => each.type === "stop-thread" && each.thread === thread)
      ? "stopping"
      : "working";

  const statuses = state.threads.get(thread)?.statuses ?? [];
  const end = statuses.findLast(({ reason }) => reason) ?? status;
  const startedAt = statuses.findLast(isRunning)?.at ?? 0;
  if (wasInterrupted(state, thread) || (run.stops?.[thread]?.through ?? 0) > startedAt) return "stopped";
  return end?.reason === "end_turn" ? "done" : "failed";
}

function subagentButton(
  { state, snapshot: { run } }: ViewContext,
  thread: string,
  standing: Standing,
): Button | undefined {
  const ref = { run: run.id, id: thread };
  const status = threadStatus(state, thread);
  if (hasEnded(run) || standing === "archived" || standing === "stopping") return undefined;
  if (isBusy(status)) return button("Stop", ACTION.stopThread, ref);
  if (standing === "paused") return button("Archive", ACTION.confirmArchive, ref);
  return status?.status === "idle" && areSlotsShort(state, run)
    ? button("Archive", ACTION.archiveThread, ref)
    : undefined;
}

export function subagentCard(view: ViewContext, thread: string): Content {
  const { run } = view.snapshot;
  const standing = standingOf(view, thread);
  const name = subagentName(view, thread);
  // The API gives a thread's cost only as of its last idle.
  const costCents = standing === "working" ? undefined : run.subagents[thread]?.costCents;
  const cost = costCents !== undefined && usd(costCents);
  const action = subagentButton(view, thread, standing);
  const partOf = `part of “${safe(run.prompt, TITLE_CHARS)}”`;
  const text = dotted(name, STANDINGS[standing]);
  // These cards stay in the channel for good, among whatever still needs someone.
  if (FINISHED.includes(standing)) {
    const report = standing === "done" || standing === "archived" ? reportOpening(view, thread) : "";
    const heading = dotted(`*${name}*`, STANDINGS[standing], cost, linkToRun(run, "its run ↗"));
    return { text, blocks: [section(heading, action), ...footnote(report ? "" : partOf, report)] };
  }
  const words = standing === "blocked" ? linkToRun(run, `${STANDINGS.blocked} ↗`) : STANDINGS[standing];
  const details = dotted(partOf, linkToRun(run, "open the run ↗"), cost);
  return { text, blocks: [section(dotted(`*${name}*`, words), action), context(details)] };
}
