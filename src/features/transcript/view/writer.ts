import { createHash } from "node:crypto";
import type { EventOf } from "../../../session/events.js";
import { ADVISOR, MAIN } from "../../../session/state.js";
import type { WholeEvent } from "../../../session/whole.js";
import { dotted } from "../../../view/blocks.js";
import { gradingWords } from "../../../view/progress/goals.js";
import { describeInput } from "../../../view/text/tool-input.js";
import { usd, utcTime } from "../../../view/words.js";
import { createInterventionQueue } from "./intervention-queue.js";
import type { Intervention } from "./interventions.js";
import { exact, inline, name, prose } from "./literal.js";

/** `thread` is the one whose history it is in, and `at` is in microseconds. */
type Happening = WholeEvent & { thread: string; at: number };

/** A heading without its time, and the paragraphs under it. */
type Passage = [heading: string, ...paragraphs: string[]];

/** What one event needs to know of those before it: names and numbers, never a text. */
interface Seen extends OwnRecords {
  names: Map<string, string>;
  copies: Map<string, number>;
  /** A hash of each agent's last message. */
  lastSaid: Map<string, string>;
  /** What to call each call, and those that have no result yet. */
  calls: Map<string, string>;
  openCalls: Set<string>;
  maxAttempts?: number;
  isPrompted: boolean;
  isMidTurn: boolean;
}

/** What our own records add to the session's events. Their words are plain text. */
export interface OwnRecords {
  coordinator: string;
  interventions: Intervention[];
  /** The calls that nobody has decided yet, and those whose confirmation was ours. */
  undecided: Set<string>;
  confirmed: Set<string>;
  /** Set if it is no longer known which those were. */
  lacksRecords?: boolean;
}

export interface TranscriptWriter {
  /** The event, and the interventions that come before it. Events are given in time order. */
  write(happening: Happening): string;
  end(): string;
}

/** Turns a session's events and people's interventions into Markdown, each under its own time. */
export function createTranscriptWriter(own: OwnRecords): TranscriptWriter {
  const seen: Seen = {
    ...own,
    names: new Map([[MAIN, inline(own.coordinator)]]),
    copies: new Map([[own.coordinator, 1]]),
    lastSaid: new Map(),
    calls: new Map(),
    openCalls: new Set(),
    isPrompted: false,
    isMidTurn: false,
  };
  const interventions = createInterventionQueue(own.interventions);
  let last: { day?: string; time?: string; call?: string } = {};

  /** What happens to a call within the same second needs no heading of its own. */
  function print(atMs: number, [heading, ...paragraphs]: Passage, call?: string, about = call): string {
    const [day, time] = utcTime(atMs).split(" ");
    const goesOn = call && call === last.call && day === last.day && time === last.time;
    const title = dotted(time, heading, about && (seen.calls.get(about) ?? "a call"));
    const opening = goesOn ? [heading] : [day === last.day ? "" : `## ${day}`, `### ${title}`];
    last = { day, time, call };
    return [...opening, ...paragraphs].map((paragraph) => paragraph && `${paragraph}\n\n`).join("");
  }

  function printIntervention({ atMs, words, call, thread, reason = "" }: Intervention): string {
    const subagent = thread ? ` ${seen.names.get(thread) ?? "a subagent"}` : "";
    return print(atMs, [inline(words) + subagent, prose(reason)], call);
  }

  return {
    write(happening) {
      const call = callOf(happening);
      const isResult = happening.event.type.endsWith("tool_result");
      const atMs = happening.at / 1000;
      const due = interventions.before(atMs, (id) => seen.calls.has(id), isResult ? call : undefined);
      const before = due.map(printIntervention).join("");
      const passage = passageOf(seen, happening);
      return before + (passage ? print(atMs, passage, call, "input" in happening.event ? "" : call) : "");
    },
    end: () => `${interventions.rest().map(printIntervention).join("")}End of transcript.\n`,
  };
}

function callOf({ event }: Happening): string | undefined {
  if ("input" in event) return event.id;
  if ("tool_use_id" in event) return event.tool_use_id;
  if ("mcp_tool_use_id" in event) return event.mcp_tool_use_id;
  return "custom_tool_use_id" in event ? event.custom_tool_use_id : undefined;
}

function passageOf(seen: Seen, happening: Happening): Passage | undefined {
  const { event, text, thread } = happening;
  const who = seen.names.get(thread) ?? "An agent";
  switch (event.type) {
    case "agent.message":
      seen.lastSaid.set(thread, hashOf(text));
      return [who, prose(text)];
    // Both sides log a message between threads. The subagent's copy is the one to keep.
    case "agent.thread_message_sent":
      if (thread === MAIN) return undefined;
      return [
        `${who} reports`,
        seen.lastSaid.get(thread) === hashOf(text) ? "Its last message." : prose(text),
      ];
    case "agent.thread_message_received":
      if (thread !== MAIN) return [`Task for ${who}`, prose(text)];
      return isAdvice(seen, event) ? ["The advisor answers", prose(text)] : undefined;
    case "agent.tool_use":
    case "agent.mcp_tool_use":
    case "agent.custom_tool_use":
      return (event.session_thread_id ?? thread) === thread ? call(seen, who, event) : undefined;
    case "user.tool_confirmation":
      return confirmation(seen, event, text);
    case "agent.tool_result":
    case "agent.mcp_tool_result":
    case "user.tool_result":
    case "user.custom_tool_result":
      return result(seen, callOf(happening) ?? "", event.is_error, text);
    case "session.thread_created":
      return void introduce(seen, event);
    case "session.error":
    case "workflow_run.error":
      return [`⚠️ Error for ${who}: ${name(event.error.type)}`, prose(event.error.message)];
    default:
      return thread === MAIN ? sessionPassage(seen, happening) : undefined;
  }
}

