import type { Config } from "../../config/schema.js";
import { calledOn } from "../../policy/people.js";
import { needsOf, termsOf } from "../../policy/terms.js";
import { runPolicy, toldOfFailure } from "../../policy/unattended.js";
import type { CallRecord } from "../../run/calls/call.js";
import { asRecalled } from "../../run/recovery/recalled-calls.js";
import { sessionOf } from "../../run/run.js";
import { sealedBefore } from "../../run/sealing.js";
import { isEntryShown } from "../../session/history-cut.js";
import { drain, type Entry, keyOf, MAIN } from "../../session/state.js";
import type { ViewContext } from "../../view/context.js";
import { entryItems, noteItem, requestItem, runItem } from "../../view/items.js";
import { forwardedItems } from "../../view/requests/forwarded.js";
import { letInItem } from "../../view/sharing.js";
import type { Loop, Owner } from "../runtime/context.js";
import type { AudienceCheck } from "../session/audience.js";
import type { SessionReader } from "../session/reader.js";
import { type Basis, basisOf, staleEntries } from "./stale-entries.js";
import type { WholeTexts } from "./whole-texts.js";

/** Shows reconcile whatever has changed, and nothing else: the work per event does not grow with the run. */
export function projectionLoop(
  owner: Owner,
  reader: SessionReader,
  wholeTexts: WholeTexts,
  audience: AudienceCheck,
): Loop {
  const { cache, reconciler, state } = owner;
  const config = (): Config => owner.inForce().config;
  const view: ViewContext = {
    get snapshot() {
      return cache.snapshot;
    },
    state,
    get consoleUrl() {
      return config().console_url;
    },
    get raisers() {
      const { run } = cache.snapshot;
      return calledOn(runPolicy(config(), run).budget_raisers, run.requester);
    },
    get toldOfFailure() {
      return toldOfFailure(config(), cache.snapshot.run);
    },
    record: cache.record,
    locate: reconciler.locate,
    needs(record) {
      const { run } = cache.snapshot;
      return needsOf(termsOf(config(), run, record), record.votes, run);
    },
  };
  let shown: Basis = { run: cache.snapshot.run, controlled: [], slotsAreShort: false };
  let runCardBasis = "";
  let offersRevision = 0;
  const isHeldBack = (): boolean => state.subagents.length > 0 && !audience.areSubagentsPlaced();

  async function showRunCard(): Promise<void> {
    const answer = state.threads.get(MAIN)?.said.at(-1);
    if (answer) await reconciler.lookUp([answer.key]);
    const linked = state.subagents.filter(({ id }) => reconciler.locate(keyOf.subagent(id)));
    const answerTs = answer && reconciler.locate(answer.key)?.ts;
    const basis = [cache.snapshot.revision, state.seen.size, linked.length, answerTs].join();
    if (basis !== runCardBasis) reconciler.show(runItem(view));
    runCardBasis = basis;
  }

  function showOffers(): void {
    const { run, revision } = cache.snapshot;
    if (revision !== offersRevision)
      for (const offer of run.letInOffers ?? []) reconciler.show(letInItem(view, offer));
    offersRevision = revision;
  }

  function showEntry(entry: Entry): void {
    const items = entryItems(view, entry);
    items.forEach(reconciler.show);
    for (const item of items) wholeTexts.notice(entry.thread, item);
    if (entry.kind !== "preview" || items.length > 0) return;
    state.entries.delete(entry.key);
    // A final text removes its own preview, once it has taken its place.
    if (!state.entries.has(entry.eventId)) reconciler.dropPreview(entry.key);
  }

  /** Every owner lists the ends of all turns, but of the old ones only those that the ledger holds can change. */
  function mayChange({ kind, thread, at, key }: Entry): boolean {
    return (
      kind !== "turn-end" || thread !== MAIN || at >= sealedBefore(cache.marks) || reconciler.isDone(key)
    );
  }

  const changedEntries = (keys: string[]): Entry[] =>
    keys.flatMap((key) => state.entries.get(key) ?? []).filter(mayChange);

  async function showEntries(): Promise<void> {
    const now = basisOf(cache.snapshot, state);
    for (const key of staleEntries(state, shown, now)) state.changed.entries.add(key);
    if (shown.run.unseen && !now.run.unseen) reconciler.retry();
    shown = now;

    // What changes during the lookup is left for the next pass.
    const keys = [...state.changed.entries];
    await reconciler.lookUp(changedEntries(keys).map(({ key }) => key));
    for (const key of keys) state.changed.entries.delete(key);
    changedEntries(keys)
      .filter((entry) => !reconciler.isSealed(entry.key) && isEntryShown(state, entry, now.run.adoption?.cut))
      .sort((a, b) => a.at - b.at)
      .forEach(showEntry);
  }

  function showRequest(record: CallRecord): void {
    // One that a loss has opened again is about to be settled, and its card is right as it is.
    if (asRecalled(state, cache.marks, record) !== record) return;
    if (!record.silent) reconciler.show(requestItem(view, record));
    forwardedItems(view, record).forEach(reconciler.show);
    const subagent = state.entries.get(keyOf.subagent(record.thread));
    if (reader.ready && subagent && !isHeldBack()) entryItems(view, subagent).forEach(reconciler.show);
  }

  return async () => {
    // Before the replay the run card would lose its subagents.
    if (reader.ready || !sessionOf(cache.snapshot.run)) await showRunCard();
    if (reader.ready && !isHeldBack()) await showEntries();
    const { run, inbox } = cache.snapshot;
    for (const id of run.recalledAt && !reader.ready ? [] : drain(cache.changedRecords)) {
      const record = cache.record(id);
      if (record) showRequest(record);
    }

    showOffers();
    const done: string[] = [];
    for (const command of inbox) {
      if (command.type === "note" && !reconciler.isDone(command.id)) reconciler.show(noteItem(view, command));
      else if (command.type === "note") done.push(command.id);
      else if (command.type === "repost" && reader.ready && (await reconciler.repost(command.ts)))
        done.push(command.id);
    }
    if (done.length > 0) await cache.change(() => ({ done }));
    // Asking to look again keeps the run from resting.
    return isHeldBack() ? owner.sharedNow() + owner.timing.settleMs : undefined;
  };
}
