import { type Posted, PRIORITY, type Where } from "../../run/delivery.js";
import { keyOf } from "../../session/state.js";
import { insistOn } from "../../store/lease.js";
import { createMutex } from "../../support/async.js";
import { type Item, withFallback } from "../../view/item.js";
import { refresh } from "./edit.js";
import { drainLane } from "./post.js";
import { admitPreview, deletePreview } from "./preview.js";
import { createPriorityWait } from "./priority-wait.js";
import type { Lane, Message, ReconcileOptions, ReconcileState } from "./state.js";
import { isPostedPiece, showText, textsIn } from "./texts.js";

/** Makes Slack match the items that it is shown, each exactly once, whatever an earlier owner left behind. */
export interface Reconciler {
  show(item: Item): void;
  /** Removes a preview whose final text is not coming. With no key, all that the view no longer has. */
  dropPreview(key?: string): void;
  /** `locate`, `isDone` and `isSealed` know what an earlier owner sealed only once it has been looked up. */
  lookUp(keys: string[]): Promise<unknown>;
  locate(key: string): Posted | undefined;
  /** Whether the item is in Slack, or never will be. */
  isDone(key: string): boolean;
  isSealed(key: string): boolean;
  isIdle(): boolean;
  /** Posts a deleted message again, if people still need it. False while it may be a post that is under way. */
  repost(ts: string): Promise<boolean>;
  /** Tries again what Slack refused. */
  retry(): void;
  /** Puts finished messages out of reach of any later replay. */
  seal(): Promise<void>;
}

