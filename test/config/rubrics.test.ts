import { describe, expect, it } from "vitest";
import { parseConfig } from "../../src/config/parse.js";
import { parseRunArguments } from "../../src/intake/commands/command-line.js";
import { rubricFor } from "../../src/operations/starting/rubric.js";
import { folderWith } from "./folder.js";

const AGENT = "agents: { lead: { id: agent_1, environment: env_1 } }\n";
const load = (files: Record<string, string>, more = "") =>
  parseConfig(`${AGENT}rubrics:\n  safe: rubrics\\safe.md\n${more}`, { folder: folderWith(files) });
const withSafe = (text: string, more?: string) => load({ "rubrics/safe.md": text }, more);

describe("a rubric's file", () => {
  it("reads the same as Windows saves it", () => {
    expect(withSafe("\uFEFF# Safe\r\n- no lock\r\n").rubrics).toEqual({ safe: "# Safe\n- no lock" });
  });

  it("may be as long as the API takes", () => {
    expect(withSafe("é".repeat(262_144)).rubrics.safe).toHaveLength(262_144);
  });

  it.each([
    ["missing", {}, "safe.md does not exist"],
    ["blank", { "rubrics/safe.md": " \r\n" }, "safe.md is empty"],
    ["a folder", { "rubrics/safe.md/x": "x" }, "safe.md cannot be read"],
    ["UTF-16", { "rubrics/safe.md": "a\0b\0" }, "safe.md is not UTF-8"],
    ["too long", { "rubrics/safe.md": "x".repeat(262_145) }, "safe.md has more than the 262,144"],
    ["huge", { "rubrics/safe.md": "x".repeat(2_000_000) }, "safe.md has more than the 262,144"],
  ])("is refused at its line if %s", (_, files, cause) => {
    expect(() => load(files)).toThrow(new RegExp(`switchboard.yml:3: rubrics.safe .*${cause}`));
  });
});

it.each([
  ["rubric: sfe", "names sfe, which is not under rubrics. Did you mean safe?"],
  ["attempts: 2", "attempts goes only with rubric"],
  ["rubric: safe, attempts: 21", "attempts must be at most 20"],
])("a trigger with %s is refused at load", (keys, problem) => {
  const channels = `channels: { C1: { triggers: { look: { reaction: eyes, prompt: Look., ${keys} } } } }`;
  expect(() => withSafe("no lock", channels)).toThrow(problem);
});

describe("a rubric as it is typed", () => {
  function typed(flags: string) {
    const parsed = parseRunArguments(`${flags} go`);
    if ("problem" in parsed) throw new Error(parsed.problem);
    return { ...rubricFor(withSafe("no lock"), parsed), prompt: parsed.prompt };
  }

  it.each([
    ["--rubric SAFE", { name: "SAFE", text: "no lock" }],
    ["—rubric “all tests pass” —attempts 20", { text: "all tests pass", attempts: 20 }],
    ["--rubric 'it doesn’t lock'", { text: "it doesn’t lock" }],
    ['--rubric "it prints "ok" at the end"', { text: 'it prints "ok" at the end' }],
    ["--rubric “it prints “ok””", { text: "it prints “ok”" }],
    ['--rubric "p99 &lt; 200 ms\nno errors"', { text: "p99 < 200 ms\nno errors" }],
    ["--rubric 全部のテストが通る", { text: "全部のテストが通る" }],
  ])("%j", (flags, rubric) => {
    expect(typed(flags)).toEqual({ ...rubric, prompt: "go" });
  });

  it.each([
    ["--rubric all tests pass", "unknown_rubric"],
    ["--rubric constructor", "unknown_rubric"],
    ['--rubric "all tests pass', "needs a value"],
    ["--attempts 2", "attempts_alone"],
    ["--rubric safe --attempts 0", "bad_attempts"],
    ["--rubric safe --attempts 2.5", "bad_attempts"],
  ])("refuses %j", (flags, why) => {
    expect(() => typed(flags)).toThrow(why);
  });
});
