import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { TestContext } from "vitest";

/** Runs `switchboard demo` in an empty folder, until it has printed its address. `stop` gives its exit code. */
export async function startDemo(
  { onTestFinished }: Pick<TestContext, "onTestFinished">,
  { words = [] as string[], env = {}, prepare = (_folder: string): unknown => undefined } = {},
) {
  const folder = mkdtempSync(join(tmpdir(), "demo-test-"));
  await prepare(folder);
  const child = spawn(process.execPath, [resolve("dist/cli/main.js"), "demo", ...words], {
    cwd: folder,
    env: { PATH: process.env.PATH, TMPDIR: folder, ...env },
  });
  const exited = once(child, "close").then(([code]) => code);
  const stop = () => child.kill("SIGINT") && exited;
  onTestFinished(async () => {
    await stop();
    rmSync(folder, { recursive: true, force: true });
  });

  let output = "";
  const url = await new Promise<string>((found, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (chunk) => {
        output += chunk;
        const [address] = /http:\/\/127\.0\.0\.1:\d+\/(?= )/.exec(output) ?? [];
        if (address) found(address);
      });
    }
    exited.then(() => reject(new Error(output)), reject);
  });
  return { url, folder, stop, output };
}
