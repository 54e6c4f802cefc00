import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    testTimeout: 90_000,
    hookTimeout: 60_000,
    // End-to-end tests mostly wait on Slack's rate limits, so several share a core.
    maxWorkers: 4,
    maxConcurrency: 10,
    expect: { poll: { timeout: 30_000, interval: 25 } },
  },
});
