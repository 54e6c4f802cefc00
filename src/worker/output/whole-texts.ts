import { type Happening, readThread } from "../../agents/history.js";
import { PRIORITY } from "../../run/delivery.js";
import { note } from "../../run/inbox.js";
import { requireSession } from "../../run/run.js";
import { keyOf } from "../../session/state.js";
import { msOf } from "../../slack/history.js";
import { pieceKey } from "../../slack/reconcile/texts.js";
import { TransferError } from "../../support/errors.js";
import { MB, tooLarge } from "../../support/spool.js";
import type { Item } from "../../view/item.js";
import { NOT_TRANSFERRED } from "../../view/notes.js";
import { notAttachedNote, WHOLE_TEXT_FILE } from "../../view/progress/texts.js";
import { revealDirection } from "../../view/text/escape.js";
import { mask } from "../../view/text/mask.js";
import { wasShared } from "../recovery/read-back.js";
import type { Loop, Owner } from "../runtime/context.js";
import { earliest } from "../runtime/loops.js";
import { attemptShare, causeOfLoss, DONE, landedShare, type Share, type Tries } from "./share-once.js";

/** A mark's name is this, the session thread and the item's key. So a later owner needs no replay to finish. */
const MARK = "whole";
const WANTED = "wanted";
/** An event can be streamed before it is listed. */
const LOOKS = 3;

export interface WholeTexts {
  /** Takes note of an item that Slack is shown, if it is a text that was cut. */
  notice(thread: string, item: Item): void;
  loop: Loop;
}

/** Attaches the whole of each text that is too long for its thread, once, under its last piece. */
export function createWholeTexts(owner: Owner): WholeTexts {
  const { agents, cache, loops, reconciler, signal, timing } = owner;
  const isOwed = (mark: string): boolean => mark.startsWith(`${MARK} `) && cache.marks.get(mark) !== DONE;
  const owed = new Map([...cache.marks.keys()].filter(isOwed).map((mark) => [mark, { looks: 0, nextAt: 0 }]));

  async function read(thread: string, key: string): Promise<string | undefined> {
    const source = { session: requireSession(cache.snapshot.run), thread };
    for await (const happening of readThread(agents, source, { priority: PRIORITY.result, signal }))
      if (keysOf(happening).includes(key)) return happening.text;
    return undefined;
  }

  /** Undefined until the text's last piece is in Slack. */
  async function placeOf(key: string): Promise<Share["thread"] | undefined> {
    await reconciler.lookUp([key]);
    const { channel = "", threadTs, texts } = reconciler.locate(key) ?? {};
    const last = pieceKey(key, (texts?.[key]?.pieces ?? 1) - 1);
    await reconciler.lookUp([last]);
    const isPosted = reconciler.isDone(last);
    return threadTs && isPosted && !cache.snapshot.run.unseen ? { channel, threadTs } : undefined;
  }

  /** False if the session does not list the text yet. */
  async function attach(share: Share, thread: string, key: string): Promise<boolean> {
    const postedAt = msOf(reconciler.locate(key)?.ts ?? "");
    if (wasShared(cache, WHOLE_TEXT_FILE, postedAt) || (await landedShare(owner, share))) return true;
    const text = await read(thread, key);
    if (text === undefined) return false;
    const blob = new Blob([revealDirection(mask(text))]);
    const maxBytes = owner.inForce().config.limits.file_mb * MB;
    if (blob.size > maxBytes) throw tooLarge(maxBytes);
    await attemptShare(owner, share, { title: WHOLE_TEXT_FILE, blob, word: MARK });
    return true;
  }

  /** Returns when to look again, if it is only time that it waits for. */
  async function deliver(mark: string, tries: Tries): Promise<number | undefined> {
    const [, thread = "", key = ""] = mark.split(" ");
    const place = await placeOf(key);
    if (!place) return undefined;
    if (owner.sharedNow() < tries.nextAt) return tries.nextAt;
    let cause: string | undefined;
    try {
      if (!(await attach({ mark, thread: place }, thread, key))) {
        tries.nextAt = owner.sharedNow() + timing.settleMs;
        if (++tries.looks < LOOKS) return tries.nextAt;
        throw new TransferError("unlisted", NOT_TRANSFERRED.unlisted);
      }
    } catch (error) {
      cause = await causeOfLoss(owner, error, tries);
    }
    const put = cause ? [note(`whole:${key}`, notAttachedNote(cause), { about: thread })] : [];
    await cache.change(() => ({ marks: { [mark]: DONE }, put }));
    owed.delete(mark);
    return undefined;
  }

  return {
    notice(thread, { key, unrendered }) {
      if (!unrendered?.source.omitted) return;
      const mark = [MARK, thread, key].join(" ");
      if (!isOwed(mark) || owed.has(mark)) return;
      owed.set(mark, { looks: 0, nextAt: 0 });
      // At once, since a subagent that Slack has all of is never read again.
      loops.spawn(() =>
        cache.change(() => (cache.marks.has(mark) ? undefined : { marks: { [mark]: WANTED } })),
      );
    },
    async loop() {
      const times = [];
      for (const [mark, tries] of owed) times.push(await deliver(mark, tries));
      return earliest(times);
    },
  };
}

/** An item has its event's id for a key, but for advice, which goes by the advisor's thread. */
function keysOf({ event }: Happening): string[] {
  if (event.type === "agent.thread_message_received")
    return [event.id, keyOf.advisor(event.from_session_thread_id)];
  return "id" in event ? [event.id] : [];
}
