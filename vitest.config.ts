import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

/** Files that mostly wait go first, so that the rest can use the cores meanwhile and none is left alone at the end. */
class WaitersFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const rank = ({ moduleId }: TestSpecification) =>
      [
        /\/(story|caps-hold|watching|quick|chaos\.long|demo\.long)\.test/,
        /\/(e2e|features)\//,
        /./,
      ].findIndex((kind) => kind.test(moduleId));
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  plugins: [
    {
      // Otherwise packages such as micromark load their slower development builds, which no user runs.
      name: "no-development-builds",
      configResolved: ({ ssr }) => void Object.assign(ssr.resolve ?? {}, { conditions: ["node"] }),
    },
  ],
  test: {
    include: ["test/**/*.test.ts"],
    // These would take the suite past five minutes on two cores. `npm run test:long` runs them.
    exclude: process.env.LONG ? [] : ["test/**/*.long.test.ts"],
    globalSetup: "test/harness/bundle.ts",
    testTimeout: 180_000,
    hookTimeout: 60_000,
    // End-to-end tests spend much of their time waiting, so several share a core.
    maxWorkers: 5,
    // No test mocks a module, so a worker need load the app only once.
    isolate: false,
    // Ten apps in one process make much garbage, and a larger heap collects it less often.
    execArgv: [
      "--max-semi-space-size=64",
      "--initial-old-space-size=512",
      "--import",
      new URL("test/harness/threads.mjs", import.meta.url).href,
    ],
    maxConcurrency: 10,
    sequence: { sequencer: WaitersFirst },
    expect: { poll: { timeout: 30_000, interval: 100 } },
  },
});
