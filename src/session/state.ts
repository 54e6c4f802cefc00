import type { Failure, GoalRubric, Text } from "./events.js";
import type { SessionTime, Timed } from "./timeline.js";
import { NO_TOKENS, type Tokens } from "./tokens.js";

/** The coordinator's thread. Its events come on the session's own stream. */
export const MAIN = "main";
export const ADVISOR = "anthropic.advisor";

export interface Status extends Timed {
  id: string;
  status: "running" | "rescheduled" | "idle" | "terminated";
  /** An idle's stop reason, and the calls that it waits on. */
  reason?: string;
  waitsOn: string[];
  explanation?: string;
}

export interface Call extends Timed {
  id: string;
  thread: string;
  tool: string;
  server?: string;
  custom: boolean;
  input: Record<string, unknown>;
  permission?: "allow" | "ask" | "deny";
  /** Why the `auto` policy did not allow it. */
  reason?: string;
}

export interface Thread {
  id: string;
  /** Unknown until the event that created the thread arrives. A grader's thread never has one. */
  origin?: Timed & { name: string; workflow?: string };
  /** From the session's stream, which carries every thread's status. */
  statuses: Status[];
  /** The rest is from the thread's own stream. */
  turnEnds: Status[];
  calls: Call[];
  said: (Timed & { key: string; kind: "message" | "report"; content: Text })[];
  retries: (Timed & { error: Failure })[];
  errors: (Timed & { error: Failure })[];
  advice?: Text;
  /** How its latest report begins, from the coordinator's copy: a finished thread is not read again. */
  report?: Timed & { opening: string };
}

export interface Workflow {
  id: string;
  startedAt: SessionTime;
  /** Each time that it went idle or ran again. */
  pauses: (Timed & { isPaused: boolean })[];
  name: string;
  phases: { id: string; name: string }[];
  started: Set<string>;
  finished: Set<string>;
  threads: (Timed & { thread: Thread })[];
  end?: Timed & { result: string; error?: Failure };
}

/** A task whose work is graded against a rubric: what the API calls an outcome. */
export interface Goal extends Timed {
  id: string;
  description: string;
  rubric?: GoalRubric;
  maxAttempts: number;
}

export interface Grading extends Timed {
  id: string;
  goal: string;
  /** From 1. */
  attempt: number;
  /** An open set of words. Only `needs_revision` leaves the goal open. */
  result: string;
  reason: Text;
}

/** Something that Slack shows, apart from the run card and the requests. */
export type Entry = Timed & { key: string; thread: string } & (
    | { kind: "message" | "task" | "report"; content: Text }
    | { kind: "preview"; eventId: string }
    /** The calls of one turn: those after `since`, up to the next turn's end. */
    | { kind: "activity"; since: number }
    | { kind: "error"; error: Failure }
    | { kind: "turn-end"; status: Status }
    | { kind: "grading"; grading: Grading }
    | { kind: "budget"; capCents: number }
    | { kind: "subagent" | "advisor"; child: string }
    | { kind: "workflow"; workflow: string }
  );

/** A session's history, folded. Maps and sorted lists make it independent of arrival order. */
export interface SessionState {
  seen: Set<string>;
  latestAt: SessionTime;
  threads: Map<string, Thread>;
  /** The threads that get a card, in order of creation. */
  subagents: (Timed & { id: string; name: string })[];
  workflows: Map<string, Workflow>;
  entries: Map<string, Entry>;
  previews: Map<string, { thread: string; text: string }>;
  calls: Map<string, Call>;
  /** For each call that an idle has waited on, the first such idle. */
  listedAt: Map<string, number>;
  /** `at` is absent while the confirmation is queued. */
  confirmations: Map<string, { result: "allow" | "deny"; at?: SessionTime }>;
  results: Map<string, Timed & { output: Text; isError: boolean; fromUser: boolean }>;
  /** What clients have sent to the session, by event id. */
  echoes: Map<string, { fingerprint: string; at?: SessionTime }>;
  /** The messages, goals and interrupts that the session has processed. `text` is only the opening. */
  messages: (Timed & { id: string; text: string })[];
  interrupts: (Timed & { id: string; thread?: string })[];
  goals: Goal[];
  gradings: Grading[];
  /** The last time that the coordinator was given something to act on. */
  promptedAt: SessionTime;
  costCents: number;
  tokens: Tokens;
  budgets: (Timed & { cents: number })[];
  deleted: boolean;
  /** What has changed since the reader last cleared these sets. */
  changed: { entries: Set<string>; calls: Set<string>; threads: Set<string> };
}

export function createState(budgetCents: number): SessionState {
  return {
    seen: new Set(),
    latestAt: 0,
    threads: new Map(),
    subagents: [],
    workflows: new Map(),
    entries: new Map(),
    previews: new Map(),
    calls: new Map(),
    listedAt: new Map(),
    confirmations: new Map(),
    results: new Map(),
    echoes: new Map(),
    messages: [],
    interrupts: [],
    goals: [],
    gradings: [],
    promptedAt: 0,
    costCents: 0,
    tokens: NO_TOKENS,
    budgets: [{ at: 0, cents: budgetCents }],
    deleted: false,
    changed: { entries: new Set(), calls: new Set(), threads: new Set() },
  };
}

export function threadOf(state: SessionState, id: string): Thread {
  const thread = state.threads.get(id) ?? {
    id,
    statuses: [],
    turnEnds: [],
    calls: [],
    said: [],
    retries: [],
    errors: [],
  };
  state.threads.set(id, thread);
  return thread;
}

/** Empties one of the `changed` sets and returns what it held. */
export function drain<T>(set: Set<T>): T[] {
  const items = [...set];
  set.clear();
  return items;
}

/** Item keys are stored in the ledger, so they must never change between releases. */
export const keyOf = {
  runCard: "run",
  subagent: (thread: string): string => `subagent:${thread}`,
  advisor: (thread: string): string => `advisor:${thread}`,
  workflow: (id: string): string => `workflow:${id}`,
  preview: (eventId: string): string => `preview:${eventId}`,
  activity: (thread: string, after: Status | undefined): string =>
    `activity:${thread}:${after?.id ?? "start"}`,
  retrying: (thread: string, after: Status | undefined): string =>
    `retrying:${thread}:${after?.id ?? "start"}`,
  turnEnd: (thread: string, end: Status): string => `end:${thread}:${end.id}`,
  budget: (capCents: number): string => `budget:${capCents}`,
};
