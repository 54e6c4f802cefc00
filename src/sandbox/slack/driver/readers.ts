import type { Call } from "../api/faults.js";
import type { WaitOptions } from "../changes.js";
import { type Message, permalinkOf } from "../messages.js";
import type { Workspace } from "../workspace.js";
import type { Channel } from "../world.js";
import { describeMatcher, type MessageMatcher, matchesMessage, transcript } from "./find.js";

/** What everyone in a channel sees: nothing deleted, nothing ephemeral. */
export interface Readers {
  /** The channel itself, without the replies in its threads. */
  messages(channel: Channel): Message[];
  /** The replies in this message's thread. */
  thread(message: Message): Message[];
  /** Every match, in any channel or thread; by default, all that the app posted. */
  findMessages(matcher?: MessageMatcher): Message[];
  /** The first message that matches, now or after a post or an edit. */
  waitForMessage(matcher: MessageMatcher, options?: WaitOptions): Promise<Message>;
  /** Waits until this very message matches. */
  waitForEdit(message: Message, matcher: MessageMatcher, options?: WaitOptions): Promise<Message>;
  /** The message that an in-Slack link leads to. */
  follow(url: string): Message | undefined;
  permalink(message: Message): string;
  /** A copy that later edits leave alone, like a screen that is out of date. */
  snapshot(message: Message): Message;
  transcript(): string;
}

export function createReaders({ world, messages, changes }: Workspace, calls: Call[]): Readers {
  const matches = (message: Message, matcher: MessageMatcher): boolean =>
    !message.onlyFor && matchesMessage(message, matcher);

  function wait(candidates: Message[], matcher: MessageMatcher, options?: WaitOptions): Promise<Message> {
    const explain = (): string => {
      const refused = calls
        .filter(({ outcome }) => outcome !== "ok")
        .slice(-5)
        .map(({ method, outcome, details }) => `\nNot ok: ${method} ${outcome} ${details.join("; ")}`);
      return `no message matches ${describeMatcher(matcher)}. Slack shows:\n${transcript(world, messages.all)}${refused.join("")}`;
    };
    return changes.until(() => candidates.find((message) => matches(message, matcher)), explain, options);
  }

  return {
    messages: (channel) => messages.topLevel(channel.id),
    thread: ({ channel, ts, threadTs }) => messages.replies({ channel, ts: threadTs ?? ts }),
    findMessages: (matcher = {}) => messages.all.filter((message) => matches(message, matcher)),
    waitForMessage: (matcher, options) => wait(messages.all, matcher, options),
    waitForEdit: (message, matcher, options) => wait([message], matcher, options),
    follow(url) {
      const [, channel = "", seconds, micros] = /\/archives\/(\w+)\/p(\d+)(\d{6})/.exec(url) ?? [];
      return messages.find(channel, `${seconds}.${micros}`);
    },
    permalink: permalinkOf,
    snapshot: (message) => structuredClone(message),
    transcript: () => transcript(world, messages.all),
  };
}
