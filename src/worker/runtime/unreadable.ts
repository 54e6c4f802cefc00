import { isRefusal } from "../../agents/errors.js";
import { sendEvent } from "../../agents/sessions.js";
import type { Adapters } from "../../operations/services.js";
import { announce } from "../../slack/announce.js";
import { isFinal, unlessFinal } from "../../slack/errors.js";
import type { Lease } from "../../store/lease.js";
import type { UnreadableRunError } from "../../store/parse.js";
import { retry } from "../../support/async.js";
import { unreadableNote } from "../../view/notes.js";

/**
 * Nobody can watch or decide for a run that cannot be read, so its session is interrupted and its thread is told.
 * Its records stay as they are, for the operator or a later release to mend.
 */
export async function stopUnreadable(
  services: Adapters,
  lease: Lease,
  err: UnreadableRunError,
  signal: AbortSignal,
): Promise<void> {
  const { agents, directory, log, store } = services;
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
  if (!first) return;
  const text = `⚠️ ${unreadableNote(run)}`;
  const notice = { id: `unreadable:${run}`, channel: first.channel, threadTs: first.ts, text };
  async function tellThread(): Promise<void> {
    if (!(await announce(services, notice, signal))) throw new Error("An earlier attempt may yet land");
  }
  const onRetry = (failure: unknown): void => log.warn({ err: failure }, "a write to Slack failed");
  // Tried again here, since a job that failed would interrupt the session again.
  await retry(tellThread, { signal, isFinal, onRetry }).catch(unlessFinal);
}
