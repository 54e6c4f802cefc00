/** A schedule's record, and its transitions. The record, not the queue, knows which firings are dealt with. */

import { z } from "zod";
import type { Snapshot } from "../../../run/change.js";
import { hasLiveWork } from "../../../run/choose-run.js";
import { runStateOf } from "../../../run/run-state.js";
import { nextTime } from "./times.js";

/** A firing that is this late is reported, and not run. */
const LATE_MS = 3_600_000;
export const FAILURES_BEFORE_PAUSE = 3;
/** While Slack takes none, the oldest are dropped. */
const KEPT_NOTICES = 10;

const pauseSchema = z.discriminatedUnion("cause", [
  z.object({ cause: z.literal("person"), by: z.string() }),
  z.object({ cause: z.literal(["creator", "failures"]) }),
]);

/** `at` is the time of the firing that it is about. `why` is escaped mrkdwn. */
const noticeSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("missed"), at: z.number(), hasMore: z.boolean() }),
  z.object({ kind: z.literal("overlap"), at: z.number(), run: z.string() }),
  z.object({ kind: z.literal("refused"), at: z.number(), why: z.string() }),
  z.object({ kind: z.literal("paused"), at: z.number(), pause: pauseSchema }),
]);

export const scheduleSchema = z.object({
  id: z.string(),
  /** Its key in the config, or else its id. */
  name: z.string(),
  channel: z.string(),
  /** Whom it runs as. One from the config has none. */
  creator: z.string().optional(),
  cron: z.string(),
  timezone: z.string(),
  prompt: z.string(),
  options: z.object({
    /** With one, `prompt` is empty, and each run gets the runbook as it then is. */
    runbook: z.string().optional(),
    params: z.record(z.string(), z.string()).optional(),
    agent: z.string().optional(),
    budgetCents: z.number().optional(),
    repos: z.array(z.string()).optional(),
    rubric: z.string().optional(),
    attempts: z.number().optional(),
  }),
  /** The first of its times that has not been dealt with. */
  dueAt: z.number(),
  pause: pauseSchema.optional(),
  /** The time of the firing whose run is to be created. */
  startingAt: z.number().optional(),
  /** Its latest run, until that is seen to be over. */
  running: z.string().optional(),
  /** How many have failed in a row. */
  failures: z.number(),
  /** What the channel has yet to be told. */
  notices: z.array(noticeSchema),
});

export type Schedule = z.output<typeof scheduleSchema>;
export type Pause = z.output<typeof pauseSchema>;
export type Notice = z.output<typeof noticeSchema>;
export type Definition = Pick<
  Schedule,
  "id" | "name" | "channel" | "creator" | "cron" | "timezone" | "prompt" | "options"
>;

/** What came of trying to create a firing's run. */
export type Start =
  | { kind: "started"; run: string }
  | { kind: "late" }
  | { kind: "creator-refused" }
  /** A limit of the workspace or the person does not count as a failure of the schedule. */
  | { kind: "refused"; why: string; isFailure: boolean };

/** A firing that is owed stays owed, unless the times have changed. */
export function defined(before: Schedule | undefined, definition: Definition, nowMs: number): Schedule {
  const hasSameTimes = before?.cron === definition.cron && before.timezone === definition.timezone;
  const dueAt = hasSameTimes ? before.dueAt : nextTime(definition, nowMs);
  return { failures: 0, notices: [], ...before, ...definition, dueAt };
}

export function resumed(schedule: Schedule, nowMs: number): Schedule {
  if (!schedule.pause) return schedule;
  return { ...schedule, pause: undefined, failures: 0, dueAt: nextTime(schedule, nowMs) };
}

export function isLate(atMs: number, nowMs: number): boolean {
  return nowMs - atMs >= LATE_MS;
}

function isDue({ pause, dueAt }: Schedule, nowMs: number): boolean {
  return !pause && dueAt <= nowMs;
}

export function needsLook(schedule: Schedule, nowMs: number): boolean {
  const { startingAt, running, notices } = schedule;
  return isDue(schedule, nowMs) || !!startingAt || !!running || notices.length > 0;
}

/** Deals with every time that has passed: the latest is to start, if it can, and the others are reported. */
export function afterDueTimes(schedule: Schedule, nowMs: number): Schedule {
  if (!isDue(schedule, nowMs) || schedule.startingAt) return schedule;
  const { dueAt, running } = schedule;
  let latest: number | undefined;
  let next = isLate(dueAt, nowMs) ? nextTime(schedule, nowMs - LATE_MS) : dueAt;
  for (; next <= nowMs; next = nextTime(schedule, next)) latest = next;

  let after = { ...schedule, dueAt: next };
  if (latest !== dueAt) {
    const hasMore = nextTime(schedule, dueAt) < (latest ?? next);
    after = noting(after, { kind: "missed", at: dueAt, hasMore });
  }
  if (latest === undefined) return after;
  return running
    ? noting(after, { kind: "overlap", at: latest, run: running })
    : { ...after, startingAt: latest };
}

export function afterStart(before: Schedule, at: number, start: Start): Schedule {
  if (before.startingAt !== at) return before;
  const schedule = { ...before, startingAt: undefined };
  switch (start.kind) {
    case "started":
      return { ...schedule, running: start.run };
    case "late":
      return noting(schedule, { kind: "missed", at, hasMore: false });
    case "creator-refused":
      return pausing(schedule, { cause: "creator" }, at);
    case "refused": {
      const told = noting(schedule, { kind: "refused", at, why: start.why });
      return start.isFailure ? failing(told, at) : told;
    }
  }
}

/** `snapshot` is of the run that the schedule has `running`, unless that has expired. */
export function afterRun(schedule: Schedule, snapshot: Snapshot | undefined): Schedule {
  const over = { ...schedule, running: undefined };
  if (!snapshot) return over;
  if (hasLiveWork(snapshot)) return schedule;
  const { kind } = runStateOf(snapshot);
  const hasFailed = kind === "failed" || kind === "not-started";
  return hasFailed ? failing(over, snapshot.run.createdAt) : { ...over, failures: 0 };
}

export function afterNotice(schedule: Schedule, told: Notice): Schedule {
  const notices = schedule.notices.filter(({ kind, at }) => kind !== told.kind || at !== told.at);
  return { ...schedule, notices };
}

export function noticeId({ id }: Schedule, { kind, at }: Notice): string {
  return `schedule:${id}:${kind}:${at}`;
}

/** What the operator has written in the config never pauses by itself. */
function failing(before: Schedule, at: number): Schedule {
  const schedule = { ...before, failures: before.failures + 1 };
  const pauses = schedule.creator && !schedule.pause && schedule.failures >= FAILURES_BEFORE_PAUSE;
  return pauses ? pausing(schedule, { cause: "failures" }, at) : schedule;
}

function pausing(schedule: Schedule, pause: Pause, at: number): Schedule {
  return noting({ ...schedule, pause }, { kind: "paused", at, pause });
}

function noting(schedule: Schedule, notice: Notice): Schedule {
  return { ...schedule, notices: [...schedule.notices, notice].slice(-KEPT_NOTICES) };
}
