import { postLimits, type RateLimit } from "../pacing/rate-limits.js";
import { PRIORITY } from "../run/delivery.js";
import { announcementStore } from "../store/announcements.js";
import type { Database } from "../store/database.js";
import { eraStore } from "../store/era.js";
import { ONCE_LIFETIME_MS } from "../store/keys.js";
import type { Timing } from "../support/timing.js";
import { line } from "../view/blocks.js";
import { AS_WRITTEN, type SlackApi } from "./api.js";
import { troubleOf } from "./errors.js";
import { METADATA_TYPE, readSince } from "./history.js";

export interface Announcer {
  slack: SlackApi;
  db: Database;
  timing: Timing;
}

export interface Announcement {
  /** What it is about. An id is remembered for two days. */
  id: string;
  channel: string;
  threadTs?: string;
  /** Escaped mrkdwn. */
  text: string;
}

/**
 * Posts a sentence that belongs to no run, once however many processes try. Returns whether Slack has it.
 * Until then, and after an error, it is safe to call again.
 */
export async function announce(
  { slack, db, timing }: Announcer,
  announcement: Announcement,
  signal?: AbortSignal,
): Promise<boolean> {
  const { id, channel } = announcement;
  if (await announcementStore({ db }).isAnnounced(id)) return true;
  const turn = await announcementStore({ db }).takeAnnouncement(id, timing.doubtMs);
  if (!turn) return false;

  const sinceMs = (await forgottenSince(db)) ?? turn.attemptAt;
  const earlier = sinceMs ? await readSince(slack, announcement, sinceMs, { signal }) : [];
  if (!earlier.some(({ metadata }) => metadata?.event_payload.id === id)) {
    await slack.pacer.take(postLimits(channel), PRIORITY.answer, signal);
    if (!(await turn.begin())) return false;
    await post(slack, announcement);
  }
  await turn.finish();
  return true;
}

/** For as long as an id is remembered after a loss, the message may have been posted in the time that was lost. */
async function forgottenSince(db: Database): Promise<number | undefined> {
  const loss = (await eraStore({ db }).read())?.loss;
  const oldest = Date.now() - ONCE_LIFETIME_MS;
  return loss && loss.at > oldest ? Math.max(loss.fromMs, oldest) : undefined;
}

async function post(slack: SlackApi, { id, channel, threadTs, text }: Announcement): Promise<void> {
  try {
    await slack.web.chat.postMessage({
      ...line(text),
      channel,
      thread_ts: threadTs,
      ...AS_WRITTEN,
      metadata: { event_type: METADATA_TYPE, event_payload: { run: "", id } },
    });
  } catch (error) {
    if (troubleOf(error) === "throttled") await slack.throttled(postLimits(channel)[0] as RateLimit, error);
    throw error;
  }
}
