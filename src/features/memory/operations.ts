/** What people do to a channel's memory. A write is audited before it is sent, so that no crash can hide one. */

import { explain, isRefusal } from "../../agents/errors.js";
import { authoriseAmong } from "../../operations/access.js";
import type { Services } from "../../operations/services.js";
import { channelStores } from "../../policy/memory.js";
import type { Reason } from "../../run/refusal.js";
import { Refusal } from "../../support/errors.js";
import { label } from "../../view/blocks.js";
import { deleteMemory, listMemories, readMemory, saveMemory } from "./api.js";
import { type Memory, type MemoryPage, type MemoryRef, whoMayKeepMemory } from "./model.js";
import { MEMORY } from "./view.js";

const MAX_CHARS = 3_000;
const PAGE_MEMORIES = 10;
const AUDITED_CHARS = 200;

/** A person, and the channel whose memory they ask about. */
interface Asker {
  user: string;
  channel: string;
}

/** Returns the channel's stores. */
async function authoriseKeeper(services: Services, { user, channel }: Asker): Promise<[string, ...string[]]> {
  const [first, ...others] = channelStores(services.config, channel).map(({ id }) => id);
  if (!first) throw new Refusal(MEMORY.noStore);
  const keepers = whoMayKeepMemory(services.config, channel);
  if (keepers.length === 0) throw new Refusal(MEMORY.noKeepers);
  await authoriseAmong(services, { channel }, user, keepers, "keepMemory");
  return [first, ...others];
}

/** A button or a form only names a store, which may not be this channel's, or no longer. */
async function authoriseStore(services: Services, asker: Asker, store: string): Promise<void> {
  if (!(await authoriseKeeper(services, asker)).includes(store)) throw new Refusal(MEMORY.otherStore);
}

function audit({ store }: Services, { user, channel }: Asker, outcome: string, text: string): Promise<void> {
  return store.audit({ channel }, { action: "memory", who: user, outcome, text });
}

function refusalFor({ log }: Services, err: unknown, unanswered: Reason): Refusal {
  log.warn({ err }, "a request about a memory failed");
  return new Refusal(isRefusal(err) ? MEMORY.refused(explain(err)) : unanswered, { cause: err });
}

function reading<T>(services: Services, read: Promise<T>): Promise<T> {
  return read.catch((error) => Promise.reject(refusalFor(services, error, MEMORY.unread)));
}

/** Writes to the channel's first store, and returns the memory's path. */
export async function remember(services: Services, asker: Asker, text: string): Promise<string> {
  const [store] = await authoriseKeeper(services, asker);
  if (!text) throw new Refusal(MEMORY.noText);
  if (text.length > MAX_CHARS) throw new Refusal(MEMORY.tooLong(MAX_CHARS));
  const what = label(text, AUDITED_CHARS);
  await audit(services, asker, `remember in ${store}`, what);
  try {
    return await saveMemory(services.agents, store, text);
  } catch (error) {
    const outcome = isRefusal(error) ? "refused" : "unconfirmed";
    await audit(services, asker, `remember ${outcome} in ${store}`, what);
    throw refusalFor(services, error, MEMORY.maybeSaved);
  }
}

/** A number past the last page gives the last. */
export async function memoryPage(services: Services, asker: Asker, wanted: number): Promise<MemoryPage> {
  const { agents } = services;
  const stores = await authoriseKeeper(services, asker);
  const lists = await reading(services, Promise.all(stores.map((store) => listMemories(agents, store))));
  const all = lists.flat().sort((one, other) => other.updatedAt - one.updatedAt);
  const pages = Math.ceil(all.length / PAGE_MEMORIES);
  const number = Math.max(1, Math.min(wanted, pages));
  const shown = all.slice((number - 1) * PAGE_MEMORIES, number * PAGE_MEMORIES);
  const memories = await reading(services, Promise.all(shown.map((ref) => readMemory(agents, ref))));
  return { memories: memories.filter((each) => !!each), number, hasMore: number < pages, total: all.length };
}

export async function openMemory(services: Services, asker: Asker, ref: MemoryRef): Promise<Memory> {
  await authoriseStore(services, asker, ref.store);
  const memory = await reading(services, readMemory(services.agents, ref));
  if (!memory) throw new Refusal(MEMORY.gone);
  return memory;
}

/** Forgets it only as the person saw it. False if Anthropic has not said whether it did. */
export async function forget(
  services: Services,
  asker: Asker,
  seen: Omit<Memory, "content">,
): Promise<boolean> {
  await authoriseStore(services, asker, seen.store);
  const what = `${label(seen.path, AUDITED_CHARS)} (${seen.id})`;
  await audit(services, asker, `forget in ${seen.store}`, what);
  const failure = await deleteMemory(services.agents, seen).then(
    (result) => (result === "deleted" ? undefined : new Refusal(MEMORY[result])),
    (error) => refusalFor(services, error, MEMORY.maybeForgotten),
  );
  if (!failure) return true;
  const isInDoubt = failure.code === MEMORY.maybeForgotten.code;
  await audit(services, asker, `forget ${isInDoubt ? "unconfirmed" : "refused"} in ${seen.store}`, what);
  if (isInDoubt) return false;
  throw failure;
}
