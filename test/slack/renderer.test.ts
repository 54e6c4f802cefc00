import { afterAll, expect, it } from "vitest";
import { createRenderer } from "../../src/slack/render/renderer.js";
import { createLogger } from "../../src/support/log.js";
import { renderText } from "../../src/view/text/render.js";

const timing = { renderMs: 60_000 };
const logs: string[] = [];
const renderer = createRenderer(timing, createLogger("warn", { write: (line) => logs.push(line) }));
const { signal } = new AbortController();
const sourceOf = (text: string) => ({ text, omitted: 0, redacted: false });
const REPORT = sourceOf("- **a finding**, and `its cause`\n".repeat(200));
/** Seconds of parsing. */
const COSTLY = sourceOf(`[^a]: ${"- ".repeat(3_500)} <!here> ghp_${"a1".repeat(18)}`);

afterAll(renderer.close);

it("renders a long text in a thread, as it would be here", async () => {
  expect(await renderer.render({ runId: "a", source: REPORT, signal })).toEqual(renderText(REPORT));
  expect(logs).toEqual([]);
});

it("gives plain text past the budget, but not for a text that is begun as Markdown", async () => {
  timing.renderMs = 1;
  const late = await renderer.render({ runId: "a", source: COSTLY, signal });
  const begun = await renderer.render({ runId: "a", source: REPORT, format: "markdown", signal });

  expect(late).toMatchObject({ format: "plain", failure: expect.stringContaining("timed out") });
  expect(late.contents.at(-1)?.text).toMatch(/- {2}&lt;!here&gt; ⟨masked⟩$/);
  expect(begun).toEqual(renderText(REPORT));
});

it("keeps no other run waiting behind a backlog, and drops the backlog when its owner stops", async () => {
  timing.renderMs = 300;
  const owner = new AbortController();
  const backlog = Promise.allSettled(
    Array.from({ length: 1_000 }, () =>
      renderer.render({ runId: "a", source: COSTLY, signal: owner.signal }),
    ),
  );
  await renderer.render({ runId: "b", source: REPORT, signal });
  owner.abort();

  expect((await backlog).at(-1)?.status).toBe("rejected");
  expect(logs).toEqual([]);
});
