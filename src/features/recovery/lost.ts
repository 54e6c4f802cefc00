/** Sessions whose runs the store lacks, and what Slack says of them. */

import { UnreadableSessionError } from "../../agents/elsewhere.js";
import { installationName } from "../../agents/labels.js";
import { createdSince, type ListedSession, pagesOfSessions } from "../../agents/listing.js";
import { CLOCK_SKEW_MS } from "../../agents/sessions.js";
import { type CardFinder, createCardFinder } from "../../operations/recovery/cards.js";
import { type Compared, wakeIfContinued, withRuns } from "../../operations/recovery/compare.js";
import type { Services } from "../../operations/services.js";
import { PRIORITY } from "../../run/delivery.js";
import { keyOf } from "../../session/state.js";
import type { Calling } from "../../slack/api.js";
import { recalledFrom } from "../../slack/reconcile/metadata.js";
import { RUN_LIFETIME_MS } from "../../store/keys.js";
import { type Grounds, groundsOf, mayBeLost } from "./model.js";

export async function suspectsAmong({ people }: Services, sessions: Compared[]): Promise<ListedSession[]> {
  const unstored = sessions.filter(({ run, labels }) => !run && labels.run);
  if (unstored.length === 0) return [];
  const installation = installationName(await people.identity());
  return unstored.filter((session) => mayBeLost(session, installation, Date.now() - RUN_LIFETIME_MS));
}

/** Of the sessions created since then, those that may be lost runs. Runs that are merely behind are woken on the way. */
export async function listSuspects(
  services: Services,
  sinceMs: number,
  signal?: AbortSignal,
): Promise<ListedSession[]> {
  const { agents, log } = services;
  // A run lasts from its last activity, so its session may be older than its lifetime.
  const filter = createdSince(Math.max(sinceMs - CLOCK_SKEW_MS, Date.now() - 2 * RUN_LIFETIME_MS));
  const skip = (err: Error): void => log.warn({ err }, "session skipped");
  const suspects: ListedSession[] = [];
  for await (const page of pagesOfSessions(agents, filter, { priority: PRIORITY.answer, signal }, skip)) {
    const sessions = await withRuns(services, page);
    for (const session of sessions) await wakeIfContinued(services, session);
    suspects.push(...(await suspectsAmong(services, sessions)));
  }
  return suspects;
}

export async function lookUpGrounds(
  { config, people }: Services,
  findCard: CardFinder,
  session: ListedSession,
  how: Calling,
): Promise<Grounds> {
  const [message, { bot_id: bot }] = await Promise.all([findCard(session, how), people.identity()]);
  if (message?.bot_id !== bot) return { kind: "none" };
  const { ts, thread_ts: threadTs, blocks } = message;
  const memo = recalledFrom([message], session.labels.channel ?? "", bot)[0]?.memos[keyOf.runCard];
  try {
    return groundsOf(config, session, { ts, threadTs: threadTs === ts ? undefined : threadTs, blocks, memo });
  } catch (error) {
    // A session that does not say what it holds has no claim to a card that does not name it.
    if (error instanceof UnreadableSessionError) return { kind: "none" };
    throw error;
  }
}

/** Whether Slack bears out that one of these is a run of ours. Each is looked for once. */
export async function provesLoss(
  services: Services,
  suspects: ListedSession[],
  signal: AbortSignal,
): Promise<boolean> {
  const { directory } = services;
  // An older one's run may have expired. One of the first release is expensive to look for, and matters only while it spends.
  const recent = suspects.filter(
    ({ createdAt, labels, isRunning }) =>
      createdAt > Date.now() - RUN_LIFETIME_MS && (labels.installation || isRunning),
  );
  const findCard = createCardFinder(services, recent);
  for (const session of await unsettled(services, recent)) {
    const { kind } = await lookUpGrounds(services, findCard, session, { priority: PRIORITY.answer, signal });
    if (kind !== "none") return true;
    await directory.first(settledName(session));
  }
  return false;
}

export async function unsettled(
  { directory }: Services,
  sessions: ListedSession[],
): Promise<ListedSession[]> {
  const areSettled = await Promise.all(sessions.map((session) => directory.taken(settledName(session))));
  return sessions.filter((_, index) => !areSettled[index]);
}

/** Taken for a session that has no run and will get none, so that it raises no further alarm. */
export function settledName({ id }: ListedSession): string {
  return `no-run:${id}`;
}
