import { isDeepStrictEqual } from "node:util";
import { createdSince, type ListedSession, listSessions } from "../../agents/listing.js";
import { CLOCK_SKEW_MS } from "../../agents/sessions.js";
import type { OutsideSession } from "../../config/outside-session.js";
import { wakeIfContinued, withRuns } from "../../operations/recovery/compare.js";
import type { Services } from "../../operations/services.js";
import { type Followed, followEntries, followerOf, gapsOf } from "../../policy/adoption.js";
import { PRIORITY } from "../../run/delivery.js";
import { hasEnded } from "../../run/run.js";
import { adoptionStore } from "../../store/adoptions.js";
import { bringIn } from "./bring-in.js";
import { followStore } from "./store.js";

/** A session is new for this long, which covers one that is created first and prompted later. */
const NEW_MS = 10 * 60_000;

/** The sweep alone would take up to a minute over a new session. */
export async function lookAtNewSessions(
  services: Services,
  { agentId }: Followed,
  signal: AbortSignal,
): Promise<void> {
  const { agents, sharedNow, log } = services;
  // CI may archive a session before it is first seen, and its answer is still wanted.
  const filter = { ...createdSince(sharedNow() - NEW_MS - CLOCK_SKEW_MS), agent_id: agentId };
  const listed = await listSessions(agents, filter, { priority: PRIORITY.result, signal }, (err) =>
    log.warn({ err }, "session skipped"),
  );
  const sessions = await withRuns(services, listed);
  for (const session of sessions) await wakeIfContinued(services, session);
  await followSessions(services, sessions, signal);
}

/** Brings in those of these sessions that a channel follows, and keeps up with those that it has. */
export async function followSessions(
  services: Services,
  listed: ListedSession[],
  signal: AbortSignal,
): Promise<void> {
  const { config, log } = services;
  const agentIds = followEntries(config).map(({ agentId }) => agentId);
  const sessions = listed.filter(({ agentId }) => agentIds.includes(agentId)).reverse();
  const runs = await adoptionStore(services).runsOfSessions(sessions.map(({ id }) => id));

  async function handle({ id, labels, describe }: ListedSession): Promise<void> {
    const runId = runs.get(id);
    if (runId) return noteGaps(services, runId, describe());
    if (labels.run !== undefined) return;
    const session = describe();
    const entry = followerOf(config, session);
    if (entry && session.createdAt >= (await followStore(services).horizonOf(entry)))
      await bringIn(services, session, entry, signal);
  }

  // One at a time, or a burst would pass the limit on live runs together. One that fails holds up no other.
  for (const session of sessions) {
    await handle(session).catch((err) => {
      signal.throwIfAborted();
      log.warn({ err, session: session.id }, "session skipped");
    });
  }
}

/** Whoever made the session can change its tools. */
async function noteGaps(
  { config, transactions }: Services,
  runId: string,
  session: OutsideSession,
): Promise<void> {
  await transactions.update(runId, ({ run }) => {
    if (!run.adoption || hasEnded(run)) return {};
    const adoption = { ...run.adoption, gaps: gapsOf(config, run, session) };
    return isDeepStrictEqual(adoption, run.adoption) ? {} : { change: { run: { adoption } } };
  });
}