/** What happens to the session as a whole. */
function sessionPassage(seen: Seen, { event, text }: Happening): Passage | undefined {
  switch (event.type) {
    case "user.message":
      return [requestWord(seen) + (event.processed_at ? "" : ", not read yet"), prose(text)];
    case "user.define_outcome": {
      seen.maxAttempts = event.max_iterations;
      const { rubric } = event;
      const terms = rubric?.type === "text" ? prose(rubric.content) : rubric ? name(rubric.file_id) : "";
      return [requestWord(seen), prose(event.description), "Rubric:", terms];
    }
    case "span.outcome_evaluation_end":
      return [
        gradingWords({ attempt: event.iteration + 1, result: event.result }, seen.maxAttempts),
        prose(text),
      ];
    case "user.interrupt":
      return interruption(seen, event.session_thread_id);
    case "session.updated":
      if (event.budget === undefined) return undefined;
      return [
        Number.isFinite(event.budget) ? `The budget is now ${usd(event.budget)}` : "The budget is removed",
      ];
    case "session.status_running":
      seen.isMidTurn = true;
      return undefined;
    case "workflow_run.created":
      return [`Workflow ${inline(event.name)} starts`];
    case "workflow_run.status_ended":
      return [`A workflow ends: ${name(event.result.type)}`, prose(event.result.error?.message ?? "")];
    case "session.status_terminated":
      return ["The session ends"];
    case "session.status_idle":
      seen.isMidTurn = ["requires_action", "budget_reached"].includes(event.stop_reason?.type ?? "");
      return idle(event);
    default:
      return undefined;
  }
}

function requestWord(seen: Seen): string {
  const word = seen.isPrompted ? "Reply" : "Prompt";
  seen.isPrompted = true;
  return word;
}

/** When a Stop or a Close took effect, or an interrupt from elsewhere. */
function interruption({ names, isMidTurn }: Seen, thread: string | undefined): Passage | undefined {
  if (thread) return [`${names.get(thread) ?? "A subagent"} is interrupted`];
  return isMidTurn ? ["The work is interrupted"] : undefined;
}

function idle({
  stop_reason: reason,
  stop_details: details,
}: EventOf<"session.status_idle">): Passage | undefined {
  if (!reason || reason.type === "end_turn" || reason.type === "requires_action") return undefined;
  if (reason.type === "budget_reached") return ["⏸️ Paused at its budget"];
  return [`⚠️ The turn stops: ${name(reason.type)}`, prose(details?.explanation ?? "")];
}

/** Copies of one agent are numbered as their cards are. */
function introduce({ names, copies }: Seen, event: EventOf<"session.thread_created">): void {
  const { session_thread_id: thread, agent_name: agent, workflow_run_id: workflow } = event;
  if (names.has(thread)) return;
  if (agent === ADVISOR) return void names.set(thread, ADVISOR);
  const title = workflow ? `${agent} (in a workflow)` : agent;
  const copy = (copies.get(title) ?? 0) + 1;
  copies.set(title, copy);
  names.set(thread, inline(title) + (copy > 1 ? ` #${copy}` : ""));
}

function isAdvice({ names }: Seen, event: EventOf<"agent.thread_message_received">): boolean {
  return (event.from_agent_name ?? names.get(event.from_session_thread_id)) === ADVISOR;
}

function call(seen: Seen, who: string, event: EventOf<"agent.tool_use">): Passage {
  const tool = name(event.mcp_server_name ? `${event.mcp_server_name}: ${event.name}` : event.name);
  const number = seen.calls.size + 1;
  seen.calls.set(event.id, `call ${number} (${who}, ${tool})`);
  seen.openCalls.add(event.id);
  return [
    `${who} calls ${tool} (call ${number})`,
    exact(describeInput(event.name, event.input)),
    event.evaluated_permission === "deny" ? "🚫 Denied by the agent's permission policy" : "",
    seen.undecided.has(event.id) ? "✋ Not decided yet" : "",
  ];
}

/** Only the session knows of a decision from the Console, or from before it became a run. */
function confirmation(
  { openCalls, confirmed, lacksRecords }: Seen,
  { tool_use_id: id, result }: EventOf<"user.tool_confirmation">,
  reason: string,
): Passage | undefined {
  if (!openCalls.has(id) || confirmed.has(id)) return undefined;
  confirmed.add(id);
  return [
    `${result === "allow" ? "✅ Allowed" : "🚫 Denied"}${lacksRecords ? "" : " outside Slack"}`,
    prose(reason),
  ];
}

/** A subagent's result can be in two histories. The first closes the call. */
function result({ openCalls }: Seen, id: string, isError: boolean, text: string): Passage | undefined {
  return openCalls.delete(id) ? [isError ? "Error" : "Result", exact(text) || "(empty)"] : undefined;
}

function hashOf(text: string): string {
  return createHash("sha1").update(text).digest("base64");
}
