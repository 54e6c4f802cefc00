import { type NoteCommand, note } from "../run/inbox.js";
import { mentions } from "./words.js";

/** An edit of the card notifies nobody, so a run without a requester says in a new message that it has failed. */
export function failureNotes(id: string, mrkdwn: string, people: string[]): NoteCommand[] {
  return people.length > 0 ? [note(`failed:${id}`, `⚠️ ${mentions(people)} ${mrkdwn}`, { urgent: true })] : [];
}
