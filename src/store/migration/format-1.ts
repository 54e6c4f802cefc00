/**
 * How format 1 stored a run, and what that is in format 2. Each schema names only what differs, and passes the rest on.
 * Format 1 flattened each stage into optional fields, and gave an author who was no person an empty id.
 */
import type { Redis } from "ioredis";
import { z } from "zod";
import { sha256 } from "../../run/audit/chain.js";
import { type Author, userOf } from "../../run/author.js";
import { callSchema } from "../../run/calls/call.js";
import type { ControlOf } from "../../run/controls/control.js";
import { postedSchema } from "../../run/delivery.js";
import { commandSchema } from "../../run/inbox.js";
import { type Ending, type Phase, runSchema } from "../../run/run.js";
import { MAIN } from "../../session/state.js";
import { PREFIX, UNKNOWN_RETENTION_MS } from "../keys.js";

/** Format 2 has another, so a process of format 1 finds no run where one has been migrated, and writes to none. */
export const OLD_RECORD_FIELD = "record";

export const OLD_AUDIT_KEY = `${PREFIX}:audit`;

/** Format 1 named itself only when a process started, so a store that was emptied under one is known by its audit. */
export async function formatOfUnmarked(redis: Redis): Promise<number | undefined> {
  return (await redis.exists(OLD_AUDIT_KEY)) ? 1 : undefined;
}

/** Lua that appends `row` to the audit before the migration has ended, when an earlier release may be appending too. */
export const APPEND_UNCHAINED = `
redis.call("XADD", "${OLD_AUDIT_KEY}", "*", "row", row)
redis.call("PEXPIRE", "${OLD_AUDIT_KEY}", ${UNKNOWN_RETENTION_MS})`;

const NAMED: Record<string, "operator" | "switchboard"> = {
  "the operator": "operator",
  Switchboard: "switchboard",
};
const author = z
  .object({ id: z.string(), name: z.string() })
  .transform(
    ({ id, name }): Author => (id ? { kind: "person", id, name } : { kind: NAMED[name] ?? "origin", name }),
  );

const text = z.string().optional();
const time = z.number().optional();
const flag = z.boolean().optional();

/** Gives what a schema of format 1 makes to the one of format 2, which checks it. */
function into<T>(old: z.ZodType, current: z.ZodType<T>): z.ZodType<T> {
  return (old as z.ZodType<unknown>).pipe(current);
}

/** An ending was stored as its sentence, in escaped mrkdwn. */
function endingOf(sentence: string): Ending {
  const [, cause] = /^The run did not start\. (.*)$/s.exec(sentence) ?? [];
  if (cause !== undefined) return { code: "not-started", cause };
  const [, name, code] = /^(.*) (closed|stopped) the run/s.exec(sentence) ?? [];
  if (name !== undefined) {
    const by = name.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
    return { code: code === "closed" ? code : "stopped", by };
  }
  return { code: (["archived", "deleted"] as const).find((word) => sentence.includes(word)) ?? "terminated" };
}

/** At first an allowance did not say which rules it was granted under. It keeps the calls that no rule asks about. */
const UNDER_NO_RULE = sha256("").slice(0, 32);

export const oldRunSchema = into(
  z
    .looseObject({
      createAttemptAt: time,
      session: text,
      ended: text,
      // It stood for all of the run's threads.
      crowded: flag,
      crowdedThreads: z.array(z.string()).optional(),
      subagents: z.record(z.string(), z.unknown()),
      stops: z.record(z.string(), z.looseObject({ by: author })).optional(),
      allowances: z.array(z.looseObject({})),
    })
    .transform(({ createAttemptAt: attemptAt, session, ended, crowded, ...run }) => {
      const unended: Phase = session ? { kind: "open", session } : { kind: "starting", attemptAt };
      return {
        origin: { kind: "person" },
        ...run,
        phase: ended ? { kind: "ended", ending: endingOf(ended), session } : unended,
        crowdedThreads: crowded ? [MAIN, ...Object.keys(run.subagents)] : run.crowdedThreads,
        allowances: run.allowances.map((allowance) => ({ scopes: [UNDER_NO_RULE], ...allowance })),
      };
    }),
  runSchema,
);

/** How a session that was made elsewhere last stood, which was part of its run's record. */
export const oldFingerprintSchema = z
  .object({ adoption: z.object({ fingerprint: z.string() }).optional() })
  .transform(({ adoption }) => adoption?.fingerprint);

export const oldCallSchema = into(
  z
    .looseObject({
      decision: z.looseObject({ via: z.string() }).optional(),
      attemptAt: time,
      sent: flag,
      outcome: text,
      overtaken: flag,
      stoppedBy: author.optional(),
      notifies: z.array(z.string()),
    })
    .transform(({ decision, attemptAt, sent, outcome, overtaken, ...call }) => {
      const stage =
        (outcome && { kind: "settled", outcome, decision, wentOut: !!(sent || attemptAt), overtaken }) ||
        (decision && (sent ? { kind: "sent", decision } : { kind: "decided", decision, attemptAt }));
      return {
        // At first, neither who was asked nor who stopped a call was recorded.
        asked: call.notifies.length > 0 ? { terms: "", audience: call.notifies } : undefined,
        stoppedBy: decision?.via === "stop" ? { kind: "origin", name: "someone" } : undefined,
        ...call,
        stage: stage ?? { kind: "open" },
      };
    }),
  callSchema,
);

const message = z
  .looseObject({
    type: z.literal("message"),
    author,
    held: text,
    attemptAt: time,
    carriedBy: text,
    sent: flag,
  })
  .transform(({ held, attemptAt, carriedBy, sent, along, ...rest }) => {
    const stage =
      (sent && { kind: "sent" }) ||
      (carriedBy && { kind: "carried", by: carriedBy }) ||
      (attemptAt && { kind: "sending", attemptAt }) ||
      (held && { kind: "held", by: held });
    return { ...rest, quoted: along, stage: stage || { kind: "queued" } };
  });

const control = z
  .looseObject({
    type: z.literal(["stop", "close", "stop-thread", "archive-thread", "raise"]),
    by: author,
    attemptAt: time,
    accepted: z.looseObject({}).optional(),
    deferred: flag,
  })
  .transform(({ attemptAt, accepted, deferred, ...rest }) => {
    const stage =
      (accepted && { kind: "accepted", ...accepted }) ||
      (deferred && { kind: "deferred" }) ||
      (attemptAt && { kind: "sending", attemptAt });
    return { ...rest, stage: stage || { kind: "pending" } };
  });

export const oldCommandSchema = into(
  z.discriminatedUnion("type", [message, control, z.looseObject({ type: z.literal(["note", "repost"]) })]),
  commandSchema,
);

/** An entry that does not say how its texts were cut is from when all were read as GitHub's Markdown. */
export const oldPostedSchema = postedSchema.transform((posted) => ({
  texts: Object.fromEntries(posted.keys.map((key) => [key.replace(/#\d*$/, ""), { format: "gfm" }])),
  ...posted,
}));

/** The one thing that is still written to a run in format 1: the operator's Stop, before the migration. */
export function asOldStop({ stage: _, by, ...stop }: ControlOf<"stop">): object {
  return { ...stop, by: { id: userOf(by) ?? "", name: by.name } };
}
