import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { startDemoPage } from "../../../src/sandbox/demo/server.js";
import { buttons, connectBolt, plain, section, workspace } from "../slack/setup.js";

const LONG_WORD = "x".repeat(120);
const input = (name: string) => ({
  type: "input" as const,
  block_id: name,
  label: plain(name),
  optional: name !== "First",
  element: { type: "plain_text_input" as const, action_id: "text", multiline: true },
});
const longForm = {
  type: "modal" as const,
  title: plain("Long"),
  submit: plain("Save"),
  blocks: ["First", "Second", "Third", "Fourth", "Fifth", "Last"].map(input),
};
const pageOfForm = (page: number) => ({
  type: "modal" as const,
  title: plain("Pages"),
  private_metadata: String(page),
  blocks: [section(`Page ${page}`), section("line\n".repeat(60)), buttons("v", "Next")],
});
const chart = {
  type: "data_visualization",
  title: "Errors",
  chart: { type: "pie", segments: [{ label: "checkout", value: 3 }] },
};
const verdict = (value: string) => ({ text: plain(value), value });
const feedback = {
  type: "context_actions",
  elements: [
    {
      type: "feedback_buttons",
      action_id: "rate",
      positive_button: verdict("Good"),
      negative_button: verdict("Bad"),
    },
  ],
};

async function onAPhone() {
  execFileSync(process.execPath, ["scripts/build-page.mjs"]);
  const { slack, client, ana, channel } = await workspace();
  const ben = slack.addPerson("ben");
  const app = await connectBolt(slack, "http");
  app.action("rate", ({ ack }) => ack());
  app.action("Edit", async ({ ack, body }) => {
    await client.views.open({ trigger_id: body.trigger_id, view: longForm });
    await ack();
  });
  app.action("Read", async ({ ack, body }) => {
    await client.views.open({ trigger_id: body.trigger_id, view: pageOfForm(1) });
    await ack();
  });
  app.action("Next", async ({ ack, body }) => {
    await client.views.update({ view_id: body.view.id, view: pageOfForm(2) });
    await ack();
  });
  const { ts } = await client.chat.postMessage({
    channel,
    text: "Card",
    blocks: [
      section(`${LONG_WORD}\n> https://example.test/${LONG_WORD}`),
      { type: "markdown", text: `\`${LONG_WORD}\`` },
      chart,
    ],
  });
  await client.chat.postMessage({
    channel,
    thread_ts: ts,
    text: "Ask",
    blocks: [buttons("v", "Edit", "Read"), feedback],
  });

  const demo = await startDemoPage({
    slack,
    people: [ana, ben],
    channel: slack.general,
    scripted: true,
    suggestions: [],
  });
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM_PATH ?? "/usr/bin/chromium",
    args: ["--disable-gpu", "--disable-quic"],
  });
  onTestFinished(async () => void (await Promise.all([browser.close(), demo.close()])));
  const page = await browser.newPage({ viewport: { width: 375, height: 667 } });
  await page.goto(demo.url);
  return { slack, ben, page };
}

test("on a phone, the page keeps one's place, drafts and focus, and carries files and reactions", async () => {
  const { slack, ben, page } = await onAPhone();
  const [thread, dialog] = [page.getByRole("complementary"), page.getByRole("dialog")];
  const button = (name: string | RegExp) => page.getByRole("button", { name });
  const hasFocus = (where) => where.and(page.locator(":focus")).waitFor();

  await page.getByRole("img", { name: /checkout|Errors/ }).waitFor();
  expect(await page.locator(".scroller").evaluate((pane) => pane.scrollWidth)).toBeLessThanOrEqual(375);
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await hasFocus(page.getByRole("textbox"));
  await button(new RegExp(ben.realName)).click();
  await page.getByRole("button", { name: ben.realName, pressed: true }).waitFor();
  await button(/1 reply/).click();
  await hasFocus(thread);
  await page.keyboard.press("Shift+Tab");
  await hasFocus(button(ben.realName));
  await page.keyboard.press("Escape");
  await thread.waitFor({ state: "detached" });

  await button(/1 reply/).click();
  await hasFocus(thread);
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await page.keyboard.type("See the log");
  await thread
    .locator("[type=file]")
    .setInputFiles({ name: "app.log", mimeType: "text/plain", buffer: Buffer.from("<b>déjà vu") });
  await button("Remove app.log").waitFor();
  await page.goBack();
  await hasFocus(button(/1 reply/));
  await page.goForward();
  await page.reload();
  await thread.getByRole("button", { name: "Send" }).click();
  await button(/app\.log.*Open/).click();
  await dialog.getByText("<b>déjà vu").waitFor();
  expect(slack.log.at(-1)).toMatchObject({ user: ben.id, text: "See the log", threadTs: slack.log[0].ts });
  await page.keyboard.press("Escape");
  await hasFocus(button(/app\.log.*Open/));

  await button("Edit").first().click();
  await hasFocus(dialog.getByRole("textbox", { name: "First" }));
  await dialog.getByRole("textbox", { name: "Last" }).fill("kept");
  await button("Save").click();
  await hasFocus(dialog.getByRole("textbox", { name: "First" }));
  expect((await dialog.getByRole("alert").boundingBox()).y).toBeGreaterThan(100);
  await page.reload();
  await expect.poll(() => dialog.getByRole("textbox", { name: "Last" }).inputValue()).toBe("kept");
  await page.keyboard.press("Escape");
  await hasFocus(thread);

  await button(/^Read$/).click();
  await button("Next").click();
  expect((await dialog.getByText("Page 2").boundingBox()).y).toBeGreaterThan(0);
  await page.keyboard.press("Escape");
  await dialog.waitFor({ state: "detached" });

  await button("Good").click();
  await page.getByRole("button", { name: "Good", pressed: true }).waitFor();
  await thread.getByRole("button", { name: "React" }).first().click();
  await button("eyes").click();
  await expect.poll(() => slack.log[0].reactions).toEqual([{ name: "eyes", users: [ben.id] }]);

  const own = thread.getByRole("article").filter({ hasText: "See the log" });
  await own.getByRole("button", { name: "Edit" }).click();
  await page.keyboard.type("s");
  await page.keyboard.press("Enter");
  await own.getByText("(edited)").waitFor();
  await own.getByRole("button", { name: "Delete" }).click();
  await dialog.getByRole("button", { name: "Delete" }).click();
  await own.waitFor({ state: "detached" });
  expect(slack.log.at(-1)).toMatchObject({ text: "See the logs", deleted: true });
});
