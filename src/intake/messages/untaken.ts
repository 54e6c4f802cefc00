/**
 * A message that was refused or put aside has used up its name, and gets a second one. An edit of it and a button
 * that sends it both take that name, so it goes once whichever comes first.
 */
import { msOf, type Range, readMessages, tsOf } from "../../slack/history.js";
import type { Intake } from "../context.js";
import { type Incoming, toIncoming } from "./incoming.js";

export function secondName(once: string): string {
  return `${once}:mended`;
}

export async function putAside({ directory }: Intake, once: string): Promise<void> {
  await directory.first(`${once}:refused`);
}

export function wasPutAside({ directory }: Intake, once: string): Promise<boolean> {
  return directory.taken(`${once}:refused`);
}

/** A person's messages from `fromTs` on that are still put aside, read from Slack again, under their second names. */
export async function untakenMessages(
  intake: Intake,
  range: Range,
  user: string,
  fromTs: string,
): Promise<Incoming[]> {
  const [messages, us] = await Promise.all([
    readMessages(intake.slack, { ...range, oldest: tsOf(msOf(fromTs) - 1) }, {}),
    intake.people.identity(),
  ]);
  const untaken: Incoming[] = [];
  for (const message of messages) {
    const incoming = message.user === user && !message.bot_id && toIncoming(range.channel, message, us);
    if (!incoming || msOf(message.ts) < msOf(fromTs)) continue;
    const once = secondName(incoming.once);
    if ((await wasPutAside(intake, incoming.once)) && !(await intake.directory.taken(once)))
      untaken.push({ ...incoming, once });
  }
  return untaken;
}
