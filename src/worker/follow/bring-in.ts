import type { OutsideSession } from "../../config/outside-session.js";
import { adoptSession } from "../../operations/adopt.js";
import { dailyCapReason, haltedReason, tooManyRunsReason } from "../../operations/limits.js";
import { type Followed, obstacleTo } from "../../policy/adoption.js";
import { channelPolicy } from "../../policy/channel.js";
import { announce } from "../../slack/announce.js";
import { type Reason, Refusal } from "../../support/errors.js";
import { notFollowedLine, obstacleReason } from "../../view/adoption.js";
import { type FollowServices, reading } from "./context.js";

/** Makes a run of a session that a channel follows. If it may not be one, the channel is told why, once. */
export async function bringIn(
  services: FollowServices,
  session: OutsideSession,
  entry: Followed,
  signal: AbortSignal,
): Promise<void> {
  const { config, directory, store, log } = services;
  const { channel, agent } = entry;
  if (!(await canShow(services, channel))) return;
  const reason = await standingReason(services, session, entry);
  if (!reason) {
    const run = await adoptSession(services, session, entry, reading(signal)).catch((error) => {
      // Something has changed since the checks above, and the next look will find it.
      if (!(error instanceof Refusal)) throw error;
      log.warn({ session: session.id, channel, reason: error.code }, "session not followed yet");
    });
    if (run) log.info({ run: run.id, session: session.id }, "session followed");
    return;
  }

  const id = `not-followed:${session.id}:${reason.code}`;
  if (await directory.first(id)) {
    const outcome = `adopt ${session.id}: ${reason.code}`;
    await store.audit({ channel, agent }, { action: "refusal", who: `session:${session.id}`, outcome });
  }
  await announce(
    services,
    { id, channel, text: notFollowedLine(config.console_url, session.id, reason) },
    signal,
  );
}

/** Adoption would refuse for the same reasons, and add to the audit log at every look. */
async function standingReason(
  services: FollowServices,
  session: OutsideSession,
  entry: Followed,
): Promise<Reason | undefined> {
  const obstacle = obstacleTo(services.config, entry, session);
  if (obstacle) return obstacleReason(obstacle);
  return (
    (await haltedReason(services)) ??
    (await dailyCapReason(services)) ??
    (await tooManyRunsReason(services, undefined))
  );
}

/** Where no run may be shown, neither may a word about one, so only the operator hears of it. */
async function canShow(
  { config, people, directory, log }: FollowServices,
  channel: string,
): Promise<boolean> {
  const found = await people.channel(channel);
  const isBarred = found?.isShared && !channelPolicy(config, channel).allow_shared_channels;
  if ((found?.hasBot || found?.isDm) && !isBarred) return true;
  const cause = isBarred ? "it is shared with another organisation" : "the app is not in it";
  if (await directory.first(`cannot-follow:${channel}:${cause}`))
    log.warn({ channel }, `sessions are not followed in this channel, since ${cause}`);
  return false;
}
