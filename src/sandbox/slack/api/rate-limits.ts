const WINDOW_MS = 60_000;
const POST_INTERVAL_MS = 1000;
const POST_BURST = 3;
/** At the real rates, a well-paced client's calls may be this late and still pass. */
const JITTER_MS = 1000;

export interface RateLimits {
  /** Takes a slot and gives 0, or gives the seconds until there is one. Only posts name a channel. */
  take(request: { method: string; perMinute: number; channel?: string; atMs: number }): number;
}

export function createRateLimits(timeScale = 1): RateLimits {
  // A machine's delays do not shrink with the scale, so the room for them is given back.
  const graceMs = JITTER_MS - JITTER_MS / timeScale;
  const windowMs = WINDOW_MS / timeScale - graceMs;
  const intervalMs = POST_INTERVAL_MS / timeScale;
  const windows = new Map<string, number[]>();
  // A token bucket, kept as the time at which it will be full again.
  const fullAtMs = new Map<string, number>();

  return {
    take({ method, perMinute, channel, atMs }) {
      const recent = (windows.get(method) ?? []).filter((earlierMs) => earlierMs > atMs - windowMs);
      const oldestMs = recent.at(-perMinute);
      const debtMs = channel ? Math.max(0, (fullAtMs.get(channel) ?? 0) - atMs) : 0;
      const waitMs = Math.max(
        oldestMs === undefined ? 0 : oldestMs + windowMs - atMs,
        debtMs - (POST_BURST - 1) * intervalMs - graceMs,
      );
      if (waitMs > 0) return Math.ceil(waitMs / 1000);
      windows.set(method, [...recent, atMs]);
      if (channel) fullAtMs.set(channel, atMs + debtMs + intervalMs);
      return 0;
    },
  };
}
