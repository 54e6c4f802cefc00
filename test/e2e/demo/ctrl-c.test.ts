import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";

test("Ctrl-C lets the demo clean up after itself", async () => {
  const folder = mkdtempSync(join(tmpdir(), "demo-test-"));
  const child = spawn(process.execPath, [resolve("dist/cli/main.js"), "demo"], {
    cwd: folder,
    env: { PATH: process.env.PATH, TMPDIR: folder },
  });
  const closed = once(child, "close");
  onTestFinished(() => {
    child.kill("SIGKILL");
    rmSync(folder, { recursive: true, force: true });
  });
  for await (const line of createInterface(child.stdout)) if (line.includes("press Ctrl-C")) break;

  child.kill("SIGINT");
  expect(await closed).toEqual([0, null]);
  expect(readdirSync(folder)).toEqual([]);
});
