import type { Surface } from "../content/surface.js";
import type { Message } from "../messages.js";
import type { Channel, Person, World } from "../world.js";

/** A string matches where it occurs in the visible text. */
export type TextPattern = string | RegExp;
export type SurfaceMatcher<T> =
  TextPattern | ((surface: T) => boolean) | { text?: TextPattern; button?: string };

export type MessageMatcher =
  | SurfaceMatcher<Message>
  | {
      text?: TextPattern;
      button?: string;
      channel?: Channel;
      /** A reply in this message's thread; `null` for the channel itself. */
      thread?: Message | null;
      /** Posted later than this message. */
      after?: Message;
      /** The app, unless given. */
      from?: Person;
    };

export function hasText(text: string, pattern: TextPattern): boolean {
  return typeof pattern === "string" ? text.includes(pattern) : text.search(pattern) >= 0;
}

export function matchesSurface<T extends Surface>(surface: T, matcher: SurfaceMatcher<T>): boolean {
  if (typeof matcher === "function") return matcher(surface);
  if (typeof matcher === "string" || matcher instanceof RegExp) return hasText(surface.text, matcher);
  return (
    hasText(surface.text, matcher.text ?? "") && (!matcher.button || surface.buttons.includes(matcher.button))
  );
}

export function matchesMessage(message: Message, matcher: MessageMatcher): boolean {
  const { channel, thread, after, from } = placeOf(matcher);
  return (
    !message.deleted &&
    (from ? message.user === from.id : message.fromApp) &&
    (!channel || message.channel === channel.id) &&
    (thread === undefined || message.threadTs === (thread?.threadTs ?? thread?.ts)) &&
    (!after || message.ts > after.ts) &&
    matchesSurface(message, matcher)
  );
}

function placeOf(matcher: MessageMatcher): Extract<MessageMatcher, { channel?: Channel }> {
  return typeof matcher === "object" && !(matcher instanceof RegExp) ? matcher : {};
}

export function describeMatcher(matcher: MessageMatcher | SurfaceMatcher<never>): string {
  if (typeof matcher !== "object" || matcher instanceof RegExp) return `"${matcher}"`;
  const brief = (_: string, value?: Partial<Message & Channel>): unknown =>
    value instanceof RegExp ? String(value) : (value?.ts ?? value?.name ?? value);
  return JSON.stringify(matcher, brief);
}

export function describeSurface({ text, buttons }: Surface): string {
  const shown = text.length > 600 ? `${text.slice(0, 600)}…` : text;
  return [shown, ...buttons.map((label) => `[${label}]`)].join(" ");
}

/** Messages as Slack lays them out: by channel, with replies under the message that they answer. */
export function transcript(world: World, messages: Message[]): string {
  const nameOf = (id: string): string => world.people.get(id)?.name ?? id;
  const order = ({ channel, threadTs, ts }: Message): string => `${channel} ${threadTs ?? ts} ${ts}`;
  const lines = messages
    .filter(({ deleted }) => !deleted)
    .toSorted((a, b) => (order(a) < order(b) ? -1 : 1))
    .flatMap((message, index, sorted) => {
      const heading =
        sorted[index - 1]?.channel === message.channel
          ? []
          : [`#${world.channels.get(message.channel)?.name}`];
      const audience = message.onlyFor ? ` (only to ${nameOf(message.onlyFor)})` : "";
      const files = message.files.map(({ name }) => ` <file ${name}>`).join("");
      const line = `${nameOf(message.user)}${audience}: ${describeSurface(message)}${files}`;
      const indent = message.threadTs ? "    └ " : "  ";
      return [...heading, indent + line.replaceAll("\n", `\n${" ".repeat(indent.length + 2)}`)];
    });
  return lines.join("\n") || "(no messages)";
}
