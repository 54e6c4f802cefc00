// Bundles the demo page, so that React and the block renderer stay development dependencies.
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

await build({
  absWorkingDir: fileURLToPath(new URL("..", import.meta.url)),
  entryPoints: ["src/sandbox/demo/page/main.tsx", "src/sandbox/demo/page/index.html"],
  outdir: "dist/sandbox/demo/page",
  loader: { ".html": "copy" },
  bundle: true,
  minify: true,
  format: "esm",
  logLevel: "warning",
});
