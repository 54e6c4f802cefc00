// Version 1 has Slack's names for emoji. Version 2 has GitHub's.
import emoji from "node-emoji";
import type { Forward } from "../../run/messages/quoted-context.js";
import { msOf, type SlackMessage, tsOf } from "../../slack/history.js";
import { nodesOf, stringOf } from "../../slack/reading/read-blocks.js";
import { type Reading, readMessage } from "../../slack/reading/read-message.js";
import type { Post } from "./model/sighting.js";

const POSTED_SUBTYPES = [undefined, "bot_message", "file_share", "thread_broadcast"];
const MAX_FILES = 10;

const ADDRESS_KEYS = ["title_link", "title_url", "video_url", "image_url", "slack_file"];
const EMPHASIS = /[*`~]|\b_|_\b/g;
const LABELLED_LINK = /<[a-z][a-z0-9+.-]{0,20}:[^<>|]{0,4000}\|([^<>]*)>/gi;
/** Whom an alert calls on, and a time that Slack formats, say nothing of which alert it is. */
const CALLS_AND_DATES = /<!(?:here|channel|everyone|subteam\^|date\^)[^<>]*>|(?<![\w@])@(?:here|channel)\b/g;

/** No Switchboard's own post counts, so that two of them cannot set each other off. A file in a thread is a graph. */
export function mayBeAlert(message: SlackMessage): boolean {
  const { ts, thread_ts: threadTs = ts, subtype, bot_id: botId, metadata } = message;
  const isGraph = threadTs !== ts && subtype === "file_share";
  return !!botId && !metadata && POSTED_SUBTYPES.includes(subtype) && !isGraph;
}

/** Our reaction outlasts Redis, and shows that an agent has had the message. */
export function bearsReactionOf(bot: string, { reactions = [] }: SlackMessage): boolean {
  return reactions.some(({ users }) => users.includes(bot));
}

function emojify(text: string): string {
  return text.replace(/(?<!\w):[\w+-]{1,60}:/g, (name) => emoji.get(name));
}

function allTextOf({ text, forwards }: Reading): string {
  return [text, ...forwards.map((forward) => forward.text)].join("\n");
}

/** Without the addresses behind its links, which nobody sees and which differ from one firing to the next. */
function asShown(message: SlackMessage): object {
  return JSON.parse(JSON.stringify(message), (key, value) => {
    if (ADDRESS_KEYS.includes(key) || value?.type === "broadcast" || value?.type === "date") return undefined;
    if (typeof value === "string") return value.replace(LABELLED_LINK, "$1").replace(CALLS_AND_DATES, "");
    return value?.url && value.text ? { ...value, url: undefined } : value;
  });
}

/** `editedTs` is when it was last edited, if it was. */
export function readPost(message: SlackMessage, editedTs = message.edited?.ts): Post {
  const { ts, thread_ts: threadTs = ts, subtype } = message;
  const reading = readMessage(asShown(message));
  const [raw, shown] = [allTextOf(readMessage(message)), emojify(allTextOf(reading))];
  const reply = subtype === "thread_broadcast" ? "broadcast" : "reply";
  return {
    ts,
    threadTs,
    at: Math.max(msOf(ts), msOf(editedTs ?? ts)),
    kind: editedTs ? "edit" : threadTs === ts ? "post" : reply,
    title: emojify(reading.title),
    shown,
    texts: [raw, emojify(raw), shown.replace(EMPHASIS, "")],
    colors: nodesOf(message.attachments).flatMap(({ color }) => stringOf(color) || []),
  };
}

/** What the agent is given. */
export function contentOf(message: SlackMessage, { at }: Post): Forward {
  const reading = readMessage(message);
  return {
    author: message.username ?? message.bot_profile?.name ?? "",
    ts: tsOf(at),
    text: allTextOf(reading),
    files: reading.files.slice(0, MAX_FILES),
  };
}
