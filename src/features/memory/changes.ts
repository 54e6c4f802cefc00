import { explain, isBadKey, isRefusal } from "../../agents/errors.js";
import { channelStores } from "../../policy/memory.js";
import { note } from "../../run/inbox.js";
import { hasEnded, type Run, requireSession } from "../../run/run.js";
import { isRunning } from "../../session/progress.js";
import type { SessionState } from "../../session/state.js";
import { type Loop, noteOnce, type Owner, type Pass } from "../../worker/runtime/context.js";
import type { SessionReader } from "../../worker/session/reader.js";
import { listChanges } from "./api.js";
import { memoryChangedNote, memoryUncheckedNote } from "./view.js";

/** A listing may lag, so it is read until this many `settleMs` after an agent has stopped. */
const LAG = 2;
const CHECKED = "memory:checked";
const toldMark = (version: string): string => `memory:${version}`;

/** Differs whenever any agent has stopped again, if only to wait. Undefined until one has. */
function lastStop(run: Run, { threads }: SessionState): string | undefined {
  const stops = [...threads.values()].map(({ statuses }) => statuses.findLast((each) => !isRunning(each)));
  const at = Math.max(0, ...stops.map((status) => status?.at ?? 0));
  if (hasEnded(run)) return `${at} ended`;
  return at > 0 ? String(at) : undefined;
}

/**
 * Tells the thread what the session has written to its memory stores. It goes by the stores' own versions,
 * since no event shows what a shell command wrote.
 */
export function memoriesLoop(owner: Owner, reader: SessionReader): Loop {
  const { cache, state, timing } = owner;
  let round: { after: string; untilMs: number } | undefined;
  let nextAt = 0;

  return async (pass) => {
    const { run } = cache.snapshot;
    if (!run.writableStores?.length || !reader.ready) return undefined;
    const after = lastStop(run, state);
    if (!after || after === cache.marks.get(CHECKED)) return undefined;
    const now = owner.sharedNow();
    if (round?.after !== after) round = { after, untilMs: now + LAG * timing.settleMs };
    if (now < nextAt) return nextAt;

    for (const store of run.writableStores) await check(pass, store);
    nextAt = owner.sharedNow() + timing.settleMs;
    if (now < round.untilMs) return nextAt;
    await cache.change(() => ({ marks: { [CHECKED]: after } }));
    return undefined;
  };
}

async function check(pass: Pass, store: string): Promise<void> {
  try {
    await tellChanges(pass, store);
  } catch (error) {
    // The changes can still be read once the operator has mended the key.
    if (!isRefusal(error) || isBadKey(error)) throw error;
    await noteOnce(pass, `memory:${store}`, memoryUncheckedNote(store, explain(error)));
  }
}

/** The note and the marks are stored in one step, so each change is told once. */
async function tellChanges({ agents, cache, config, signal }: Pass, store: string): Promise<void> {
  const { run } = cache.snapshot;
  const all = await listChanges(agents, { store, session: requireSession(run) }, signal);
  const changes = all.filter(({ id }) => !cache.marks.has(toldMark(id)));
  const [first] = changes;
  if (!first) return;
  const isChannels = channelStores(config, run.channel).some(({ id }) => id === store);
  await cache.change(() => ({
    marks: Object.fromEntries(changes.map(({ id }) => [toldMark(id), "told"])),
    put: [note(toldMark(first.id), memoryChangedNote(store, isChannels, changes))],
  }));
}
