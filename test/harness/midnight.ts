import { vi } from "vitest";
import { DAY_MS } from "../../src/store/keys.js";

const MARGIN_MS = 45_000;

/** Spend is counted by the UTC day, so a test of it must not straddle midnight. */
export function clearOfMidnight() {
  return vi.waitUntil(() => Date.now() % DAY_MS < DAY_MS - MARGIN_MS, { timeout: 2 * MARGIN_MS });
}
