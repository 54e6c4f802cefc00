import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { Timing } from "../../src/support/timing.js";

/** How many times faster than the real ones the rate limits run, in the app and in both stand-ins. */
export const TIME_SCALE = 10;

/** A lock is a deadline, which a busy machine would miss at the full scale, so it shrinks less. */
export const SCALED = {
  minuteMs: 60_000 / TIME_SCALE,
  lockMs: 4_000,
  stalledMs: 1_000,
  watchMs: 1_000,
  homeMs: 250,
  // A test says when an app reloads, since some run two apps with different configs from one folder.
  configMs: 3_600_000,
};

/** The other waits of an app that runs inside the test, shortened. */
export const BRISK: Partial<Timing> = {
  // Not shortened: a busy machine must not turn an answer into plain text, or move a refusal into a form.
  renderMs: 30_000,
  placeholderMs: 30_000,
  requestMs: 4_000,
  doubtMs: 4_500,
  settleMs: 700,
  progressMs: 600,
};

/** For a test that waits for runs to rest, and in which no agent writes a file: those take a second to be listed. */
export const SOON_AT_REST: Partial<Timing> = { settleMs: 150 };

const DIST = new URL("../../dist/", import.meta.url);
const { TEST_BUNDLE } = process.env;

/** The command that is spawned, and its module of waits. See `bundle.ts`. */
export const BUILT = TEST_BUNDLE
  ? { bin: join(TEST_BUNDLE, "main.js"), timing: pathToFileURL(join(TEST_BUNDLE, "timing.js")) }
  : { bin: fileURLToPath(new URL("cli/main.js", DIST)), timing: new URL("support/timing.js", DIST) };

/** Arguments for Node. The product has no setting for its waits, so others are put in place before it loads. */
export function preloadTiming(timing: Partial<Timing> | undefined, checkout?: string): string[] {
  if (!timing) return [];
  const module = checkout ? pathToFileURL(join(checkout, "dist/support/timing.js")) : BUILT.timing;
  const source = `import { TIMING } from "${module}"; Object.assign(TIMING, ${JSON.stringify(timing)});`;
  return ["--import", `data:text/javascript,${encodeURIComponent(source)}`];
}
