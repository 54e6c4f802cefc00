import { z } from "zod";
import type { SlackMs } from "../run/time.js";
import type { Calling, SlackApi } from "./api.js";
import { isFinal } from "./errors.js";
import { listAll } from "./pages.js";

const PAGE_MESSAGES = 200;
/** How far our clock and Slack's may differ. */
export const CLOCK_SKEW_MS = 120_000;
export const METADATA_TYPE = "switchboard_message";

export const messageSchema = z.object({
  ts: z.string(),
  thread_ts: z.string().optional(),
  reply_count: z.number().optional().catch(undefined),
  /** The first five who replied. */
  reply_users: z.array(z.string()).optional().catch(undefined),
  edited: z.object({ ts: z.string() }).optional().catch(undefined),
  subtype: z.string().optional(),
  user: z.string().optional(),
  parent_user_id: z.string().optional(),
  bot_id: z.string().nullish(),
  username: z.string().optional(),
  bot_profile: z.object({ name: z.string() }).optional().catch(undefined),
  text: z.string().catch(""),
  blocks: z.array(z.unknown()).optional(),
  attachments: z.array(z.unknown()).optional(),
  files: z.array(z.object({ id: z.string(), name: z.string().catch("file") })).catch([]),
  app_id: z.string().optional().catch(undefined),
  reactions: z
    .array(z.object({ name: z.string(), users: z.array(z.string()) }))
    .optional()
    .catch(undefined),
  metadata: z
    .object({
      event_type: z.literal(METADATA_TYPE),
      event_payload: z.object({
        run: z.string(),
        id: z.string(),
        thread: z.string().optional(),
        entry: z.string().optional(),
      }),
    })
    .optional()
    .catch(undefined),
});

export type SlackMessage = z.infer<typeof messageSchema>;

export interface Range {
  channel: string;
  /** Without it, the channel's top-level messages. */
  threadTs?: string;
  oldest?: string;
  latest?: string;
  /** Stop after one page of this many. */
  limit?: number;
}

export function tsOf(ms: number): string {
  return (ms / 1000).toFixed(6);
}

export function msOf(ts: string): SlackMs {
  return Number(ts) * 1000;
}

export interface Page {
  messages: SlackMessage[];
  /** Set if there are more. */
  cursor?: string;
}

type Listing = { messages?: unknown; response_metadata?: { next_cursor?: string } };

/** A channel comes newest first. A thread comes oldest first, and each of its pages has the parent. */
function list(slack: SlackApi, range: Range, cursor: string | undefined, how: Calling): Promise<Listing> {
  const { threadTs: ts, limit = PAGE_MESSAGES, ...rest } = range;
  const args = { ...rest, cursor, limit, include_all_metadata: true };
  return ts
    ? slack.call("conversations.replies", (web) => web.conversations.replies({ ...args, ts }), how)
    : slack.call("conversations.history", (web) => web.conversations.history(args), how);
}

function messagesIn({ messages }: Listing): SlackMessage[] {
  return z.array(messageSchema).parse(messages ?? []);
}

export async function readPage(...args: Parameters<typeof list>): Promise<Page> {
  const page = await list(...args);
  return { messages: messagesIn(page), cursor: page.response_metadata?.next_cursor || undefined };
}

export async function readMessages(slack: SlackApi, range: Range, how: Calling): Promise<SlackMessage[]> {
  const maxPages = range.limit ? 1 : Infinity;
  const all = await listAll((cursor) => list(slack, range, cursor, how), messagesIn, maxPages);
  return [...new Map(all.map((message) => [message.ts, message])).values()];
}

/** The same, but nothing if Slack refuses for good, as it does for a deleted thread or a channel that the bot has left. */
export function readUnlessRefused(slack: SlackApi, range: Range, how: Calling): Promise<SlackMessage[]> {
  return readMessages(slack, range, how).catch((error) => (isFinal(error) ? [] : Promise.reject(error)));
}

/** The messages among which one posted at `attemptAt` must be, if it landed. */
export function readSince(
  slack: SlackApi,
  { channel, threadTs }: Range,
  attemptAt: number,
  how: Calling,
): Promise<SlackMessage[]> {
  return readMessages(slack, { channel, threadTs, oldest: tsOf(attemptAt - CLOCK_SKEW_MS) }, how);
}

/** Our 👀 outlasts a Redis that was restored from an older snapshot. */
export function wasDelivered({ reactions = [] }: SlackMessage, bot: string): boolean {
  return reactions.some(({ name, users }) => name === "eyes" && users.includes(bot));
}

/** Every other subtype is Slack's own bookkeeping. */
export function isSpoken({ subtype }: SlackMessage): boolean {
  return [undefined, "thread_broadcast", "file_share", "me_message", "bot_message"].includes(subtype);
}
