/** What can come of a message: a run, an update of one, a count on its card, or a word to the channel. */
import type { Services } from "../../operations/services.js";
import { freeThreadClaim, threadClaim } from "../../operations/starting/start-run.js";
import { type UpdateOutcome, updateAlert } from "../../operations/steering/update-alert.js";
import { approversToTell } from "../../policy/unattended.js";
import type { AlertUpdate } from "../../run/alert.js";
import type { Change, Snapshot } from "../../run/change.js";
import { note } from "../../run/inbox.js";
import type { Forward } from "../../run/messages/quoted-context.js";
import { announce } from "../../slack/announce.js";
import { isFinal } from "../../slack/errors.js";
import { tsOf } from "../../slack/history.js";
import type { Refusal } from "../../support/errors.js";
import type { Sighting } from "./model/sighting.js";
import type { Misfit, Trigger } from "./model/triggers.js";
import { alertRunIn, startTriggerRun } from "./runs.js";
import { alertStore } from "./store.js";
import { cappedNotice, refusedAlertNotice, repeatNote } from "./view.js";

/** A message from one of a trigger's senders. */
export interface Arrival {
  channel: string;
  trigger: Trigger;
  misfit: Misfit | undefined;
  sighting: Sighting;
  content: Forward;
  /** The idempotency key of its commit. */
  once: string;
  /** Whether the message has been dealt with before. */
  isTaken: boolean;
  /** Only for one that is found in the channel's history. */
  bearsOurReaction: boolean;
}

/** Why a message that needed a turn got none. */
export type Obstacle = "capped" | { refusal: Refusal; isUpdate: boolean };

/** False if a person has started a run in the new message's thread first. */
export async function startAlertRun(services: Services, arrival: Arrival): Promise<boolean> {
  const { channel, trigger, content, once } = arrival;
  const { ts, threadTs, kind, at, title } = arrival.sighting;
  const claim =
    kind === "post" ? threadClaim(channel, ts) : await freeThreadClaim(services, channel, threadTs);
  return startTriggerRun(services, trigger, {
    channel,
    ts,
    threadTs,
    editedTs: kind === "edit" ? tsOf(at) : undefined,
    topic: title,
    quoted: { alert: content },
    once: [once, claim],
  });
}

export async function tellRun(
  services: Services,
  { sighting, content, once }: Arrival,
  snapshot: Snapshot | undefined,
  { kind, needsTurn }: Pick<AlertUpdate, "kind" | "needsTurn">,
  mayStartTurn: boolean,
): Promise<UpdateOutcome> {
  if (!snapshot) return "no-turn";
  const { ts, threadTs, title, at } = sighting;
  const update = { id: tsOf(at), kind, at, content, needsTurn };
  // Only a turn takes the idempotency key. Without one, the message may have to be offered again for the channel to be told.
  const source = { ts, threadTs, title, once: needsTurn && mayStartTurn ? [once] : [] };
  return updateAlert(services, snapshot.run.id, update, source, mayStartTurn);
}

/** To each run that the alert has had, since any of them may have a request open. */
export async function tellOfResolution(
  services: Services,
  arrival: Arrival,
  threads: string[],
): Promise<void> {
  for (const threadTs of threads) {
    const snapshot = await alertRunIn(services, arrival.channel, threadTs);
    await tellRun(services, arrival, snapshot, { kind: "resolved", needsTurn: false }, false);
  }
}

/** Only the first repeat gets a link to the run. */
export async function countRepeat(
  { transactions }: Services,
  { sighting: { threadTs }, once }: Arrival,
  runId: string,
): Promise<void> {
  const count = ({ run }: Snapshot): { change: Change } => {
    const repeats = (run.repeats ?? 0) + 1;
    const link = note("repeat", repeatNote(run), { to: run.channel, underTs: threadTs });
    return { change: { run: { repeats }, put: repeats === 1 && threadTs !== run.startedIn ? [link] : [] } };
  };
  await transactions.update(runId, count, [once]);
}

/** Says why an alert has reached no agent, once an hour for each cause. */
export async function tellOnce(services: Services, arrival: Arrival, obstacle: Obstacle): Promise<void> {
  const { channel, trigger, once } = arrival;
  const approvers = approversToTell(services.config, { channel });
  const cause = obstacle === "capped" ? obstacle : obstacle.refusal.code;
  const text =
    obstacle === "capped"
      ? cappedNotice(trigger.name, trigger.max_per_hour, approvers)
      : refusedAlertNotice(trigger.name, obstacle.refusal.sentence, obstacle.isUpdate, approvers);
  if (!(await alertStore(services).ofTrigger(channel, trigger.name).isFirstTurnedAway(cause, once))) return;
  const isTold = await announce(services, { id: once, channel, text }).catch((err) => {
    if (!isFinal(err)) throw err;
    services.log.warn({ err, channel }, "could not tell a channel that an alert reached no agent");
    return true;
  });
  if (!isTold) throw new Error("The channel has yet to be told that an alert reached no agent");
}
