/** After Redis may have gone backwards, a run's owner reads back from Slack what it has already been shown. */

import { recordFoundLoss } from "../../operations/recovery/after-loss.js";
import type { Services } from "../../operations/services.js";
import { BULK_CALLS } from "../../pacing/rate-limits.js";
import { mergeChanges } from "../../run/change.js";
import { type Posted, PRIORITY } from "../../run/delivery.js";
import { failClosed, holdsAuthority } from "../../run/recovery/fail-closed.js";
import { type CardMemo, cardMemoSchema, grantsOf, isBehind, recallMark } from "../../run/recovery/memos.js";
import { type Shown, shownSince } from "../../run/recovery/shown-since.js";
import { roughlyShared } from "../../run/time.js";
import { keyOf } from "../../session/state.js";
import {
  CLOCK_SKEW_MS,
  msOf,
  type Range,
  readUnlessRefused,
  type SlackMessage,
  tsOf,
  wasDelivered,
} from "../../slack/history.js";
import { type Recalled, recalledFrom } from "../../slack/reconcile/metadata.js";
import type { Address } from "../../slack/reconcile/state.js";
import { FencedError, insistOn, type Lease } from "../../store/lease.js";
import { sleep } from "../../support/async.js";
import type { RunCache } from "../runtime/run-cache.js";

export interface Reading
  extends Pick<Services, "db" | "directory" | "slack" | "people" | "timing" | "sharedNow"> {
  lease: Lease;
  cache: RunCache;
  signal: AbortSignal;
}

interface Found {
  messages: SlackMessage[];
  ours: Recalled[];
}

async function read({ slack, people, lease, cache, signal }: Reading, range: Range): Promise<Found> {
  const { run, calls } = cache.snapshot;
  const priority = calls.size > 0 || run.summary.status === "waiting" ? PRIORITY.request : PRIORITY.answer;
  const loss = lease.era?.loss;
  const inBulk = loss?.stage === "held" && (loss.runs ?? 0) > BULK_CALLS;
  const messages = await readUnlessRefused(slack, range, { priority, signal, inBulk });
  const ours = recalledFrom(messages, range.channel, (await people.identity()).bot_id);
  return { messages, ours: ours.filter((each) => each.run === run.id) };
}

function readPlace(reading: Reading, { channel, threadTs }: Address): Promise<Found> {
  const oldest = tsOf(reading.cache.snapshot.run.createdAt - CLOCK_SKEW_MS);
  return read(reading, { channel, threadTs, oldest });
}

/** The run's card and the thread that it heads or stands in. The ledger may lack the card, or have one since deleted. */
async function readMainThread(reading: Reading, ledger: Posted[]): Promise<Found> {
  const { channel, startedIn, summary } = reading.cache.snapshot.run;
  const known = startedIn ?? ledger.find(({ keys }) => keys.includes(keyOf.runCard))?.ts ?? summary.card;
  const found = known ? await readPlace(reading, { channel, threadTs: known }) : undefined;
  if (found && (startedIn || cardIn(found.ours))) return found;
  const card = cardIn((await readPlace(reading, { channel })).ours);
  return card ? readPlace(reading, { channel, threadTs: card.posted.ts }) : { messages: [], ours: [] };
}

function cardIn(ours: Recalled[]): Recalled | undefined {
  return ours.find(({ posted }) => posted.keys.includes(keyOf.runCard));
}

function cardMemoIn({ ours }: Found): CardMemo | undefined {
  return cardMemoSchema.safeParse(cardIn(ours)?.memos[keyOf.runCard]).data;
}

/** Each post and edit is recorded before it is made, so one that the ledger does not know of proves a loss. */
function isAheadOf(ledger: Posted[], { posted }: Recalled): boolean {
  const entry = ledger.find(({ id }) => id === posted.id);
  if (entry) return !!entry.hash && entry.hash !== posted.hash;
  const isKnown = (key: string): boolean =>
    key.startsWith(keyOf.preview("")) || ledger.some(({ keys }) => keys.includes(key));
  return !posted.keys.every(isKnown);
}

