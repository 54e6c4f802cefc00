import type { OutsideSession } from "../../config/outside-session.js";
import { noRoomReason } from "../../operations/reserving.js";
import type { Services } from "../../operations/services.js";
import { type Followed, obstacleTo } from "../../policy/adoption.js";
import { channelPolicy, isBarredAsShared } from "../../policy/channel.js";
import { PRIORITY } from "../../run/delivery.js";
import type { Reason } from "../../run/refusal.js";
import { announce } from "../../slack/announce.js";
import { adoptSession } from "./adopt.js";
import { notFollowedLine, obstacleReason } from "./view.js";

const HOUR_MS = 3_600_000;

/** Makes a run of a session that a channel follows, or tells the channel why not. */
export async function bringIn(
  services: Services,
  session: OutsideSession,
  entry: Followed,
  signal: AbortSignal,
): Promise<void> {
  if (!(await canShow(services, entry.channel))) return;
  // Adoption would refuse for the same reasons, and add to the audit log at every poll.
  const obstacle = obstacleTo(services.config, entry, session);
  const reason = obstacle ? obstacleReason(obstacle) : await noRoomReason(services, entry);
  if (reason) return reportRefusal(services, session, entry, reason, signal);
  const run = await adoptSession(services, session, entry, { priority: PRIORITY.result, signal });
  if (run) services.log.info({ run: run.id, session: session.id }, "session followed");
}

/** The audit log gets each session. The channel gets one of each hour's, since CI may start one a minute. */
async function reportRefusal(
  services: Services,
  session: OutsideSession,
  { channel, agent }: Followed,
  reason: Reason,
  signal: AbortSignal,
): Promise<void> {
  const { config, directory, store } = services;
  if (await directory.first(`not-followed:${session.id}:${reason.code}`)) {
    const outcome = `adopt ${session.id}: ${reason.code}`;
    await store.audit({ channel, agent }, { action: "refusal", who: `session:${session.id}`, outcome });
  }
  const id = `not-followed:${channel}:${reason.code}:${Math.floor(session.createdAt / HOUR_MS)}`;
  await announce(
    services,
    { id, channel, text: notFollowedLine(config.console_url, session.id, reason) },
    signal,
  );
}

/** Where no run may be shown, neither may a word about one, so only the operator hears of it. */
async function canShow({ config, people, directory, log }: Services, channel: string): Promise<boolean> {
  const found = await people.channel(channel);
  const isBarred = found && isBarredAsShared(channelPolicy(config, { channel }), found);
  if ((found?.hasBot || found?.isDm) && !isBarred) return true;
  const cause = isBarred ? "it is shared with another organisation" : "the app is not in it";
  if (await directory.first(`cannot-follow:${channel}:${cause}`))
    log.warn({ channel }, `sessions are not followed in this channel, since ${cause}`);
  return false;
}
