import type { Priority, Where } from "../run/delivery.js";
import type { Content } from "./text/limits.js";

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
  /** Called as late as possible, so that Slack always gets the newest content. */
  render(): Content;
}
