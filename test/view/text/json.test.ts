import fc from "fast-check";
import { expect, it } from "vitest";
import { describeInput, inputPreview, targetOf } from "../../../src/view/text/tool-input.js";

it("shows a page of Markdown as literal text, after every field", () => {
  const input = { body: '## Cause\n\nThe "orders" index.', repo: "api", labels: [], draft: true };
  expect(inputPreview("create_issue", input)).toEqual({
    text: [
      "{",
      '  "body": ⟨text 1⟩,',
      '  "repo": "api",',
      '  "labels": [],',
      '  "draft": true',
      "}",
      "",
      "⟨text 1⟩",
      "│ ## Cause",
      "│ ",
      '│ The "orders" index.',
    ].join("\n"),
    cut: false,
    masked: false,
  });
});

it("lets no value pass for another field: the input can be read back from what is shown", () => {
  const forgeries = ["\n", "\n\n", "⟨text 1⟩", "⟨text 2⟩", "│ ", '"', '"repo": "x",', "}", "\\", " ", "a"];
  const text = fc.array(fc.constantFrom(...forgeries)).map((parts) => parts.join(""));
  const value = fc.oneof(text, fc.array(text), fc.dictionary(text, text), fc.integer());

  function readBack(shown: string): unknown {
    const [fields = "", ...texts] = shown.split(/\n\n⟨text \d+⟩\n│ /);
    const quoted = (_: string, number: number) => JSON.stringify(texts[number - 1]?.replaceAll("\n│ ", "\n"));
    return JSON.parse(fields.replace(/⟨text (\d+)⟩(?=,?$)/gm, quoted));
  }
  fc.assert(
    fc.property(fc.dictionary(text, value), (input) => {
      expect(readBack(describeInput("post", input))).toEqual(input);
    }),
    { seed: 1, numRuns: 200 },
  );
});

it("spells out other line breaks, which have no margin", () => {
  expect(describeInput("post", { body: "a\nb\rc\u2028d" })).toContain("│ b⟨U+000D⟩c⟨U+2028⟩d");
});

it("still masks a credential that is known by its field's name, or is in a text", () => {
  const input = { Authorization: "Bearer abcdefgh\n", body: `key:\nghp_${"a1".repeat(18)}` };
  expect(inputPreview("post", input).text).not.toMatch(/abcdefgh|a1a1/);
});

it.each([
  ["a nested string", { files: [{ content: `ghp_${"a".repeat(5_000_000)}; reboot` }] }],
  ["many values", { ids: Array.from({ length: 500_000 }, (_, at) => at) }],
  ["many levels", JSON.parse(`${'{"a":'.repeat(20_000)}1${"}".repeat(20_000)}`)],
])("marks the cut in an input that is huge by %s", (_, input) => {
  expect(inputPreview("post", input)).toMatchObject({ cut: true, text: expect.stringMatching(/\(cut\)$/) });
  expect(targetOf("post", input)).toMatch(/^\{"/);
});
