import { setImmediate } from "node:timers/promises";
import { WebAPIPlatformError } from "@slack/web-api";
import { expect, it } from "vitest";
import { type Posted, PRIORITY, type TextFormat } from "../../src/run/delivery.js";
import { createSlackApi } from "../../src/slack/api.js";
import { createReconciler } from "../../src/slack/reconcile/reconciler.js";
import { oldPostedSchema } from "../../src/store/migration/format-1.js";
import { createMetrics } from "../../src/support/metrics.js";
import { TIMING } from "../../src/support/timing.js";
import { textItem } from "../../src/view/progress/texts.js";
import { type Rendering, renderText } from "../../src/view/text/render.js";
import { memoryLedger } from "./memory-ledger.js";

const metrics = createMetrics();
const timing = { ...TIMING, doubtMs: 0, progressMs: 0 };
const words = (from: number, count: number) => Array.from({ length: count }, (_, at) => `w${from + at}`);
/** Each format cuts it in other places. */
const long = (from: number) =>
  words(from, 24)
    .map((word) => `**${word}**${"<br>".repeat(20)}${"and so on ".repeat(30)}`)
    .join("\n\n");
const TEXTS = ["w0", long(1), "w25", "w26", long(27)];
const ALL = words(0, 51);

const renderings = new Map<string, Rendering>();
function renderOnce(text: string, format: TextFormat): Rendering {
  const rendering = renderings.get(format + text) ?? renderText({ text, omitted: 0 }, format);
  renderings.set(format + text, rendering);
  return rendering;
}

function createOutside() {
  const messages: { ts: string; text: string }[] = [];
  const ledger = new Map<string, Posted>();
  /** How many messages there were as each long text was rendered. */
  const renderedAt: number[] = [];
  let edits = 0;
  /** The bot is out of the channel while that has this many messages. */
  const channel = { removedAt: Infinity };

  /** An owner whose new texts come out in `fresh`, and who dies at the given step. Returns whether it lived. */
  async function own(fresh: TextFormat, lastStep = Infinity) {
    const life = new AbortController();
    const { signal } = life;
    let steps = 0;
    const step = () => {
      if (steps++ === lastStep) life.abort();
      signal.throwIfAborted();
    };
    const act = (effect) => async (args) => {
      step();
      const outcome = effect(structuredClone(args));
      step();
      return outcome;
    };
    const chat = {
      postMessage: act((args) => {
        if (messages.length === channel.removedAt)
          throw new WebAPIPlatformError({ ok: false, error: "not_in_channel" });
        return { ts: String(messages.push({ ...args, ts: String(messages.length + 1) })) };
      }),
      update: act(() => edits++),
    };
    const web = { chat, conversations: { history: act(() => ({ messages })) } } as never;
    const pacer = { take: async () => {}, pause: async () => {} };
    const expectDeath = (error: unknown) => {
      if (!signal.aborted) throw error;
    };
    const reconciler = await createReconciler({
      sharedNow: Date.now,
      runId: "run",
      timing,
      signal,
      slack: createSlackApi({ web, pacer, metrics, fetch }),
      ledger: memoryLedger(ledger, act),
      renderer: {
        async render({ source, format }) {
          if (source.text.length > 100) renderedAt.push(messages.length);
          return renderOnce(source.text, format ?? fresh);
        },
        close: async () => {},
      },
      persist: (task) => task().catch(expectDeath),
      onProgress() {},
      onRefused() {},
    });
    TEXTS.forEach((text, index) => {
      const base = { key: `text${index}`, where: { channel: "C0" }, priority: PRIORITY.answer };
      reconciler.show(textItem(base, "*Lead*", { text, omitted: 0, redacted: false }));
    });
    while (!reconciler.isIdle()) await setImmediate();
    return { lived: !signal.aborted, seal: reconciler.seal };
  }

  const shown = () => messages.flatMap(({ text }) => text.match(/\bw\d+/g) ?? []);
  return { own, shown, channel, messages, ledger, renderedAt, edits: () => edits };
}

it("has a text that each format cuts differently", () => {
  const ends = (format: TextFormat) =>
    renderOnce(long(1), format).contents.map(({ text }) => text.match(/w\d+/g)?.at(-1));
  expect(ends("markdown")).not.toEqual(ends("plain"));
  expect(ends("markdown")).not.toEqual(ends("gfm"));
});

it.each([
  ["as Markdown, for an owner who runs out of time", "markdown", "plain"],
  ["as plain text, for an owner who does not", "plain", "markdown"],
  ["by the first release, whose ledger names no format", "gfm", "markdown"],
] as const)("loses and doubles nothing of a text begun %s", async (_, first, second) => {
  const lives = await Promise.all(
    Array.from({ length: 60 }, async (_, step) => {
      const outside = createOutside();
      const { lived } = await outside.own(first, step);
      if (first === "gfm")
        for (const [id, { texts: _, ...old }] of outside.ledger)
          outside.ledger.set(id, oldPostedSchema.parse(old));
      await outside.own(second);
      expect(outside.shown(), `after a crash at step ${step}`).toEqual(ALL);
      expect(outside.edits()).toBe(0);
      return lived;
    }),
  );
  // Some crash comes too late to happen, so every step has had one.
  expect([lives[0], lives.at(-1)]).toEqual([false, true]);
});

it("posts the rest of a text that Slack cut short, though the run has rested since", async () => {
  const outside = createOutside();
  outside.channel.removedAt = 2;
  await (await outside.own("markdown")).seal();
  expect(outside.shown()).toContain("w1");
  expect(outside.shown()).not.toContain("w24");

  outside.channel.removedAt = Infinity;
  await outside.own("markdown");
  expect(outside.shown()).toEqual(ALL);
});

it("renders a text when its turn comes, packs short ones, and renders none again once it is posted", async () => {
  const outside = createOutside();
  await outside.own("markdown");
  const ahead = (word: string) => outside.messages.findIndex(({ text }) => text.includes(`${word}\n`));
  expect(outside.renderedAt).toEqual([ahead("w1"), ahead("w27")]);
  expect(outside.messages.some(({ text }) => /w25\n.*w26/.test(text))).toBe(true);

  const next = await outside.own("markdown");
  await next.seal();
  expect(outside.renderedAt).toHaveLength(2);
  expect([...outside.ledger.values()].every(({ sealed }) => sealed)).toBe(true);

  await outside.own("markdown");
  expect(outside.shown()).toEqual(ALL);
});
