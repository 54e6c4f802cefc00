import { z } from "zod";
import { commandFields } from "./command.js";
import { type Control, controlSchema } from "./controls/control.js";
import { type MessageCommand, messageCommandSchema } from "./messages/message.js";
import { type Mrkdwn, mrkdwnSchema } from "./text.js";
import { updateSchema } from "./waiting/wait.js";

/** A line for Slack that follows from no session event. It leaves the inbox once it is posted. */
const noteSchema = z.object({
  ...commandFields,
  type: z.literal("note"),
  text: mrkdwnSchema,
  /** A user to tell by DM, instead of the run's thread. */
  to: z.string().optional(),
  /** The subagent in whose Slack thread to say it. */
  about: z.string().optional(),
  /** With a channel as `to`: the message to say it under. */
  underTs: z.string().optional(),
  urgent: z.boolean().optional(),
});
export type NoteCommand = z.output<typeof noteSchema>;

/** One of our messages has been deleted. */
const repostSchema = z.object({ ...commandFields, type: z.literal("repost"), ts: z.string() });

export const commandSchema = z.discriminatedUnion("type", [
  messageCommandSchema,
  controlSchema,
  noteSchema,
  repostSchema,
  updateSchema,
]);

/** Something in a run's inbox, for its owner to do. */
export type Command = z.output<typeof commandSchema>;

/** `id` becomes the item's key, so a note with a fixed id is posted only once. */
export function note(id: string, text: Mrkdwn, extra: Partial<NoteCommand> = {}): NoteCommand {
  return { type: "note", id: `note:${id}`, at: Date.now(), text, ...extra };
}

export function isControl(command: Command): command is Control {
  return "by" in command;
}

export function isUnsent(command: Command): command is MessageCommand {
  return command.type === "message" && command.stage.kind !== "sent";
}
