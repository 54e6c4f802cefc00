import { expect, it } from "vitest";
import { liveText } from "../../src/view/progress/texts.js";
import { renderText } from "../../src/view/text/render.js";

const section = (at: number) =>
  `## 原因 ${at}\n\n**重要：**次 <https://a.test/${at}|the fix> https://a.test/。${"word ".repeat(40)}\n\n` +
  `- a<br>b\n- c\n\n${at % 5 ? "" : "| a |\n|-|\n| b<br>c |\n\n```\nls\n```\n\n"}`;
const REPORT = Array.from({ length: 40 }, (_, at) => section(at)).join("");

// A half-posted text outlives an upgrade. If one of these fails, add a format. `gfm` is from the first release.
it.each([
  ["gfm", [1792, 1501, 1509, 1509, 1509, 1509, 1509, 1214]],
  ["markdown", [1621, 1357, 1365, 1365, 1365, 1365, 1365, 1097]],
  ["plain", [3310, 3280, 3280, 2065]],
] as const)("cuts %s where it always has", (format, lengths) => {
  const { contents } = renderText({ text: REPORT, omitted: 0 }, format);
  expect(contents.map(({ text }) => text.length)).toEqual(lengths);
});

it.each(["markdown", "plain"] as const)("holds back the start of a credential where %s is cut", (format) => {
  const { contents } = renderText({ text: "The key is ghp_a1a1", omitted: 32 }, format);
  expect(contents.map(({ text }) => text)).toEqual(["The key is"]);
});

it("shows fewer of live text's newest words where markup is dense, still formatted", () => {
  expect(liveText("*Lead*", "word ".repeat(1_000)).text.length).toBeGreaterThan(2_400);
  const { text } = liveText("*Lead*", `${"**word** ".repeat(1_000)}end `);
  expect(text).toMatch(/^Lead is writing: … ?(word ){50,80}end$/);
});
