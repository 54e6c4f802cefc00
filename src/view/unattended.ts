import { type NoteCommand, note } from "../run/inbox.js";
import type { Mrkdwn } from "../run/text.js";
import { code, safe, safeCause } from "./blocks.js";
import { mentions } from "./words.js";

const MESSAGE_CHARS = 1_000;

/** An edit of the card notifies nobody, so a run without a requester says in a new message that it has failed. */
export function failureNotes(id: string, mrkdwn: Mrkdwn, people: string[]): NoteCommand[] {
  return people.length > 0 ? [note(`failed:${id}`, `⚠️ ${mentions(people)} ${mrkdwn}`, { urgent: true })] : [];
}

export function withMentions(mrkdwn: Mrkdwn, people: string[]): string {
  return `${mentions(people)} ${mrkdwn}`.trimStart();
}

export function refusedPromptNote(cause: string, isUpdate = false): string {
  return `The agent was not sent ${isUpdate ? "the alert's update" : "this run's prompt"}. ${safeCause(cause)} Reply here to tell it what to do.`;
}

/** The thread is told, or the agent would seem to answer nobody. */
export function clientMessageNote(client: string, text: string): string {
  return `API client ${code(client)} writes: ${safe(text, MESSAGE_CHARS)}`;
}

export function clientToldNote(authorName: string, why: Mrkdwn): string {
  return `To ${safe(authorName)}: ${why}`;
}
