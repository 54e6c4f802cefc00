import type { APIError } from "@anthropic-ai/sdk";
import { explain, isBadKey, isRefusal } from "../../agents/errors.js";
import { PRIORITY } from "../../run/delivery.js";
import { codeOf, isFinal } from "../../slack/errors.js";
import { shareFile, stageFile } from "../../slack/files.js";
import { readSince } from "../../slack/history.js";
import { sleep } from "../../support/async.js";
import { stampAttempt } from "../../support/attempt.js";
import { TransferError } from "../../support/errors.js";
import { NOT_TRANSFERRED, notFetchedNote } from "../../view/notes.js";
import { noteFailureOnce, type Owner } from "../runtime/context.js";

/** A share's mark is this, or the Slack file, a word of the caller's and the time of a share that may have landed. */
export const DONE = "done";

export interface Share {
  mark: string;
  thread: { channel: string; threadTs: string };
}

/** If an earlier attempt reached the thread, the word that it was marked with. */
export async function landedShare(owner: Owner, { mark, thread }: Share): Promise<string | undefined> {
  const { cache, slack, timing, signal } = owner;
  const [file, word, attemptAt] = cache.marks.get(mark)?.split(" ") ?? [];
  if (!attemptAt) return undefined;
  await sleep(Number(attemptAt) + timing.doubtMs - owner.sharedNow(), signal);
  const messages = await readSince(slack, thread, Number(attemptAt), { priority: PRIORITY.result, signal });
  return messages.some(({ files }) => files.some(({ id }) => id === file)) ? word : undefined;
}

/** Marks the attempt first, so that `landedShare` can look for it. `word` has no space in it. */
export async function attemptShare(
  { sharedNow, cache, slack, signal }: Owner,
  { mark, thread }: Share,
  { title, blob, word }: { title: string; blob: Blob; word: string },
): Promise<void> {
  const id = await stageFile(slack, title, blob, signal);
  const record = (at: number): Promise<boolean> =>
    cache.change(() => ({ marks: { [mark]: `${id} ${word} ${at}` } }));
  await shareFile(slack, { id, title }, thread, () => stampAttempt(sharedNow, record), signal);
}

/** A bad key says nothing about a file, which can be had once the operator mends it. */
function isWithheld(error: unknown): error is APIError {
  return isRefusal(error) && !isBadKey(error);
}

/** What a caller keeps between its tries. */
export interface Tries {
  looks: number;
  nextAt: number;
  forbiddenAt?: number;
}

/** Why a file can never be shared. An error that may pass is thrown on; of a bad key, the thread is told first. */
export async function causeOfLoss(owner: Owner, error: unknown, tries: Tries): Promise<string> {
  if (error instanceof TransferError) return error.message;
  if (isFinal(error)) return NOT_TRANSFERRED.slackRefused(codeOf(error));
  if (isWithheld(error)) return NOT_TRANSFERRED.anthropicWithheld(error.apiMessage);
  if (!isBadKey(error)) throw error;

  // A 403 may be about one file and last for ever, so it is waited out for no longer than a run lingers.
  if (error.status === 403) {
    if (tries.forbiddenAt && owner.sharedNow() >= tries.forbiddenAt + owner.timing.lingerMs)
      return NOT_TRANSFERRED.anthropicWithheld(error.apiMessage);
    tries.forbiddenAt ??= owner.sharedNow();
  }
  await noteFailureOnce(owner, "files:bad-key", notFetchedNote(explain(error)));
  throw error;
}
