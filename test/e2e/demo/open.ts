import { type Browser, chromium } from "playwright-core";
import { inProcessTurn } from "../../harness/turns.js";
import { startDemo } from "./start.js";

/** Starting Chromium is dear, so a file's tests share one. Each page still has its own cookies and storage. */
let browser: Promise<Browser> | undefined;

/** For `afterAll`. */
export async function closeBrowser() {
  await (await browser)?.close();
  browser = undefined;
}

/** Runs `switchboard demo` in an empty folder, and opens its page in Chromium. */
export const openDemo: typeof openNow = (...given) => inProcessTurn(() => openNow(...given));

async function openNow(...[context, options]: Parameters<typeof startDemo>) {
  const { url, folder, stop, output } = await startDemo(context, options);
  browser ??= chromium.launch({
    executablePath: process.env.CHROMIUM_PATH ?? "/usr/bin/chromium",
    args: ["--disable-gpu", "--disable-quic"],
  });
  const page = await (await browser).newPage({ viewport: { width: 1360, height: 860 } });
  context.onTestFinished(() => page.close());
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
