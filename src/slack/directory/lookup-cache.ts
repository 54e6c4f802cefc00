import { LRUCache } from "lru-cache";

/** How old an answer may be that lets somebody do something. */
export const FRESH_MS = 60_000;
/** A cache's bound. With `max`, it would allocate room for all of its entries at the start. */
export const BOUNDED = { maxSize: 10_000, sizeCalculation: () => 1 };
/** More lookups than this in a minute, and one list is cheaper. */
const SINGLE_LOOKUPS = 5;
/** Lookups that end this soon came from the cache, or as good as. */
const PROMPT_MS = 2_000;
const PASSES = 3;

export interface Lookup<T> {
  (id: string): Promise<T | undefined>;
  isCached(id: string): boolean;
}

/** Callers who ask at the same time share one call. A failure is not kept. */
export function cached<T extends object>(
  load: (id: string) => Promise<T | undefined>,
  ttl = FRESH_MS,
): Lookup<T> {
  const cache = new LRUCache<string, T>({ ...BOUNDED, ttl, fetchMethod: load });
  return Object.assign((id: string) => cache.fetch(id), { isCached: (id: string) => cache.has(id) });
}

/** Notes that `id` is wanted for `asker`, and says whether so many are that they had better be listed. */
export function createDemand(): (asker: string, id: string) => boolean {
  const wanted = new LRUCache<string, Set<string>>({ ...BOUNDED, ttl: FRESH_MS });
  return (asker, id) => {
    const ids = wanted.get(asker) ?? new Set();
    if (ids.size === 0) wanted.set(asker, ids);
    return ids.add(id).size > SINGLE_LOOKUPS;
  };
}

/** One answer can grow old while another is awaited, so slow lookups are made again, from the cache if they can be. */
export async function allFresh<T>(lookUp: () => Promise<T>): Promise<T> {
  for (let pass = 0; pass < PASSES; pass++) {
    const startedAt = performance.now();
    const found = await lookUp();
    if (performance.now() - startedAt < PROMPT_MS) return found;
  }
  throw new Error("Slack's answers grew old faster than they came");
}
