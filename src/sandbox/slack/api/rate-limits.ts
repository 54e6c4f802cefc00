const WINDOW_MS = 60_000;
const POST_INTERVAL_MS = 1000;
const POST_BURST = 3;

export interface RateLimits {
  /** Takes a slot and gives 0, or gives the seconds until there is one. Only posts name a channel. */
  take(request: { method: string; perMinute: number; channel?: string; atMs: number }): number;
}

export function createRateLimits(): RateLimits {
  const windows = new Map<string, number[]>();
  // A token bucket, kept as the time at which it will be full again.
  const fullAtMs = new Map<string, number>();

  return {
    take({ method, perMinute, channel, atMs }) {
      const recent = (windows.get(method) ?? []).filter((earlierMs) => earlierMs > atMs - WINDOW_MS);
      const oldestMs = recent.at(-perMinute);
      const debtMs = channel ? Math.max(0, (fullAtMs.get(channel) ?? 0) - atMs) : 0;
      const waitMs = Math.max(
        oldestMs === undefined ? 0 : oldestMs + WINDOW_MS - atMs,
        debtMs - (POST_BURST - 1) * POST_INTERVAL_MS,
      );
      if (waitMs > 0) return Math.ceil(waitMs / 1000);
      windows.set(method, [...recent, atMs]);
      if (channel) fullAtMs.set(channel, atMs + debtMs + POST_INTERVAL_MS);
      return 0;
    },
  };
}
