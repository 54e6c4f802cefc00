import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { type Browser, chromium } from "playwright-core";
import type { TestContext } from "vitest";
import { inProcessTurn } from "../../harness/turns.js";

/** Starting Chromium is dear, so a file's tests share one. Each page still has its own cookies and storage. */
let browser: Promise<Browser> | undefined;

/** For `afterAll`. */
export async function closeBrowser() {
  await (await browser)?.close();
  browser = undefined;
}

/** Runs `switchboard demo` in an empty folder, and opens its page in Chromium. */
export const openDemo: typeof openNow = (...given) => inProcessTurn(() => openNow(...given));

async function openNow(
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

  browser ??= chromium.launch({
    executablePath: process.env.CHROMIUM_PATH ?? "/usr/bin/chromium",
    args: ["--disable-gpu", "--disable-quic"],
  });
  const page = await (await browser).newPage({ viewport: { width: 1360, height: 860 } });
  onTestFinished(() => page.close());
  const problems: string[] = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("request", (request) => request.url().startsWith(url) || problems.push(request.url()));
  page.setDefaultTimeout(60_000);
  await page.goto(url);

  const thread = page.getByRole("complementary", { name: "Thread" });
  return {
    page,
    thread,
    folder,
    stop,
    output,
    /** Errors in the page, and requests that left it. */
    problems,
    press: (name: string, where = thread) => where.getByRole("button", { name, exact: true }).first().click(),
    async become(name: string) {
      const cast = page.getByRole("group", { name: "Act as" });
      await cast.getByRole("button", { name }).click();
      await cast.getByRole("button", { name, pressed: true }).waitFor();
    },
    async type(text: string) {
      await page.getByLabel("Message #incident").fill(text);
      await page.keyboard.press("Enter");
    },
  };
}
