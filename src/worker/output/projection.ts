import { calledOn } from "../../policy/people.js";
import { needsOf, termsOf } from "../../policy/terms.js";
import { runPolicy, toldOfFailure } from "../../policy/unattended.js";
import { hasEnded, sessionOf } from "../../run/run.js";
import { isEntryShown } from "../../session/history-cut.js";
import { drain, type Entry, keyOf, MAIN } from "../../session/state.js";
import type { ViewContext } from "../../view/context.js";
import { entryItems, noteItem, requestItem, runItem } from "../../view/items.js";
import type { Owner } from "../runtime/context.js";
import type { Loop } from "../runtime/loops.js";
import type { SessionReader } from "../session/reader.js";
import type { WholeTexts } from "./whole-texts.js";

/** Shows reconcile whatever has changed, and nothing else: the work per event does not grow with the run. */
export function projectionLoop(owner: Owner, reader: SessionReader, wholeTexts: WholeTexts): Loop {
  const { config, cache, reconciler, state } = owner;
  const view: ViewContext = {
    get snapshot() {
      return cache.snapshot;
    },
    state,
    get consoleUrl() {
      return config.console_url;
    },
    get raisers() {
      const { run } = cache.snapshot;
      return calledOn(runPolicy(config, run).budget_raisers, run.requester);
    },
    get toldOfFailure() {
      return toldOfFailure(config, cache.snapshot.run);
    },
    record: cache.record,
    locate: reconciler.locate,
    needs(record) {
      const { run } = cache.snapshot;
      return needsOf(termsOf(config, run, record), record.votes, run);
    },
  };
  let shown = cache.snapshot.run;
  /** The subagents that someone has asked to stop or archive. */
  const controlledThreads = (): string[] =>
    cache.snapshot.inbox.flatMap((each) => ("thread" in each ? each.thread : []));
  let controlled: string[] = [];

  let runCardBasis = "";

  function showRunCard(): void {
    const linked = state.subagents.filter(({ id }) => reconciler.locate(keyOf.subagent(id)));
    const answerTs = reconciler.locate(state.threads.get(MAIN)?.said.at(-1)?.key ?? "")?.ts;
    const basis = [cache.snapshot.revision, state.seen.size, linked.length, answerTs].join();
    if (basis !== runCardBasis) reconciler.show(runItem(view));
    runCardBasis = basis;
  }

  function showEntries(): void {
    const { run } = cache.snapshot;
    if (
      hasEnded(run) !== hasEnded(shown) ||
      run.companion !== shown.companion ||
      run.summary.card !== shown.summary.card
    ) {
      for (const key of state.entries.keys()) state.changed.entries.add(key);
    }
    if (shown.unseen && !run.unseen) reconciler.retry();
    for (const thread of new Set([...Object.keys(run.subagents), ...controlled, ...controlledThreads()])) {
      if (
        run.subagents[thread] !== shown.subagents[thread] ||
        controlled.includes(thread) !== controlledThreads().includes(thread)
      )
        state.changed.entries.add(keyOf.subagent(thread)).add(keyOf.advisor(thread));
    }
    if (run.stops !== shown.stops)
      for (const id of state.workflows.keys()) state.changed.entries.add(keyOf.workflow(id));
    controlled = controlledThreads();
    shown = run;

    const entries = drain(state.changed.entries).flatMap((key): Entry[] => {
      const entry = state.entries.get(key);
      return entry && !reconciler.isSealed(key) && isEntryShown(state, entry, run.adoption?.cut)
        ? [entry]
        : [];
    });
    for (const entry of entries.sort((a, b) => a.at - b.at)) {
      const items = entryItems(view, entry);
      items.forEach(reconciler.show);
      for (const item of items) wholeTexts.notice(entry.thread, item);
      if (entry.kind === "preview" && items.length === 0) {
        state.entries.delete(entry.key);
        // A final text removes its own preview, once it has taken its place.
        if (!state.entries.has(entry.eventId)) reconciler.dropPreview(entry.key);
      }
    }
  }

  return async () => {
    const { run, inbox } = cache.snapshot;
    // Before the replay the run card would lose its subagents.
    if (reader.ready || !sessionOf(run)) showRunCard();
    if (reader.ready) showEntries();
    for (const id of drain(cache.changedRecords)) {
      const record = cache.record(id);
      if (!record) continue;
      if (!record.silent) reconciler.show(requestItem(view, record));
      if (reader.ready && state.entries.has(keyOf.subagent(record.thread))) {
        entryItems(view, state.entries.get(keyOf.subagent(record.thread)) as Entry).forEach(reconciler.show);
      }
    }

    const done: string[] = [];
    for (const command of inbox) {
      if (command.type === "note" && !reconciler.isDone(command.id)) reconciler.show(noteItem(view, command));
      else if (command.type === "note") done.push(command.id);
      else if (command.type === "repost" && reader.ready && (await reconciler.repost(command.ts)))
        done.push(command.id);
    }
    if (done.length > 0) await cache.change(() => ({ done }));
    return undefined;
  };
}
