import { expect, onTestFinished, test, vi } from "vitest";
import { PRIORITY } from "../../src/run/delivery.js";
import { startSlack } from "../../src/sandbox/slack/index.js";
import { keyOf } from "../../src/session/state.js";
import { createSlackApi } from "../../src/slack/api.js";
import { createSlackClient } from "../../src/slack/client.js";
import { fetchFile } from "../../src/slack/files.js";
import { createReconciler } from "../../src/slack/reconcile/reconciler.js";
import { createMetrics } from "../../src/support/metrics.js";
import { TIMING } from "../../src/support/timing.js";
import { section } from "../../src/view/blocks.js";
import { clipFallback } from "../../src/view/text/fallback.js";
import { memoryLedger } from "./memory-ledger.js";

const until = (check) => vi.waitFor(check, { timeout: 15_000, interval: 20 });

/** The reconciler against the stand-in, with its ledger in memory and no pacing. */
async function setUp(ledger = memoryLedger()) {
  const slack = await startSlack();
  const life = new AbortController();
  onTestFinished(() => {
    life.abort();
    return slack.close();
  });
  const pacer = { take: async () => {}, pause: (_, ms) => new Promise((done) => setTimeout(done, ms)) };
  const web = createSlackClient({ token: slack.botToken, apiUrl: slack.apiUrl, fetch });
  const api = createSlackApi({ web, pacer, metrics: createMetrics(), fetch });
  const refused: string[] = [];
  const persist = (task) => task().catch(() => life.signal.aborted || persist(task));
  const reconciler = await createReconciler({
    sharedNow: Date.now,
    runId: "run",
    slack: api,
    ledger,
    timing: { ...TIMING, doubtMs: 0, progressMs: 0 },
    signal: life.signal,
    persist,
    onProgress() {},
    onRefused: (item) => refused.push(item.key),
  });
  const show = (key, text, { where = {}, ...rest } = {}) =>
    reconciler.show({
      key,
      where: { channel: slack.general.id, ...where },
      priority: PRIORITY.request,
      final: false,
      render: () => ({ text, blocks: [section(text.slice(0, 20))] }),
      ...rest,
    });
  /** Each message that is left, after the one that it is under. */
  const shown = () =>
    slack.log
      .filter(({ deleted }) => !deleted)
      .map(({ text, threadTs }) => `${slack.log.find(({ ts }) => ts === threadTs)?.text ?? ""} > ${text}`);
  return { slack, api, show, shown, refused, ana: slack.as(slack.addPerson("ana")) };
}

test("ten questions in one message can all be answered at length", async () => {
  const { slack, show, refused } = await setUp();
  const keys = Array.from({ length: 10 }, (_, index) => `question ${index}`);
  for (const key of keys) show(key, "Which? ".repeat(50), { role: "request" });
  const message = await slack.waitForMessage("Which?");
  for (const key of keys) show(key, `Answered ${key.at(-1)} ${"é".repeat(400)}`, { role: "request" });
  await slack.waitForEdit(message, "Answered 9");
  expect([slack.log.length, message.blocks.length, refused]).toEqual([1, 10, []]);
});

test("a post is not repeated when Redis refuses the record that it landed", async () => {
  let saves = 0;
  const refuseSecond = (effect) => async (args) =>
    ++saves === 2 ? Promise.reject(new Error("OOM")) : effect(args);
  const { slack, show, shown } = await setUp(memoryLedger(new Map(), refuseSecond));
  show("first", "First");
  show("second", "Second");
  await slack.waitForMessage("Second");
  expect(shown()).toEqual([" > First", " > Second"]);
});

test("a table of emoji can be edited", async () => {
  const { slack, show } = await setUp();
  show("table", "Checking");
  const message = await slack.waitForMessage("Checking");
  show("table", `Checked ${"✅ | ".repeat(400)}`);
  await slack.waitForEdit(message, "Checked");
  expect(message.blocks).toHaveLength(1);
});

test.each(["<@U0ANA>", "&amp;"])("a fallback is not cut inside %s", (markup) => {
  const start = "a".repeat(3_994);
  expect(clipFallback(`${start}${markup} and more`)).toBe(`${start}…`);
});

test.each(["update_failed", "org_login_required"])("an edit is made again after %s", async (error) => {
  const { slack, show } = await setUp();
  show("card", "Working");
  const message = await slack.waitForMessage("Working");
  slack.fail("chat.update", { error });
  show("card", "Done");
  expect((await slack.waitForEdit(message, "Done")).history).toHaveLength(2);
});

test.each([false, true])(
  "a card whose mention is deleted heads its own thread (reply lost: %s)",
  async (lost) => {
    const { slack, ana, show, shown } = await setUp();
    const mention = await ana.say("look at this");
    slack.deleteMessage(mention);
    if (lost) slack.fail("chat.postMessage", "store-then-drop");
    show(keyOf.runCard, "Card", { role: "card", where: { underTs: mention.ts } });
    show("answer", "Answer", { where: { underTs: mention.ts } });
    await until(() => expect(shown()).toEqual([" > Card", "Card > Answer"]));
  },
);

test("a reply to a card whose deletion went unheard is taken back, and both are posted again", async () => {
  const { slack, show, shown } = await setUp();
  show(keyOf.runCard, "Card", { role: "card" });
  slack.deleteMessage(await slack.waitForMessage("Card"));
  show("answer", "Answer", { where: { underKey: keyOf.runCard } });
  await until(() => expect(shown()).toEqual([" > Card", "Card > Answer"]));
});

test.each([
  ["https://files-origin.slack.com/a", "the log", 2],
  ["https://acme.slack.com/?redir=a", "files:read", 1],
  ["https://files.slack.com.example/a", "leads out of Slack, to files.slack.com.example", 1],
  ["https://files.slack.com/a", "keeps redirecting", 4],
])("a download that is sent on to %s gives: %s", async (location, outcome, requests) => {
  const { api } = await setUp();
  const first = "https://files.slack.com/a";
  const file = { mimetype: "text/plain", size: 7, url_private_download: first };
  const tokens: string[] = [];
  // No request leaves: these hosts are played by this function.
  const hosts = async (url, { headers }) => {
    tokens.push(headers.authorization);
    return String(url) === first ? Response.redirect(location) : new Response("the log");
  };
  const said = await fetchFile({ ...api, fetch: hosts }, file, 100, new AbortController().signal).then(
    ({ response }) => response.text(),
    (error) => error.message,
  );
  expect(said).toContain(outcome);
  expect(tokens).toEqual(Array(requests).fill(`Bearer ${api.web.token}`));
});
