/** What Redis holds about a run. Changing a shape here is a change of the store's format. Times are epoch ms. */
import type { Need, Outcome } from "../session/calls.js";
import type { MessageBlock } from "../session/events.js";

export type RunStatus = "starting" | "working" | "waiting" | "paused" | "done" | "ended";

export interface Run {
  id: string;
  createdAt: number;
  workspaceUrl: string;
  channel: string;
  /** The thread that the run was started in. Without one, it lives under its own card. */
  startedIn?: string;
  /** Where subagents' cards go, if not to `channel`. */
  companion?: string;
  startedBy: string;
  requester: string;
  requesterName: string;
  /** The agent's name in the config, and the one that the API gives it. */
  agent: string;
  agentName?: string;
  prompt: string;
  /** The budget that it started with. */
  budgetCents: number;
  repos: string[];
  overrides: string[];
  /** Reaches the requester even where the bot cannot post, for 30 minutes. */
  responseUrl?: string;
  createAttemptAt?: number;
  session?: string;
  summary: Summary;
  /** The time of the last Stop: nothing typed before it is sent. */
  stoppedAt?: number;
  /** The id of the last Stop that the session accepted. */
  interrupted?: string;
  /** Why the run can take no more work. */
  ended?: string;
  /** Set while the bot cannot post to the run's channel. */
  unseen?: boolean;
  /** Set once others talk in the thread; from then on only mentions reach the agent. */
  crowded?: boolean;
  /** For each Slack thread, the last message that was passed on. */
  heard: Record<string, string>;
  allowances: Allowance[];
  subagents: Record<string, SubagentFacts>;
  /** When the coordinator was last asked to end each workflow run. */
  workflowStops?: Record<string, number>;
  /** The turn end whose output files have all been delivered. */
  outputsAfter?: string;
}

/** What lists and Home show, without a replay. */
export interface Summary {
  status: RunStatus;
  costCents: number;
  budgetCents: number;
  workflows: string[];
  /** The ts of the run card. */
  card?: string;
}

export interface SubagentFacts {
  /** The idle up to which Slack has the whole thread. */
  deliveredTo?: string;
  costCents?: number;
  stoppedAt?: number;
  archived?: boolean;
}

export interface Allowance {
  /** The id of the call record that it was granted on. */
  id: string;
  caller: string;
  tool: string;
  server?: string;
  by: string;
}

/** `gate` is our own approval of a custom tool that a rule restricts but the session does not ask about. */
export type Step = Need | "gate";

/** One thing to decide about one call. It goes open → decided → settled by the session's events. */
export interface CallRecord {
  id: string;
  call: string;
  step: Step;
  thread: string;
  /** The calling agent's name, which rules match, and its numbered label. */
  caller: string;
  label: string;
  tool: string;
  server?: string;
  target: string;
  /** The input as the channel sees it. */
  preview: { text: string; cut: boolean; masked: boolean };
  question?: { text: string; choices: string[] };
  openedAt: number;
  /** Settled by config or by a backend, so it has no card. */
  silent: boolean;
  /** The people whom its card mentions. Empty for all but the first of a burst. */
  notifies: string[];
  votes: Vote[];
  decision?: Decision;
  attemptAt?: number;
  sent?: boolean;
  outcome?: Outcome;
  /** The outcome is that of someone's word in the Console, which came before ours. */
  overtaken?: boolean;
  reminded?: boolean;
  escalated?: boolean;
}

export interface Vote {
  user: string;
  /** What the person was found to be when they voted. */
  standing: "member" | "guest" | "outsider" | "gone";
  groups: string[];
}

export interface Decision {
  result: "allow" | "deny" | "answer" | "error";
  via: "people" | "rule" | "allowance" | "expiry" | "stop" | "backend";
  by: string[];
  at: number;
  /** The reason for a denial, or the result of a custom tool. */
  text?: string;
}

export function recordId(step: Step, call: string): string {
  return `${step}-${call}`;
}

export function isOpen(record: CallRecord): boolean {
  return !record.decision && !record.outcome;
}

/** Open, and up to a person. */
export function awaitsPerson(record: CallRecord): boolean {
  return isOpen(record) && !record.silent;
}

export interface Author {
  id: string;
  name: string;
}

export interface SlackFile {
  id: string;
  name: string;
}

export interface CarriedFile extends SlackFile {
  uploadId?: string;
  isImage?: boolean;
  path?: string;
  problem?: string;
}

export interface MessageCommand extends Queued {
  type: "message";
  author: Author;
  text: string;
  /** The Slack message that it came from, and that message's thread. */
  ts?: string;
  threadTs?: string;
  /** The subagent in whose Slack thread it was typed. */
  about?: string;
  /** Asks for what the thread said between this ts and the message to go along. */
  contextAfter?: string;
  context?: string;
  files: CarriedFile[];
  /** The exact content, fixed before the first attempt so that its echo can be recognised. */
  content?: MessageBlock[];
  held?: "call" | "budget";
  /** The call record whose decision takes this text to the agent, in place of a message. */
  carriedBy?: string;
  sent?: boolean;
  /** Written by Switchboard on a person's behalf, so never handed back to them. */
  automatic?: boolean;
}

interface Queued {
  id: string;
  at: number;
  attemptAt?: number;
}

/** A line for Slack that follows from no session event. It leaves the inbox once it is posted. */
export interface NoteCommand extends Queued {
  type: "note";
  /** Escaped mrkdwn. */
  text: string;
  /** A user to tell by DM, instead of the run's thread. */
  to?: string;
  urgent?: boolean;
}

export type Control = Queued & { by: Author } & (
    | { type: "stop" | "close" }
    | { type: "stop-thread" | "archive-thread"; thread: string }
    | { type: "raise"; cents: number }
  );

export type Command = MessageCommand | NoteCommand | Control | (Queued & { type: "repost"; ts: string });

export function isUnsent(command: Command): command is MessageCommand {
  return command.type === "message" && !command.sent;
}

export function heldReplies(inbox: Command[]): MessageCommand[] {
  return inbox.filter(
    (command): command is MessageCommand =>
      isUnsent(command) && !!command.held && !command.automatic && !command.carriedBy,
  );
}
