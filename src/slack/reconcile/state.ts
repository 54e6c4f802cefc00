import type { Posted, TextFormat, Where } from "../../run/delivery.js";
import type { SharedClock } from "../../run/time.js";
import type { Ledger } from "../../store/ledger.js";
import type { Mutex } from "../../support/async.js";
import type { Timing } from "../../support/timing.js";
import type { Item } from "../../view/item.js";
import type { Rendering } from "../../view/text/render.js";
import type { SlackApi } from "../api.js";
import type { Renderer } from "../render/renderer.js";
import type { PriorityWait } from "./priority-wait.js";

export type Address = Pick<Posted, "channel" | "threadTs">;

export interface ReconcileOptions {
  runId: string;
  slack: SlackApi;
  ledger: Ledger;
  renderer: Renderer;
  timing: Timing;
  sharedNow: SharedClock;
  signal: AbortSignal;
  /** Asked before each post: the messages there that the ledger had lost, and now has again. */
  recall?(address: Address): Promise<Message["posted"][]>;
  /** Runs a task until it succeeds or the signal aborts. */
  persist(task: () => Promise<void>): Promise<void>;
  /** Something was posted or given up on, or there is nothing left to do. */
  onProgress(): void;
  onRefused(item: Item, error: unknown): void;
  /** An item goes as plain text, since it could not be rendered. */
  onUnrendered?(item: Item, error: unknown): void;
  /** A post failed in a way that does not say whether it landed. */
  onDoubt?(error: unknown): void;
}

/** A message that Slack has. */
export interface Message {
  posted: Posted & { ts: string };
  writtenAt: number;
  /** Whether one of its items may differ from what Slack shows. */
  stale: boolean;
  refreshing: boolean;
  waiting: PriorityWait;
  /** Keeps an older edit from landing after a newer one. */
  writing: Mutex;
}

/** What waits to be posted to one Slack thread, in order. */
export interface Lane {
  id: string;
  where: Where;
  /** Item keys, and since when each has waited. */
  queue: Map<string, number>;
  /** A post that may or may not have landed. Nothing follows it until that is known. */
  doubt?: Posted;
  /** Items of a message that Slack refused. Each goes again by itself, so that only the culprit suffers. */
  suspects?: Set<string>;
  draining: boolean;
  /** Whether there has been news since the drain last looked. */
  wanted?: boolean;
  waiting: PriorityWait;
}

/** What is known of one text that an agent wrote. */
export interface TextState {
  /** From the ledger, if an earlier owner began to post it. */
  format?: TextFormat;
  pieces?: number;
  item?: Item;
  rendering?: Rendering;
  /** An earlier owner posted all of it, so it is never rendered. */
  posted?: boolean;
}

/** What posting and editing both work on. */
export interface ReconcileState extends ReconcileOptions {
  items: Map<string, Item>;
  /** Whether an earlier owner has sealed anything. */
  hasSealed: boolean;
  /** By the key of each item that they carry. Of the sealed ones, only those that have been looked up. */
  messages: Map<string, Message>;
  texts: Map<string, TextState>;
  /** Loads the sealed messages that carry these items, and takes those out of their lanes. True if there were any. */
  lookUp(keys: string[]): Promise<boolean>;
  /** Queues an item, or has its message edited. */
  show(item: Item): void;
  /** Takes back an item that has not been posted. */
  withdraw(key: string): void;
  dropPreview(key: string): void;
  /** Records that Slack has this message, and brings it up to date. */
  confirm(posted: Posted & { ts: string }): Promise<void>;
  /** Takes up a message that the ledger had lost, or knew with other items. */
  takeUp(posted: Posted & { ts: string }): Promise<void>;
  /** Drops a message from the ledger, so that its items are posted again. */
  forget(message: Message): Promise<void>;
  /** Gives up on an item that Slack will not take, so that it holds up no other. */
  refuse(item: Item, error: unknown): void;
}
