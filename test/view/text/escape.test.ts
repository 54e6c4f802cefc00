import { describe, expect, it } from "vitest";
import { clip, escapeText, oneLine, reveal } from "../../../src/view/text/escape.js";
import { type Content, fits } from "../../../src/view/text/limits.js";

describe("escaping", () => {
  it("leaves no mention and no disguised link", () => {
    expect(escapeText("<!channel> <@U1> <https://evil.test|bank> &lt;")).toBe(
      "&lt;!channel&gt; &lt;@U1&gt; &lt;https://evil.test|bank&gt; &amp;lt;",
    );
    expect(escapeText("@here @Channel a@heretic.test")).toBe("@\u200Bhere @\u200BChannel a@heretic.test");
    expect(escapeText("https://a.test/\u202Emoc")).toBe("https://a.test/⟨U+202E⟩moc");
  });

  it("clips with a mark and never halves a character", () => {
    expect(clip("abc", 3)).toBe("abc");
    expect(clip("abcd", 3)).toBe("ab…");
    expect(clip("a😀😀", 3)).toBe("a…");
    expect(oneLine(" a\n\tb  c ", 10)).toBe("a b c");
  });

  it("reveals what cannot be seen, and leaves ordinary text alone", () => {
    expect(reveal("a\u202Eb\u200B\u{E0041}\x1b\r\u00A0\uFE0F")).toBe(
      "a⟨U+202E⟩b⟨U+200B⟩⟨U+E0041⟩⟨U+001B⟩⟨U+000D⟩⟨U+00A0⟩⟨U+FE0F⟩",
    );
    expect(reveal("é 日本 ⚠️ 😀\n\t")).toBe("é 日本 ⚠️ 😀\n\t");
  });
});

describe("fits", () => {
  const text = (value: string): Content => ({ text: value, blocks: [] });
  const table: Content = { text: "", blocks: [{ type: "table", rows: [] }] };
  const divider: Content = { text: "", blocks: [{ type: "divider" }] };

  it("counts bytes, with the newlines that join", () => {
    expect(fits([text("é".repeat(2000))])).toBe(true);
    expect(fits([text("é".repeat(1000)), text("é".repeat(1000))])).toBe(false);
  });

  it("counts blocks, tables and JSON", () => {
    expect([50, 51].map((count) => fits(Array(count).fill(divider)))).toEqual([true, false]);
    expect([fits([table]), fits([table, table])]).toEqual([true, false]);
    expect(fits([{ text: "", blocks: [{ type: "markdown", text: "a".repeat(12_000) }] }])).toBe(false);
  });
});
