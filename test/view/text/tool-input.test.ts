import { describe, expect, it } from "vitest";
import {
  codeBlocks,
  describeInput,
  inputPages,
  inputPreview,
  targetOf,
} from "../../../src/view/text/tool-input.js";

const TOKEN = `ghp_${"a1".repeat(18)}`;
const textOf = (block: unknown) =>
  (block as { elements: [{ elements: [{ text: string }] }] }).elements[0].elements[0].text;

describe("a call's target", () => {
  it.each([
    ["bash", { command: `ls <a>\nrm\u202E ${TOKEN}` }, "ls <a> ⏎ rm⟨U+202E⟩ ⟨masked⟩"],
    ["bash", { restart: true }, "restart"],
    ["grep", { path: "/src", pattern: "orders" }, "orders"],
    ["web_fetch", { url: "https://a.test" }, "https://a.test"],
    ["page", { team: "sre" }, '{"team":"sre"}'],
    ["ping", {}, ""],
    ["bash", { command: "a".repeat(500) }, `${"a".repeat(119)}…`],
  ])("of %s", (tool, input, target) => {
    expect(targetOf(tool, input)).toBe(target);
  });
});

describe("what will run", () => {
  it.each([
    ["bash", { command: `echo ${TOKEN}\u200B` }, `echo ${TOKEN}⟨U+200B⟩`],
    ["bash", { command: "ls", restart: true, "a\nb": "c\nd" }, '# restart: true\n# a\\nb: "c\\nd"\nls'],
    ["bash", { command: ["ls"] }, '{\n  "command": [\n    "ls"\n  ]\n}'],
    ["write", { file_path: "/a", content: "b\n" }, "/a\n\nb\n"],
    [
      "write",
      { file_path: "/a\nb", content: "c" },
      '{\n  "file_path": ⟨text 1⟩,\n  "content": "c"\n}\n\n⟨text 1⟩\n│ /a\n│ b',
    ],
    [
      "edit",
      { file_path: "/a", old_string: "x\ny", new_string: "x\nz", replace_all: true },
      "# replace_all: true\n/a\n\n  x\n- y\n+ z",
    ],
    ["page", undefined, "{}"],
  ])("%s %j", (tool, input, description) => {
    expect(describeInput(tool, input)).toBe(description);
  });
});

describe("the preview and the pages", () => {
  it("shows a short input whole, masked", () => {
    expect(inputPreview("bash", { command: `echo ${TOKEN}` })).toEqual({
      text: "echo ⟨masked⟩",
      cut: false,
      masked: true,
    });
    expect(inputPreview("bash", { command: "ls\u200B" })).toEqual({
      text: "ls⟨U+200B⟩",
      cut: false,
      masked: false,
    });
  });

  it.each([
    ["2,900 characters", "<&".repeat(1450)],
    ["31 lines", `${"a\n".repeat(30)}b`],
    ["a credential that masks down to little", `ghp_${"a".repeat(20_000)}; reboot`],
    ["5 MB", "line 😀\n".repeat(640_000)],
  ])("marks the cut in %s, and pages through all of it", (_, command) => {
    const { text, cut } = inputPreview("bash", { command });
    expect(cut).toBe(true);
    expect(text).toMatch(/… \(cut\)$/);
    expect(text.length).toBeLessThanOrEqual(1500);
    expect(text.split("\n").length).toBeLessThanOrEqual(30);

    const { length, at } = inputPages("bash", { command });
    const pages = Array.from({ length }, (_, page) => at(page));
    expect(pages.every((page) => page.length <= 10_000)).toBe(true);
    expect(pages.join("") === command).toBe(true);
    expect(
      codeBlocks(pages[0] ?? "")
        .map(textOf)
        .join(""),
    ).toBe(pages[0]);
  });

  it("spells out what is invisible on a page", () => {
    expect(inputPages("bash", { command: `${"a".repeat(10_000)}\u202Eb` }).at(1)).toBe("⟨U+202E⟩b");
  });

  it("shows every line of an edit that changes too much to compare", () => {
    const input = { file_path: "/a", old_string: `${"x\n".repeat(300)}x`, new_string: "y" };
    expect(describeInput("edit", input)).toBe(`/a\n\n${"- x\n".repeat(301)}+ y`);
  });
});
