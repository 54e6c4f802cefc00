import { z } from "zod";
import { alertUpdateSchema } from "../alert.js";
import { type Author, authorSchema } from "../author.js";
import { commandFields, stamp } from "../command.js";
import { rawTextSchema } from "../text.js";
import { type SlackMs, sharedMsSchema } from "../time.js";
import { quotedContextSchema } from "./quoted-context.js";

/** What keeps a session from taking a message. */
export type HoldCause = "call" | "budget";

/** A message goes queued → sending → sent, and then leaves the inbox. So does one that is handed back. */
const stageSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("queued") }),
  /** Queued, and its author has been told why it waits. */
  z.object({ kind: z.literal("held"), by: z.enum(["call", "budget"]) }),
  /** It is unknown whether it has arrived. */
  z.object({ kind: z.literal("sending"), attemptAt: sharedMsSchema }),
  /** The decision on this call record takes the text to the agent, in place of a message. */
  z.object({ kind: z.literal("carried"), by: z.string() }),
  z.object({ kind: z.literal("sent") }),
]);
export type MessageStage = z.output<typeof stageSchema>;

const fileSchema = z.object({
  id: z.string(),
  name: rawTextSchema,
  uploadId: z.string().optional(),
  isImage: z.boolean().optional(),
  /** It came with something that is quoted, and not from the author of the message. */
  isQuoted: z.boolean().optional(),
  /** What Slack heard in a voice or video clip. */
  transcript: z.object({ text: rawTextSchema, isWhole: z.boolean() }).optional(),
  path: z.string().optional(),
  problem: z.string().optional(),
});
export type CarriedFile = z.output<typeof fileSchema>;
export type SlackFile = Pick<CarriedFile, "id" | "name">;

const blockSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: rawTextSchema }),
  z.object({ type: z.literal("image"), source: z.object({ type: z.literal("file"), file_id: z.string() }) }),
]);

const rubricSchema = z.object({
  /** Its name in the config, unless it was given in words. */
  name: rawTextSchema.optional(),
  text: rawTextSchema,
  attempts: z.number().optional(),
});
export type Rubric = z.output<typeof rubricSchema>;

export const messageCommandSchema = z.object({
  ...commandFields,
  type: z.literal("message"),
  author: authorSchema,
  text: rawTextSchema,
  /** The Slack message that it came from, and that message's thread. */
  ts: z.string().optional(),
  threadTs: z.string().optional(),
  /** When that message was last edited, if these are the edit's words. */
  editedTs: z.string().optional(),
  /** The subagent in whose Slack thread it was typed. */
  about: z.string().optional(),
  /** Asks for what the thread said between this ts and the message to go along. */
  contextAfter: z.string().optional(),
  quoted: quotedContextSchema.optional(),
  /** What the run's alert has said since the agent last heard. */
  updates: z.array(alertUpdateSchema).optional(),
  /** All that is quoted, once it has been read. */
  context: z.string().optional(),
  /** Set if that goes as a mounted file, and not in the message. */
  contextFile: fileSchema.optional(),
  files: z.array(fileSchema),
  /** Makes it a goal: its words are the task, and the work is graded against this. */
  rubric: rubricSchema.optional(),
  /** Makes it the goal with this id once more, which only the session's history holds. */
  retryOf: z.string().optional(),
  /** The exact content, fixed before the first attempt so that its echo can be recognised. */
  content: z.array(blockSchema).optional(),
  /** Written by Switchboard on a person's behalf, so never handed back to them. */
  automatic: z.boolean().optional(),
  stage: stageSchema,
});

/** A prompt or a reply, on its way to the session. */
export interface MessageCommand extends z.output<typeof messageCommandSchema> {}

export function setsGoal({ rubric, retryOf }: MessageCommand): boolean {
  return !!(rubric ?? retryOf);
}

/** What its author would have to type to send it again. */
export function asTyped({ rubric, text }: MessageCommand): string {
  if (!rubric) return text;
  const attempts = rubric.attempts ? ` --attempts ${rubric.attempts}` : "";
  return `--rubric ${rubric.name ?? `"${rubric.text}"`}${attempts} ${text}`;
}

export function queuedMessage(author: Author, text: string, at: SlackMs): MessageCommand {
  return { type: "message", ...stamp(at), stage: { kind: "queued" }, author, text, files: [] };
}

export function automaticMessage(author: Author, text: string, at: SlackMs): MessageCommand {
  return { ...queuedMessage(author, text, at), automatic: true };
}
