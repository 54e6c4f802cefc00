import type { APIError } from "@anthropic-ai/sdk";
import { isRefusal } from "../../agents/errors.js";
import { PRIORITY } from "../../run/delivery.js";
import { codeOf, isFinal } from "../../slack/errors.js";
import { shareFile, stageFile } from "../../slack/files.js";
import { readSince } from "../../slack/history.js";
import { sleep } from "../../support/async.js";
import { stampAttempt } from "../../support/attempt.js";
import { sharedNow } from "../../support/clock.js";
import { TransferError } from "../../support/errors.js";
import { NOT_TRANSFERRED } from "../../view/notes.js";
import type { Owner } from "../runtime/context.js";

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
  await sleep(Number(attemptAt) + timing.doubtMs - sharedNow(), signal);
  const messages = await readSince(slack, thread, Number(attemptAt), { priority: PRIORITY.result, signal });
  return messages.some(({ files }) => files.some(({ id }) => id === file)) ? word : undefined;
}

/** Marks the attempt first, so that `landedShare` can look for it. `word` has no space in it. */
export async function attemptShare(
  { cache, slack, signal }: Owner,
  { mark, thread }: Share,
  { title, blob, word }: { title: string; blob: Blob; word: string },
): Promise<void> {
  const id = await stageFile(slack, title, blob, signal);
  const record = (at: number): Promise<boolean> =>
    cache.change(() => ({ marks: { [mark]: `${id} ${word} ${at}` } }));
  await shareFile(slack, { id, title }, thread, () => stampAttempt(record), signal);
}

/** A rejected key or a spend limit says nothing about a file, which can be had once the operator mends it. */
export function isWithheld(error: unknown): error is APIError {
  return isRefusal(error) && error.status !== 401 && error.status !== 429;
}

/** Why a file can never be shared. An error that may pass is thrown on. */
export function causeOfLoss(error: unknown): string {
  if (error instanceof TransferError) return error.message;
  if (isFinal(error)) return NOT_TRANSFERRED.slackRefused(codeOf(error));
  if (isWithheld(error)) return NOT_TRANSFERRED.anthropicWithheld(error.apiMessage);
  throw error;
}
