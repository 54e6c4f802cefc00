import { expect, it } from "vitest";
import { renderMarkdown } from "../../../src/view/text/markdown.js";

type Node = { text?: string; url?: string; style?: object; elements?: Node[]; rows?: Node[][] };

/** Links in ‹›, and styled text in «». */
function sketch({ text, url, style, elements, rows }: Node): string {
  if (rows) return rows.map((cells) => cells.map(sketch).join("¦")).join("¶");
  if (elements) return elements.map(sketch).join("");
  const words = url ? `‹${url}›` : (text ?? "");
  return style ? `«${words}»` : words;
}

it.each([
  ["See <https://example.com/7|the fix>.", "See the fix (‹https://example.com/7›)."],
  ["<https://a.test/x_(y)|fix>", "fix (‹https://a.test/x_(y)›)"],
  ["<https://evil.test/|https://bank.test>", "https://bank.test (‹https://evil.test/›)"],
  ["<https://a.test/|a](https://b.test) [b>", "a](https://b.test) [b (‹https://a.test/›)"],
  ["<mailto:ana@a.test|Ana>", "Ana (‹mailto:ana@a.test›)"],
  [
    "| a | b |\n|-|-|\n| <https://a.test/1|one> | <https://a.test/2\\|and two> |",
    "a¦b¶one (‹https://a.test/1›)¦and two (‹https://a.test/2›)",
  ],
  ["| a |\n|-|\n| https://a.test/1<br>two<BR/>**three**<br />4 |", "a¶‹https://a.test/1›\ntwo\n«three»\n4"],
  ["one<br>two", "one\ntwo"],
  ["`<https://a.test|x y>` `<br>` `https://a.test。`", "«<https://a.test|x y>» «<br>» «https://a.test。»"],
  ["- a\n  ```\n  <https://a.test|x y><br>\n  ```", "a<https://a.test|x y><br>"],
  ["<#C1|general> <!here|here>", "<#C1|general> <!here|here>"],
  ["**重要：**次の手順、これは**「太字」**です", "«重要：»次の手順、これは«「太字」»です"],
  ["**스크립트(script)**는 ~~旧版。~~新版", "«스크립트(script)»는 «旧版。»新版"],
  ["約~5分、~10分", "約~5分、~10分"],
  ["详见https://a.test/7。然后（https://a.test/8）", "详见‹https://a.test/7›。然后（‹https://a.test/8›）"],
  ["**https://a.test/7**を参照", "«‹https://a.test/7›»を参照"],
  [
    "https://a.test/7에서 https://a.test/wiki/東京",
    "‹https://a.test/7›에서 ‹https://a.test/wiki/%E6%9D%B1%E4%BA%AC›",
  ],
  [
    "[資料](https://a.test/7)を参照。<https://a.test/a。b>",
    "資料 (‹https://a.test/7›)を参照。‹https://a.test/a%E3%80%82b›",
  ],
  ["[a](https://a.test/1)、https://a.test/2。", "a (‹https://a.test/1›)、‹https://a.test/2›。"],
])("shows %j as %j", (markdown, shown) => {
  expect(sketch({ elements: renderMarkdown(markdown).flatMap(({ blocks }) => blocks as Node[]) })).toBe(
    shown,
  );
});
