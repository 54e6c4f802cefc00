import type { Feature } from "../feature.js";
import { catchUpOnChannels } from "./catch-up.js";
import { pollPulls } from "./pulls.js";
import { readUpdates } from "./read-updates.js";
import { samples } from "./view.js";
import { wait } from "./wait.js";

/** The tools `wait` and `read_updates`, and what watches pull requests for them. The engine sleeps and wakes a run. */
export const waiting: Feature = {
  tools: { wait, read_updates: readUpdates },
  jobs: [{ name: "pull requests", perMinute: 12, run: pollPulls }],
  samples,
  listen: (inForce, closing) => ({ catchUp: () => void catchUpOnChannels(inForce, closing) }),
};
