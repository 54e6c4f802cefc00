import { rm } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

/**
 * Most of what a spawned command costs is Node finding and reading some thousands of modules, so the tests spawn
 * the same code joined into a few. The tests of the package and the demo, `npm run chaos` and the benchmark use `dist/`.
 */
export async function setup() {
  const root = fileURLToPath(new URL("../..", import.meta.url));
  // As deep as `dist/config/`, from where the package's own files are found.
  const outdir = `${root}.bundle/cli`;
  await rm(outdir, { recursive: true, force: true });
  await build({
    absWorkingDir: root,
    entryPoints: {
      main: "src/cli/main.ts",
      timing: "src/support/timing.ts",
      "config-thread": "src/app/config-thread.ts",
      thread: "src/slack/render/thread.ts",
    },
    outdir,
    bundle: true,
    splitting: true,
    minifyWhitespace: true,
    legalComments: "none",
    format: "esm",
    platform: "node",
    external: ["piscina"],
    banner: {
      js: 'import { createRequire as requireFor } from "node:module"; const require = requireFor(import.meta.url);',
    },
    logLevel: "error",
  });
  process.env.TEST_BUNDLE = outdir;
}
