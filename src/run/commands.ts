import type { Author, Control, MessageCommand, NoteCommand } from "./records.js";

/** What every command has. */
export function stamp(): { id: string; at: number } {
  return { id: crypto.randomUUID(), at: Date.now() };
}

/** `id` becomes the item's key, so a note with a fixed id is posted only once. */
export function note(id: string, text: string, extra: Partial<NoteCommand> = {}): NoteCommand {
  return { type: "note", id: `note:${id}`, at: Date.now(), text, ...extra };
}

export function automaticMessage(author: Author, text: string, at = Date.now()): MessageCommand {
  return { type: "message", ...stamp(), at, author, text, files: [], automatic: true };
}

/** A Stop that no Slack user asked for. */
export function stopBy(name: string): Control {
  return { type: "stop", ...stamp(), by: { id: "", name } };
}
