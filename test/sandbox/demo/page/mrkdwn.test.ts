import { expect, test } from "vitest";
import { toRichText } from "../../../../src/sandbox/demo/page/blocks/mrkdwn.js";

test.each([
  ["&lt;!here&gt; &amp;lt; snake_case_name 12:30:45", [{ text: "<!here> &lt; snake_case_name 12:30:45" }]],
  [
    "*a _b_* `*c*`",
    [
      { text: "a ", style: { bold: true } },
      { text: "b", style: { bold: true, italic: true } },
      { text: " " },
      { text: "*c*", style: { code: true } },
    ],
  ],
  [
    "_<https://x.test/a_?b&amp;c|d>_",
    [{ type: "link", url: "https://x.test/a_?b&c", text: "d", style: { italic: true } }],
  ],
  ["<@U1><!subteam^S1>:eyes:", [{ user_id: "U1" }, { usergroup_id: "S1" }, { name: "eyes" }]],
])("%s", (mrkdwn, elements) => {
  expect(toRichText(mrkdwn).elements).toMatchObject([{ type: "rich_text_section", elements }]);
});

test("quotes and fences become parts of their own", () => {
  expect(toRichText("a\n> b\n```\n*c*\n```").elements).toMatchObject([
    { type: "rich_text_section" },
    { type: "rich_text_quote", elements: [{ text: "b" }] },
    { type: "rich_text_preformatted", elements: [{ text: "*c*" }] },
  ]);
});
