import type { Snapshot } from "../../run/change.js";
import { nextHeld, waitingReplies } from "../../run/messages/held.js";
import type { MessageCommand } from "../../run/messages/message.js";
import type { Mrkdwn } from "../../run/text.js";
import { label, safe } from "../blocks.js";
import { reveal } from "../text/escape.js";
import { mask } from "../text/mask.js";

/** Open cards may share a message, and then share the room too. */
const ROOM_CHARS = { all: 2_000, least: 200 };
const LINE_CHARS = { name: 16, words: 50 };

/** What an open card says of the held replies. */
export interface HeldOffer {
  /** Literal text. */
  text: string;
  /** The replies that the text quotes in full, which are all that a button may send. */
  ids: string[];
}

/** What a decision takes to the agent for these replies. */
export function wordsOf(replies: MessageCommand[]): string {
  return replies.map((reply) => (reply.text.trim() ? reply.text : inPlaceOfWords(reply))).join("\n");
}

function inPlaceOfWords({ files }: MessageCommand): string {
  const what = files.map(({ name }) => label(name)).join(", ") || "what is quoted";
  return `See ${what} in my next message.`;
}

export function heldOffer({ inbox, calls }: Snapshot): HeldOffer | undefined {
  const next = nextHeld(inbox);
  if (!next[0]) return undefined;
  const roomChars = Math.max(ROOM_CHARS.least, ROOM_CHARS.all / Math.max(1, calls.size));
  const quoted = next.filter((_, index) => fitsIn(roomChars, wordsOf(next.slice(0, index + 1))));
  const name = label(next[0].author.name);
  if (quoted.length === 0)
    return {
      ids: [],
      text: `A reply from ${name} is held. It is too long to show here, and is sent once this is settled.`,
    };

  const subject = quoted.length > 1 ? `${quoted.length} replies from ${name} are` : `A reply from ${name} is`;
  const later = waitingReplies(inbox).length - quoted.length;
  const rest = later > 0 ? `\n${later} more will follow once this is settled.` : "";
  return { ids: quoted.map(({ id }) => id), text: `${subject} held: “${shown(wordsOf(quoted))}”${rest}` };
}

/** The same in one short line, for where a card may not grow. */
export function heldLine(replies: MessageCommand[]): Mrkdwn | undefined {
  const [first] = replies;
  if (!first) return undefined;
  const more = replies.length > 1 ? ` and ${replies.length - 1} more` : "";
  return `💬 Held from ${safe(first.author.name, LINE_CHARS.name)}: “${safe(wordsOf([first]), LINE_CHARS.words)}”${more}`;
}

function shown(words: string): string {
  return reveal(mask(words));
}

function fitsIn(roomChars: number, words: string): boolean {
  return words.length <= roomChars && shown(words).length <= roomChars;
}
