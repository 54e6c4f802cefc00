import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    testTimeout: 180_000,
    hookTimeout: 60_000,
    // End-to-end tests mostly wait on Slack's rate limits, so several share a core.
    maxWorkers: 4,
    // No test mocks a module, so a worker need load the app only once.
    isolate: false,
    maxConcurrency: 10,
    expect: { poll: { timeout: 30_000, interval: 25 } },
  },
});
