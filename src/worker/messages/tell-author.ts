import type { Change } from "../../run/change.js";
import { note } from "../../run/inbox.js";
import type { MessageCommand } from "../../run/messages/message.js";
import { channelOf, type Run } from "../../run/run.js";
import type { Mrkdwn } from "../../run/text.js";
import { tryToTell } from "../../slack/privately.js";
import { handBack } from "../../view/hand-back.js";
import { clientToldNote } from "../../view/unattended.js";
import type { Owner } from "../runtime/context.js";

/** Tells a person privately, where the message was typed. That cannot be looked up, so nothing may depend on it. */
export async function tellAuthor(
  owner: Owner,
  message: MessageCommand,
  mrkdwn: Mrkdwn,
  handedBack?: string,
): Promise<void> {
  if (message.author.kind !== "person") return;
  const { run } = owner.cache.snapshot;
  const channel = channelOf(run, message.about);
  const responseUrl = message.ts || message.retryOf ? undefined : run.responseUrl;
  // A private message in a thread shows only once the thread has replies.
  const threadTs = message.threadTs === message.ts || !message.ts ? undefined : message.threadTs;
  await owner.lease.check();
  await tryToTell(
    owner,
    { user: message.author.id, channel, threadTs, responseUrl },
    handBack(mrkdwn, handedBack),
  );
}

/** An API client cannot be handed a message back. Its run keeps why, or the turn before would pass for the result. */
export function tellClient(run: Run, { id, at, author, automatic }: MessageCommand, why: Mrkdwn): Change {
  if (run.origin.kind !== "client" || author.kind === "person" || automatic) return {};
  return {
    run: { clientRequest: { ...run.clientRequest, unsent: { why, wasStopped: at <= (run.stoppedAt ?? 0) } } },
    put: author.kind === "client" ? [note(`unsent:${id}`, clientToldNote(author.name, why))] : [],
  };
}
