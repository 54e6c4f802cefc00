import { ZodError } from "zod";
import { UnreadableSessionError } from "../../agents/elsewhere.js";
import { statusOf } from "../../agents/errors.js";
import { type ListedSession, lastIdle } from "../../agents/listing.js";
import { sendEvent } from "../../agents/sessions.js";
import { createCardFinder } from "../../operations/recovery/cards.js";
import type { Services } from "../../operations/services.js";
import { BULK_CALLS } from "../../pacing/rate-limits.js";
import { PRIORITY } from "../../run/delivery.js";
import type { Loss } from "../../run/recovery/era.js";
import type { Run } from "../../run/run.js";
import { RUN_LIFETIME_MS } from "../../store/keys.js";
import { rebuiltStore } from "../../store/rebuilt.js";
import { createKeyedMutex } from "../../support/async.js";
import { lookUpGrounds, settledName } from "./lost.js";
import { isUpToDate, type Outcome, rebuiltRun } from "./model.js";

/** An answer's files and later pieces can still be on their way this long after its card says Done. */
const DELIVERY_MS = 5 * 60_000;

export interface Rebuilding {
  who: string;
  /** Asked for once Slack has borne out a run, before that is stored. */
  loss(): Promise<Loss>;
  signal?: AbortSignal;
  onOutcome?(session: ListedSession, outcome: Outcome): void;
}

/**
 * Stores a run for each of these sessions that our own card bears out, and gives it an owner if it has more to show.
 * All go side by side, and the pacer serves first those that wait for a person. It is safe to repeat.
 */
export function rebuild(
  services: Services,
  suspects: ListedSession[],
  options: Rebuilding,
): Promise<Outcome[]> {
  const { agents, directory, people, queues, store } = services;
  const { who, signal } = options;
  const findCard = createCardFinder(services, suspects);
  const inBulk = suspects.filter(({ labels }) => labels.thread !== labels.card).length > BULK_CALLS;
  const inTurn = createKeyedMutex();

  /** A thread leads to the last run that was started in it. */
  async function leadsElsewhere(run: Run, threadTs: string): Promise<boolean> {
    const pointer = await directory.pointer(run.channel, threadTs);
    const [other] = await store.readAll(pointer ? [pointer.run] : []);
    return !!other && other.run.createdAt > run.createdAt;
  }

  async function rebuildOne(session: ListedSession): Promise<Outcome> {
    const { id, isRunning, hasEnded, activeAt, labels } = session;
    const idle =
      isRunning || hasEnded ? undefined : await lastIdle(agents, id, { priority: PRIORITY.result, signal });
    const isLive = isRunning || !!idle?.asks;
    if (!labels.installation && !isLive) return { kind: "first-release", wasStopped: false };
    const priority = idle?.asks ? PRIORITY.request : isRunning ? PRIORITY.answer : PRIORITY.progress;
    const grounds = await lookUpGrounds(services, findCard, session, { priority, signal, inBulk });
    if (grounds.kind === "first-release" && isLive) await sendEvent(agents, id, { type: "user.interrupt" });
    if (grounds.kind !== "card") {
      await directory.first(settledName(session));
      return grounds.kind === "none" ? { kind: "no-card" } : { kind: "first-release", wasStopped: isLive };
    }

    const place = { workspaceUrl: (await people.identity()).url, nowMs: services.sharedNow() };
    const run = rebuiltRun(grounds, session.describe(), place);
    const lostAt = (await options.loss()).at;
    // A client's report is made from what an owner has read.
    const rests =
      run.origin.kind !== "client" &&
      isUpToDate(grounds.memo, session, idle?.at) &&
      activeAt < lostAt - DELIVERY_MS;
    const root = grounds.card.threadTs ?? grounds.card.ts;
    const rebuilt = {
      run,
      who,
      now: place.nowMs,
      activeAt,
      restsAt: rests ? session.fingerprint : undefined,
    };
    const isStored = await inTurn(`${run.channel}:${root}`, async () => {
      const threadTs = (await leadsElsewhere(run, root)) ? undefined : root;
      return rebuiltStore(services).restore(store, { ...rebuilt, threadTs });
    });
    if (!isStored) return { kind: "known" };
    if (!rests) await queues.wake(run.id, 0);
    return { kind: "rebuilt", asks: !!idle?.asks };
  }

  return Promise.all(
    suspects.map(async (session) => {
      const outcome = await rebuildOne(session).catch(async (error): Promise<Outcome> => {
        signal?.throwIfAborted();
        const isFinal =
          error instanceof UnreadableSessionError || error instanceof ZodError || statusOf(error) === 404;
        // Its card would otherwise prove a new loss at each sweep, and hold alerts and schedules again.
        if (isFinal) await directory.first(settledName(session), RUN_LIFETIME_MS);
        return { kind: isFinal ? "unreadable" : "failed", cause: error.message };
      });
      options.onOutcome?.(session, outcome);
      return outcome;
    }),
  );
}
