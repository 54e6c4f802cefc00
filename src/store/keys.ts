import type { Holder } from "../run/spending/spending.js";

export const DAY_MS = 86_400_000;
/** Counted from a run's last activity. A session's sandbox lasts no longer. */
export const RUN_LIFETIME_MS = 30 * DAY_MS;
/** A thread's pointer outlives its run, so that a late reply can be told that the run has expired. */
export const POINTER_LIFETIME_MS = 365 * DAY_MS;
/** Longer than Slack redelivers an event, and than we look back for missed replies. */
export const ONCE_LIFETIME_MS = 2 * DAY_MS;
/** The lifetime of what is written by someone who does not know the retention. A worker sets it right. */
export const UNKNOWN_RETENTION_MS = 100 * 365 * DAY_MS;

export const PREFIX = "switchboard";

/** The field of a run's first hash that holds its record. */
export const RECORD_FIELD = "data";

const RUN_PARTS = [
  "run",
  "inbox",
  "calls",
  "settled",
  "sealed-calls",
  "inputs",
  "ledger",
  "sealed",
  "sealed-items",
  "marks",
  "threads",
] as const;

export const key = {
  version: `${PREFIX}:version`,
  run: (id: string, part: (typeof RUN_PARTS)[number]): string => `${PREFIX}:run:${id}:${part}`,
  /** These expire together. The first holds the record, the revision and the epoch. */
  allOfRun: (id: string): string[] => RUN_PARTS.map((part) => key.run(id, part)),
  thread: (channel: string, ts: string): string => `${PREFIX}:thread:${channel}:${ts}`,
  /** `run:thread` of each card that is being posted in the channel, by the time of the attempt. */
  posting: (channel: string): string => `${PREFIX}:posting:${channel}`,
  once: (what: string): string => `${PREFIX}:once:${what}`,
  /** The run that a session made elsewhere became. It outlives the run, so that no other channel gets the session. */
  session: (id: string): string => `${PREFIX}:session:${id}`,
  /** Sorted sets of run ids, by last activity. */
  recent: `${PREFIX}:recent`,
  live: `${PREFIX}:live`,
  ofPerson: (user: string): string => `${PREFIX}:person:${user}`,
  ofChannel: (channel: string): string => `${PREFIX}:channel:${channel}`,
  /** `run:record` of every call that awaits a person, by the time that it opened. */
  waiting: `${PREFIX}:waiting`,
  /** The runs that wait for pull requests, by the last look at those. */
  pullWatchers: `${PREFIX}:watchers:pulls`,
  /** The runs that take in a channel's messages, and the channels that have had any. */
  channelWatchers: (channel: string): string => `${PREFIX}:watchers:channel:${channel}`,
  watchedChannels: `${PREFIX}:watchers:channels`,
  /** `run:revision` of each change whose job has yet to be queued. */
  unwoken: `${PREFIX}:unwoken`,
  /** Counts the changes to all runs. */
  changeMark: `${PREFIX}:changes`,
  /** The ids of requests that were acked before they were carried out, by when the hold on each lapses. */
  deferred: `${PREFIX}:deferred`,
  deferredRequest: (id: string): string => `${PREFIX}:deferred:${id}`,
  /** The cents that the workspace, each channel and each person spent in a day or a month. */
  spenders: (period: string): string => `${PREFIX}:spenders:${period}`,
  /** What each run that can spend has reserved, and each spender's totals of that. */
  reservations: `${PREFIX}:reservations`,
  reserved: `${PREFIX}:reserved`,
  /** A day's entries in the usage log, and the days that have any. */
  usage: (day: string): string => `${PREFIX}:usage:${day}`,
  usageDays: `${PREFIX}:usage:days`,
  /** The id of a person's own vault. */
  vault: (user: string): string => `${PREFIX}:vault:${user}`,
  /** Never set. Writes that must change nothing name it. */
  probe: `${PREFIX}:probe`,
  /** The audit's chain of entries; its head and its retention; and each text that an entry names. */
  audit: `${PREFIX}:audit:log`,
  auditHead: `${PREFIX}:audit:head`,
  auditText: (owner: string, sha256: string): string => `${PREFIX}:audit:text:${owner}:${sha256}`,
  /** A hash of the running processes, and when they were last asked to read their config again. */
  processes: `${PREFIX}:processes`,
  reloadAskedAt: `${PREFIX}:reload`,
  /** What is known of whether the store is whole, and the last mark that a connection has left in it. */
  era: `${PREFIX}:era`,
  witness: (id: string): string => `${PREFIX}:witness:${id}`,
  halted: `${PREFIX}:halted`,
  rateLimit: (name: string): string => `${PREFIX}:pace:${name}`,
  /** A pub/sub channel. Those are shared by all of a server's databases, but run ids do not collide. */
  wakes: `${PREFIX}:wakes`,
};

/** The names for `key.once` that one module takes and another asks about. */
export const onceName = {
  message: (channel: string, ts: string): string => `message:${channel}:${ts}`,
  trigger: (triggerId: string): string => `trigger:${triggerId}`,
};

/** The field in the hashes of totals. */
export function fieldOf(holder: Holder): string {
  return holder.kind === "workspace" ? holder.kind : `${holder.kind}:${holder.id}`;
}