function missingFrom(ledger: Posted[], { ours }: Found): Recalled["posted"][] {
  const isKept = ({ id, hash }: Posted): boolean =>
    ledger.some((entry) => entry.id === id && entry.ts && entry.hash === hash);
  return ours.map(({ posted }) => posted).filter((posted) => !isKept(posted));
}

function shownIn(found: Found, missing: Posted[], bot: string): Shown {
  const { messages, ours } = found;
  return {
    card: missing.some(({ keys }) => keys.includes(keyOf.runCard)) ? cardMemoIn(found) : undefined,
    items: new Map(ours.flatMap(({ posted, memos }) => posted.keys.map((key) => [key, memos[key]]))),
    delivered: messages.filter((message) => wasDelivered(message, bot)).map(({ ts }) => ts),
    files: messages
      .filter(({ user }) => user === bot)
      .flatMap(({ ts, files }) => files.map(({ name }) => ({ name, sharedAt: msOf(ts) }))),
  };
}

/** Does nothing if the run was last owned in this era. It must end before the owner does anything else. */
export async function readBack(reading: Reading): Promise<void> {
  const { lease, cache, directory, people } = reading;
  const { era } = lease;
  const [checkedIn = "0", eraId] = [cache.marks.get(recallMark.era), String(era?.id ?? 0)];
  if (checkedIn === eraId) return;
  const lostAt = era?.loss?.at ?? 0;
  // The last owner's writes may be under way, and the record of them lost.
  await sleep(lostAt + reading.timing.doubtMs - reading.sharedNow(), reading.signal);
  const ledger = await directory.ledgerOf(cache.snapshot.run.id);
  const found = await readMainThread(reading, ledger);

  const isLoss = isBehind(checkedIn, era);
  if (!isLoss && found.ours.some((each) => isAheadOf(ledger, each))) {
    await recordFoundLoss(reading, era);
    throw new FencedError("Slack shows more of the run than Redis holds");
  }
  const missing = isLoss ? missingFrom(ledger, found) : [];
  const shown = shownIn(found, missing, (await people.identity()).user_id);
  await cache.change((snapshot) => {
    const { phase, createdAt } = snapshot.run;
    // The card may merely be behind, so grants that it does not show are dropped with no alarm.
    const isUnshown =
      holdsAuthority(snapshot, lostAt) && cardMemoIn(found)?.grants !== grantsOf(snapshot.run);
    return mergeChanges([
      // Its session may have been created since, so that is looked for first.
      phase.kind === "starting"
        ? { run: { phase: { ...phase, attemptAt: phase.attemptAt ?? roughlyShared(createdAt) } } }
        : {},
      isLoss || isUnshown ? failClosed(snapshot, lostAt) : {},
      isLoss ? shownSince(snapshot, shown, reading.sharedNow()) : {},
    ]);
  });
  // In this order, an owner that dies between them leaves the next one to find all the same again.
  await lease.ledger.save(missing);
  await cache.change(() => ({ marks: { [recallMark.era]: eraId } }));
}

/** For every other place where a run posts: what a loss has hidden there is read before the next post. */
export async function recallPlace(reading: Reading, address: Address): Promise<Recalled["posted"][]> {
  const { lease, cache, directory, signal } = reading;
  const { id, recalledAt, startedIn, summary } = cache.snapshot.run;
  if (!recalledAt) return [];
  const { channel, threadTs } = address;
  const mark = recallMark.lane(recalledAt, channel, threadTs);
  const isMainThread = !!threadTs && threadTs === (startedIn ?? summary.card);
  const isNewThread = !!threadTs && msOf(threadTs) > recalledAt + CLOCK_SKEW_MS;
  if (isMainThread || isNewThread || cache.marks.has(mark)) return [];

  const found = await readPlace(reading, address);
  const missing = missingFrom(await directory.ledgerOf(id), found);
  await insistOn(() => lease.ledger.save(missing), signal);
  await insistOn(() => cache.change(() => ({ marks: { [mark]: "read" } })), signal);
  return missing;
}

/** Whether the thread has a file of this name that was shared since then, by an owner whose record of it is lost. */
export function wasShared({ marks }: RunCache, name: string, sinceMs: number): boolean {
  return Number(marks.get(recallMark.share(name))) >= sinceMs;
}
