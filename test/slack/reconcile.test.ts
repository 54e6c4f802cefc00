import { setTimeout } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { type Posted, PRIORITY } from "../../src/run/delivery.js";
import { keyOf } from "../../src/session/state.js";
import { createSlackApi } from "../../src/slack/api.js";
import { createReconciler } from "../../src/slack/reconcile/reconciler.js";
import { createMetrics } from "../../src/support/metrics.js";
import { TIMING } from "../../src/support/timing.js";
import type { Item } from "../../src/view/item.js";
import { memoryLedger } from "./memory-ledger.js";

// Slack and the ledger are kept in memory here, since thousands of crashes would not fit in Slack's rate limits.
const metrics = createMetrics();
const timing = { ...TIMING, doubtMs: 0, progressMs: 0 };
const CARDS = [keyOf.runCard, keyOf.subagent("helper")];
/** An item first appears, then changes, and then is in its last state. */
const LAST_ACT = 2;

interface Part {
  kind: "answer" | "request" | "activity" | "live text";
  under: string;
  from: number;
}

const plays = fc
  .array(
    fc.record({
      kind: fc.constantFrom("answer", "request", "activity", "live text"),
      under: fc.constantFrom(...CARDS),
      from: fc.nat(LAST_ACT),
    }),
    { minLength: 5, maxLength: 8 },
  )
  .map((parts) => parts.toSorted((a, b) => a.from - b.from));

function item(key: string, text: string, rest: Partial<Item>): Item {
  const base = { key, where: { channel: "C0" }, priority: PRIORITY.answer, final: true };
  return { ...base, ...rest, render: () => ({ text, blocks: [] }) };
}

function viewOf(parts: Part[], act: number): Item[] {
  const final = act === LAST_ACT;
  // Cards change and then change back, which a stale hash in the ledger would hide.
  const cards = CARDS.map((key) => item(key, `${key} ${act % 2}`, { role: "card", final: false }));
  const rest = parts.flatMap(({ kind, under, from }, index) => {
    const key = `${kind} ${index}`;
    const where = { channel: "C0", underKey: under };
    const preview = keyOf.preview(key);
    if (act < from) return [];
    if (kind === "answer") return item(key, key, { where });
    if (kind === "activity") return item(key, `${key} ${act}`, { where, final });
    if (kind === "request")
      return item(key, `${key} ${act}`, { where, final, role: "request", priority: PRIORITY.request });
    return final
      ? item(key, key, { where, replaces: preview })
      : item(preview, `${preview} ${act}`, { where, final, role: "preview" });
  });
  return [...cards, ...rest];
}

function createOutside() {
  const messages = new Map<string, { ts: string; text: string; thread_ts?: string }>();
  const ledger = new Map<string, Posted>();
  let posts = 0;

  /** What an owner can do. `step` is passed just before and just after each effect. */
  function through(step: () => void) {
    const act = (effect) => async (args) => {
      await Promise.resolve().then(step);
      const outcome = effect(structuredClone(args));
      await Promise.resolve().then(step);
      return outcome;
    };
    const list = act(({ ts }) => ({
      messages: [...messages.values()].filter((each) => each.thread_ts === ts),
    }));
    const chat = {
      postMessage: act((args) => {
        const ts = String(++posts);
        messages.set(ts, { ...args, ts });
        return { ts };
      }),
      update: act(({ ts, text }) => Object.assign(messages.get(ts) ?? {}, { text })),
      delete: act(({ ts }) => messages.delete(ts)),
    };
    const pacer = { take: async () => {}, pause: async () => {} };
    const web = { chat, conversations: { history: list, replies: list } } as never;
    return {
      slack: createSlackApi({ web, pacer, metrics, fetch }),
      ledger: memoryLedger(ledger, act),
    };
  }

  /** Each line that Slack shows, with the card that it is under. */
  const lines = () =>
    [...messages.values()].flatMap(({ text, thread_ts = "" }) =>
      text.split("\n").map((line) => `${messages.get(thread_ts)?.text.split(" ")[0] ?? ""} > ${line}`),
    );
  return { through, lines };
}

/** One owner shows these views in turn, and dies at the given step. Returns whether it lived. */
async function own(outside: ReturnType<typeof createOutside>, views: Item[][], lastStep = Infinity) {
  const life = new AbortController();
  const { signal } = life;
  let steps = 0;
  const reconciler = await createReconciler({
    sharedNow: Date.now,
    runId: "run",
    timing,
    signal,
    onProgress() {},
    onRefused() {},
    ...outside.through(() => {
      if (steps++ === lastStep) life.abort();
      signal.throwIfAborted();
    }),
    persist: (task) => task().catch(expectDeath),
  });
  function expectDeath(error: unknown) {
    if (!signal.aborted) throw error;
  }
  async function settle(view: Item[]) {
    while (!signal.aborted && !(reconciler.isIdle() && view.every(({ key }) => reconciler.isDone(key))))
      await setTimeout(20);
  }

  for (const view of views) {
    view.forEach(reconciler.show);
    await settle(view);
  }
  reconciler.dropPreview();
  await settle([]);
  await reconciler.seal().catch(expectDeath);
  return !signal.aborted;
}

test("reconcile converges from a crash at any step, and from a second one during recovery", async () => {
  const property = fc.asyncProperty(plays, fc.nat(20), async (parts, secondCrash) => {
    const views = [0, 1, LAST_ACT].map((act) => viewOf(parts, act));
    const last = viewOf(parts, LAST_ACT);
    const expected = last.map(({ where, render }) => `${where.underKey ?? ""} > ${render().text}`);
    const answers = (lines: string[]) =>
      CARDS.map((card) => lines.filter((line) => line.startsWith(`${card} > answer`)));

    async function crashAt(step: number) {
      const outside = createOutside();
      const lived = await own(outside, views, step);
      await own(outside, [last], secondCrash);
      await own(outside, [last]);
      // This one has loaded nothing of what the last one sealed.
      await own(outside, [last]);
      expect(outside.lines().toSorted(), `after a crash at step ${step}`).toEqual(expected.toSorted());
      expect(answers(outside.lines())).toEqual(answers(expected));
      return lived;
    }
    const lives = await Promise.all(Array.from({ length: 200 }, (_, step) => crashAt(step)));
    // Some crash comes too late to happen, so every step has had one.
    expect([lives[0], lives.at(-1)]).toEqual([false, true]);
  });
  await fc.assert(property, { seed: 3, numRuns: 3, endOnFailure: true });
});