export async function createReconciler(options: ReconcileOptions): Promise<Reconciler> {
  const { ledger, signal, slack } = options;
  const [recorded, hasSealed] = await Promise.all([ledger.load(), ledger.hasSealed()]);
  const items = new Map<string, Item>();
  const messages = new Map<string, Message>();
  const lanes = new Map<string, Lane>();
  const refused = new Map<string, Item>();
  /** Previews that are not yet worth posting. */
  const admitting = new Map<string, AbortController>();
  const lookedUp = new Set<string>();
  let tasks = 0;

  const state: ReconcileState = {
    ...options,
    items,
    hasSealed,
    messages,
    lookUp,
    texts: textsIn(recorded),
    show,
    withdraw,
    dropPreview,
    async confirm(posted) {
      await insistOn(() => ledger.save([posted]), signal);
      const message = track(posted, state.sharedNow());
      for (const key of posted.keys) delivered(key);
      freshen(message);
      for (const lane of lanes.values()) if (posted.keys.includes(lane.where.underKey ?? "")) drain(lane);
      options.onProgress();
    },
    takeUp(posted) {
      for (const [key, message] of messages) if (message.posted.id === posted.id) messages.delete(key);
      for (const [key, cut] of textsIn([posted])) state.texts.set(key, { ...state.texts.get(key), ...cut });
      return state.confirm(posted);
    },
    async forget(message) {
      await ledger.remove(message.posted.id);
      for (const key of message.posted.keys) {
        messages.delete(key);
        const item = items.get(key);
        if (item) show(item);
      }
    },
    refuse(item, error) {
      const hasMoved = (items.get(item.key) ?? item).where.channel !== item.where.channel;
      if (hasMoved) return;
      unqueue(item.key);
      items.delete(item.key);
      refused.set(item.key, item);
      if (item.role !== "preview") options.onRefused(item, error);
      options.onProgress();
    },
  };

  function spawn(task: () => Promise<void>): void {
    tasks++;
    void options.persist(task).then(() => {
      if (--tasks === 0) options.onProgress();
    });
  }

  function track(posted: Message["posted"], writtenAt: number): Message {
    const message = {
      posted,
      writtenAt,
      stale: false,
      refreshing: false,
      waiting: createPriorityWait(signal),
      writing: createMutex(),
    };
    for (const key of posted.keys) messages.set(key, message);
    return message;
  }

  async function lookUp(keys: string[]): Promise<boolean> {
    const unknown = hasSealed ? keys.filter((key) => !messages.has(key) && !lookedUp.has(key)) : [];
    if (unknown.length === 0) return false;
    const found = await ledger.findSealed(unknown);
    for (const key of unknown) lookedUp.add(key);
    for (const posted of found) {
      posted.keys.forEach(withdraw);
      track(posted as Message["posted"], 0);
    }
    if (found.length > 0) options.onProgress();
    return found.length > 0;
  }

  function delivered(key: string): void {
    const item = items.get(key);
    const since = unqueue(key);
    if (item && since && item.priority <= PRIORITY.answer)
      slack.metrics.deliveryLag.observe((state.sharedNow() - since) / 1000);
    if (item?.replaces) dropPreview(item.replaces);
  }

  function laneOf(where: Where, id: string): Lane {
    const lane = lanes.get(id) ?? {
      id,
      where,
      queue: new Map(),
      draining: false,
      waiting: createPriorityWait(signal),
    };
    lanes.set(id, lane);
    return lane;
  }

  /** Requests have a lane of their own, which is how they overtake a backlog. */
  function laneFor({ where, role }: Item): Lane {
    return laneOf(where, [where.channel, where.underKey, where.underTs, role === "request"].join(" "));
  }

  function unqueue(key: string): number | undefined {
    const item = items.get(key);
    const queue = item && laneFor(item).queue;
    const since = queue?.get(key);
    queue?.delete(key);
    return since;
  }

  function enqueue(item: Item): void {
    const lane = laneFor(item);
    if (!lane.queue.has(item.key)) lane.queue.set(item.key, state.sharedNow());
    lane.waiting.hurry(item.priority);
    drain(lane);
  }

  function drain(lane: Lane): void {
    lane.wanted = true;
    if (lane.draining) return;
    lane.draining = true;
    spawn(async () => {
      // Yields once, so that the items shown together are seen together.
      await Promise.resolve();
      do {
        lane.wanted = false;
        await drainLane(state, lane);
      } while (lane.wanted);
      lane.draining = false;
    });
  }

  function freshen(message: Message): void {
    message.stale = true;
    if (message.refreshing) return;
    message.refreshing = true;
    spawn(async () => {
      while (message.stale) await refresh(state, message);
      message.refreshing = false;
    });
  }

  function admit(key: string): void {
    const controller = new AbortController();
    admitting.set(key, controller);
    admitPreview(state, AbortSignal.any([controller.signal, signal])).then(
      () => admitting.delete(key) && enqueue(items.get(key) as Item),
      () => {},
    );
  }

  function withdraw(key: string): void {
    admitting.get(key)?.abort();
    admitting.delete(key);
    unqueue(key);
    items.delete(key);
  }

  /** A thread that the view has moved to another channel is posted again there. */
  function leaveIfMoved({ key, where }: Item): void {
    const posted = messages.get(key)?.posted;
    if (!posted || posted.sealed || posted.where.channel === where.channel) return;
    for (const each of posted.keys) messages.delete(each);
    spawn(() => ledger.remove(posted.id));
  }

  function show(item: Item): void {
    const { key } = item;
    leaveIfMoved(item);
    const message = messages.get(key);
    if (message?.posted.sealed) return;
    if (refused.has(key) && refused.get(key)?.where.channel === item.where.channel) {
      refused.set(key, item);
      return;
    }
    refused.delete(key);
    const known = items.get(key);
    if (known && laneFor(known) !== laneFor(item)) unqueue(key);
    items.set(key, item);
    if (item.replaces) (message ? dropPreview : withdraw)(item.replaces);

    if (message) {
      message.waiting.hurry(item.priority);
      freshen(message);
    } else if (item.role !== "preview") enqueue(item);
    else if (!known) admit(key);
  }

  function dropPreview(key?: string): void {
    if (key === undefined) {
      for (const each of [...messages.keys()])
        if (each.startsWith(keyOf.preview("")) && !items.has(each)) dropPreview(each);
      return;
    }
    withdraw(key);
    const message = messages.get(key);
    messages.delete(key);
    if (message) spawn(() => deletePreview(state, message));
  }

  for (const posted of recorded) {
    if (posted.ts) track({ ...posted, ts: posted.ts }, 0);
    else laneOf(posted.where, posted.lane).doubt = posted;
  }
  lanes.forEach(drain);

  return {
    show(item) {
      if (item.unrendered) showText(state, item);
      else show(withFallback(item, (error) => options.onUnrendered?.(item, error)));
    },
    dropPreview,
    lookUp,
    locate: (key) => messages.get(key)?.posted,
    isDone: (key) => messages.has(key) || refused.has(key),
    isSealed: (key) => messages.get(key)?.posted.sealed ?? false,
    isIdle: () => tasks === 0,
    async repost(ts) {
      const message = [...messages.values()].find(({ posted }) => posted.ts === ts);
      if (!message) return tasks === 0;
      const needed = message.posted.keys.some((key) => items.get(key)?.role && !items.get(key)?.final);
      if (needed) await state.forget(message);
      return true;
    },
    retry() {
      const again = [...refused.values()].filter((item) => item.role !== "preview");
      refused.clear();
      again.forEach(show);
    },
    async seal() {
      // A text counts as sealed once its first piece is, and a piece that was refused would then never follow.
      const cutShort = new Set([...refused.values()].map(({ pieceOf }) => pieceOf?.key));
      const isFinished = (key: string): boolean =>
        !cutShort.has(key) && (items.get(key)?.final ?? isPostedPiece(state, key));
      const finished = [...new Set(messages.values())]
        .map(({ posted }) => posted)
        .filter(({ keys, sealed }) => !sealed && keys.every(isFinished));
      for (const posted of finished) posted.sealed = true;
      await insistOn(() => ledger.save(finished), signal);
    },
  };
}
