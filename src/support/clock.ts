let offsetMs = 0;

/**
 * Redis's time, for every moment that one process stores and another acts on: deadlines, timers and attempts. It
 * is the host's until Redis contradicts that.
 */
export function sharedNow(): number {
  return Date.now() + offsetMs;
}

/** Corrects the clock by the least that agrees with an answer, so a slow answer does no harm. */
export async function setSharedClock(askMs: () => Promise<number>): Promise<void> {
  const askedAt = Date.now();
  const toldMs = await askMs();
  offsetMs = Math.min(Math.max(offsetMs, toldMs - Date.now()), toldMs - askedAt);
}
