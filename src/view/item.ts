import type { Cut, Priority, Where } from "../run/delivery.js";
import type { Mrkdwn } from "../run/text.js";
import type { Text } from "../session/events.js";
import { excerpt, line } from "./blocks.js";
import type { Content } from "./text/limits.js";
import { renderPlain } from "./text/markdown.js";

/** One thing that Slack should show. Reconcile decides which message carries it. */
export interface Item {
  key: string;
  where: Where;
  priority: Priority;
  /** Whether it has stopped changing, so that it may share a message and be sealed. */
  final: boolean;
  /** A card is never shared or sealed. A request overtakes the backlog. A preview may be skipped. */
  role?: "card" | "request" | "preview";
  /** On a card: the session thread that replies to it are about. */
  thread?: string;
  /** The key of the preview whose place this takes. */
  replaces?: string;
  /** On an agent's text. Reconcile shows its pieces in its stead; `render` gives only the first. */
  unrendered?: Unrendered;
  /** On each of those pieces. */
  pieceOf?: { key: string; cut: Cut };
  /** What its message carries for it in its metadata, to be read back if Redis is lost. */
  memo?(): unknown;
  /** Called as late as possible, so that Slack always gets the newest content. */
  render(): Content;
  /** What it has to say, neither masked nor escaped, for when `render` fails. */
  plain?(): string;
}

/** Where an item goes, and how soon. */
export type Slot = Pick<Item, "key" | "where" | "priority" | "role" | "replaces">;

/** One of our own sentences, which never changes. */
export function finalLine(slot: Slot, mrkdwn: Mrkdwn): Item {
  return { ...slot, final: true, render: () => line(mrkdwn) };
}

export interface Unrendered {
  source: Text;
  /** Whether its frame has more in it than when it may first have been posted. */
  hasGrown?: boolean;
  /** Adds our own words to the rendered source. Each of the results is a piece. */
  frame(contents: Content[]): Content[];
}

const PLAIN_CHARS = 1_500;
const UNRENDERED = "⚠️ This could not be shown properly. The run's transcript has all of it.";

/** The same item, but one that cannot be rendered arrives as plain text, and so holds up no other. */
export function withFallback(item: Item, onError: (error: unknown) => void): Item {
  function attempt<T>(work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      onError(error);
    }
  }
  function asPlain(): Content {
    const words = attempt(() => item.plain?.()) ?? "";
    return renderPlain(`${UNRENDERED}\n${excerpt(words, PLAIN_CHARS)}`)[0] as Content;
  }
  return { ...item, render: () => attempt(item.render) ?? asPlain() };
}
