import { z } from "zod";
import { type PersonActor, personActor } from "../../operations/actor.js";
import type { SlackFile } from "../../run/messages/message.js";
import { type QuotedContext, unlessEmpty } from "../../run/messages/quoted-context.js";
import type { Utterance } from "../../run/messages/talk.js";
import { MAIN } from "../../session/state.js";
import { isSpoken, messageSchema, type SlackMessage } from "../../slack/history.js";
import { decodeSlackText, mentionedUsers } from "../../slack/reading/incoming-text.js";
import { withNames } from "../../slack/reading/names.js";
import { readMessage } from "../../slack/reading/read-message.js";
import { threadLinks } from "../../slack/reading/thread-links.js";
import { onceName } from "../../store/keys.js";
import type { Intake } from "../context.js";
import { withoutMention } from "./addressing.js";

const eventSchema = messageSchema.extend({ channel: z.string() });
const editSchema = z.object({
  subtype: z.literal("message_changed"),
  channel: z.string(),
  ts: z.string(),
  message: messageSchema,
  previous_message: messageSchema,
});

/** A deleted message that has replies is not removed: it is changed into a tombstone. */
const deletionSchema = z
  .union([
    z.object({ subtype: z.literal("message_deleted") }),
    z.object({
      subtype: z.literal("message_changed"),
      message: z.object({ subtype: z.literal("tombstone") }),
    }),
  ])
  .and(z.object({ channel: z.string(), ts: z.string(), previous_message: messageSchema }));

/** A message, from an event or from history. */
export interface Offered extends SlackMessage {
  /** When it was edited or deleted, if it is offered for that reason. */
  editedTs?: string;
  isDeleted?: boolean;
}

export interface Incoming extends Offered {
  /** Empty for a webhook. */
  user: string;
  actor: PersonActor;
  channel: string;
  /** The thread that it is in, or would open. */
  threadTs: string;
  bot: string;
  /** Whether it mentions us, or is in a DM. */
  addressed: boolean;
  /** Without the mention, and still in Slack's wire format. */
  words: string;
  /** One message can come as two events, be redelivered and be found again in history. This name is taken once. */
  once: string;
  /** The same for its edit or deletion, if it is offered for that reason. */
  eventName: string;
  /** Its author has said that it answers no other run. */
  isNewRequest?: boolean;
}

/** The message that an event offers: a new one, or one that has been edited or deleted. */
export function offeredBy(event: unknown): (Offered & { channel: string }) | undefined {
  const deletion = deletionSchema.safeParse(event).data;
  if (deletion)
    return {
      ...deletion.previous_message,
      channel: deletion.channel,
      editedTs: deletion.ts,
      isDeleted: true,
    };
  const edit = editSchema.safeParse(event).data;
  if (!edit) return eventSchema.safeParse(event).data;
  const { channel, ts, message, previous_message: previous } = edit;
  // Slack also reports a link's preview as a change.
  return message.text !== previous.text ? { ...message, channel, editedTs: ts } : undefined;
}

/** Undefined for our own messages, and for those that cannot concern a run. */
export function toIncoming(
  channel: string,
  message: Offered,
  us: { user_id: string; bot_id: string },
): Incoming | undefined {
  const { user = "", ts, thread_ts: threadTs = ts, text, bot_id: botId, editedTs, isDeleted } = message;
  const bot = us.user_id;
  if (!isSpoken(message) || !(user || botId) || user === bot || botId === us.bot_id) return undefined;
  const addressed = channel.startsWith("D") || mentionedUsers(text).includes(bot);
  // A message that has replies names itself as its thread.
  if (!addressed && threadTs === ts) return undefined;
  const words = withoutMention(text, bot);
  const once = onceName.message(channel, ts);
  const eventName = editedTs ? `${once}:${isDeleted ? "deleted" : editedTs}` : once;
  const actor = personActor(user);
  return { ...message, user, actor, channel, threadTs, bot, addressed, words, once, eventName };
}

/** `thread` is the session's thread that its Slack thread shows. An edit counts from when it was made. */
export function utteranceOf({ threadTs, ts, editedTs = ts }: Incoming, thread: string = MAIN): Utterance {
  return { thread, threadTs, ts: editedTs };
}

/** What a person's message gives the agent. */
export async function contentOf(
  intake: Intake,
  incoming: Incoming,
): Promise<{ text: string; files: SlackFile[]; quoted?: QuotedContext }> {
  const { people } = intake;
  const { text, attached, forwards, files } = await withNames(people, (names) => ({
    // Our own name is not worth a lookup.
    ...readMessage(incoming, (id) => (id === incoming.bot ? undefined : names(id))),
    text: decodeSlackText(incoming.words, names),
  }));
  return { text, files, quoted: await withTypedLinks(intake, text, { attached, forwards }) };
}

/** Adds the threads that a person's own words link to. */
export async function withTypedLinks(
  { people }: Intake,
  typed: string,
  quoted: QuotedContext = {},
): Promise<QuotedContext | undefined> {
  return unlessEmpty({ ...quoted, links: threadLinks(typed, (await people.identity()).url) });
}
