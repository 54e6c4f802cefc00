import { isRefusal } from "../../agents/errors.js";
import { sendEvent } from "../../agents/sessions.js";
import { postLimits } from "../../pacing/rate-limits.js";
import { PRIORITY } from "../../run/delivery.js";
import type { Lease } from "../../store/lease.js";
import type { UnreadableRunError } from "../../store/parse.js";
import { unreadableNote } from "../../view/notes.js";
import type { Services } from "./context.js";

/**
 * Nobody can watch or decide for a run that cannot be read, so its session is interrupted and its thread is told.
 * Its records stay as they are, for the operator or a later release to mend.
 */
export async function stopUnreadable(
  services: Services,
  lease: Lease,
  err: UnreadableRunError,
): Promise<void> {
  const { agents, directory, log, slack, store } = services;
  const { run } = err;
  log.error({ err, run }, "run cannot be read");
  const session = await store.salvageSession(run);
  if (session) {
    await sendEvent(agents, session, { type: "user.interrupt" }).catch((error) => {
      if (!isRefusal(error)) throw error;
    });
  }
  await lease.abandon();

  const threads = await directory.threadsOf(run).catch(() => []);
  const [first] = threads.sort((a, b) => Number(a.ts) - Number(b.ts));
  if (!first || !(await directory.first(`unreadable:${run}`))) return;
  await slack.pacer.take(postLimits(first.channel), PRIORITY.request);
  await slack.web.chat.postMessage({
    channel: first.channel,
    thread_ts: first.ts,
    text: `⚠️ ${unreadableNote(run)}`,
  });
}
