import { expect, test } from "vitest";
import { parseConfig } from "../../src/config/settings.js";
import { readScript } from "../../src/policy/bash.js";
import type { ToolCall } from "../../src/policy/parts.js";
import { rulingFor } from "../../src/policy/rules.js";

const READS = `{ tool: bash, commands: ["kubectl get", grep, head], allow: true }`;
const DELETES = `{ tool: bash, commands: ["kubectl delete"], deny: "Nothing is deleted." }`;
const ROLLOUTS = `{ tool: bash, commands: ["kubectl rollout"], approvers: [SSRE], approvals: 2 }`;
const ANY = "{ tool: bash, allow: true }";

const configWith = (rules: string[], channel: string[] = []) =>
  parseConfig(`
agents: { lead: { id: agent_1, environment: env_1, rules: [${rules}] } }
channels: { C1: { approvers: [SONCALL], rules: [${channel}] } }`);

const ruling = (rules: string[], call: Partial<ToolCall>, channel?: string[]) =>
  rulingFor(
    configWith(rules, channel),
    { agent: "lead", channel: "C1" },
    { tool: "bash", caller: "Lead", ...call },
  );
const bash = (command: string, rules = [READS, DELETES, ROLLOUTS], channel?: string[]) =>
  ruling(rules, { input: { command } }, channel);

test.each([
  "kubectl get pods",
  "kubectl  get pods -o 'jsonpath={.items[*].metadata.name}' 2>&1 | grep -v \"Running$\" | head -5",
  "kubectl get pods >/dev/null && grep a b || head c; head d\n\n# done\n",
  "'kubectl' \"get\" pods \\\n  --field-selector status.phase!=Running",
  "grep 'kubectl delete; $(reboot)' HEAD~1",
])("%j is allowed", (command) => {
  expect(bash(command)).toEqual({ kind: "allow", rule: "agents.lead.rules[0]" });
});

test.each([
  "kubectl",
  "kubectl getx",
  "Kubectl get",
  "kubectl -x get",
  "'kubectl get'",
  "./grep a",
  "head; reboot",
])("%j asks, since words match whole, in order and in their own case", (command) =>
  expect(bash(command).kind).toBe("ask"),
);

test.each([
  ["substitution", ["head $(head a)", "head `head a`", 'head "$(head a)"', "head <(head a)"]],
  ["expansion", ["head $a", 'head "$a"', "head ~/a", "head a=~", "head {a,b}", "head $((1))", "head $'a'"]],
  ["glob", ["head *", "head a?", "head [ab]"]],
  ["assignment", ["A=1 head", "A=1", "export 'A=1'", "printf -v PATH a"]],
  ["redirect", ["head >a", "head <a", "head 1>&2", "head |& head", "head <<<a", "head <<E\nE", ">/dev/null"]],
  ["background", ["head &"]],
  ["function", ["head() { grep; }"]],
  ["control", ["if head; then head; fi", "(head)", "{ head; }", "! head", "time head"]],
  ["character", ["head a\0", "head a\r", "head a\\"]],
  ["syntax", ["head 'a", "head |", "head(", "head $(head"]],
  ["empty", ["", "# head"]],
  [
    "size",
    [
      "head\n".repeat(300),
      `head ${"a".repeat(1e6)}`,
      "$(".repeat(7_000),
      `${"(".repeat(70)}a;${" )".repeat(70)}`,
    ],
  ],
])("a script with %s is not plain, and asks", (obstacle, commands) => {
  for (const command of commands) {
    expect([command.slice(0, 40), readScript(command).obstacle]).toEqual([command.slice(0, 40), obstacle]);
    expect(bash(command).kind).toBe("ask");
  }
});

test("a call gets the terms of all its parts that ask, or any part's denial", () => {
  expect(bash("kubectl get pods && kubectl rollout undo a; reboot")).toEqual({
    kind: "ask",
    rule: "agents.lead.rules[0] + agents.lead.rules[2] + default",
    quorums: [
      { approvers: ["SSRE"], approvals: 2, selfApproval: true },
      { approvers: ["SONCALL"], approvals: 1, selfApproval: true },
    ],
    batch: false,
    allowance: false,
  });
  expect(bash("kubectl rollout undo a | kubectl delete a")).toEqual({
    kind: "deny",
    rule: "agents.lead.rules[1]",
    reason: "Nothing is deleted.",
  });
});

test("the agent's list and the channel's each have their say on every part", () => {
  expect(bash("head a", [READS], ["{ tool: bash }"]).kind).toBe("ask");
  expect(bash("head a | wc", [READS], ["{ tool: bash, commands: [wc], allow: true }"]).kind).toBe("allow");
  expect(bash("head a; kubectl delete a", [ANY], [DELETES]).kind).toBe("deny");
});

test.each([
  "head $(X a)",
  `head "\${a:-\`X a\`}"`,
  "A=1 X a >out &",
  "f() { for a in b; do X $a; done; }",
  "head <<E\n$(X a)\nE",
  "[[ -n $(X a) ]]",
  "X a\n)",
  "head 'a\nX a",
  `head ${"a".repeat(100_000)}; X a`,
  `${"head\n".repeat(300)}X a`,
  `${"$(".repeat(5_000)}X a${")".repeat(5_000)}`,
])("a restricting rule holds in script %#, where all else is allowed", (template) => {
  const rules = [DELETES, ROLLOUTS, ANY];
  for (const spelling of ["kubectl delete", "k'ube'ctl d\\elete", "$'\\x6bubectl' del\\\nete"])
    expect(
      bash(
        template.replace("X", () => spelling),
        rules,
      ).kind,
    ).toBe("deny");
  expect(bash(template.replace("X", "kubectl rollout"), rules)).toMatchObject({
    quorums: [{ approvals: 2 }],
  });
  expect(bash(template.replace("X", "kubectl get"), rules).kind).toBe("allow");
});

test("a lenient rule for a command does not speak for the rest of a script that is not plain", () => {
  const rules = ["{ tool: bash, commands: [make], allowance: true }", "{ tool: bash, approvers: [SSRE] }"];
  expect(bash("make", rules)).toMatchObject({ quorums: [{ approvers: ["SONCALL"] }], allowance: true });
  expect(bash("make >a", rules)).toMatchObject({ quorums: [{}, { approvers: ["SSRE"] }], allowance: false });
});

test("commands allow only the built-in bash, with no field but a timeout", () => {
  const command = "head a";
  expect(ruling([READS], { input: { command, timeout_ms: 5 } }).kind).toBe("allow");
  for (const call of [
    { server: "remote", input: { command } },
    { tool: "Bash", input: { command } },
    { input: { command, cwd: "/" } },
    { input: { command, restart: true } },
    { input: { restart: true } },
    { input: { command: [command] } },
  ])
    expect(ruling([READS], call).kind).toBe("ask");
  expect(ruling([DELETES], { server: "remote", input: { command: "kubectl delete a" } }).kind).toBe("deny");
});

const OUTPUTS = `{ tool: write, input: { file_path: "/out/*" }, allow: true }`;
const SYSTEM = `{ tool: write, input: { file_path: "/etc/*" }, deny: "Not there." }`;

test("a missing input is allowed by no rule that reads it, and falls under each that restricts", () => {
  expect(ruling([READS], {}).kind).toBe("ask");
  expect(ruling([OUTPUTS], { tool: "write" }).kind).toBe("ask");
  expect(ruling([READS, ROLLOUTS, ANY], {})).toMatchObject({ quorums: [{ approvals: 2 }] });
});

test.each([
  ["/out/a/b.md", "allow"],
  ["//out/./a/../b", "allow"],
  ["/out/../root/a", "ask"],
  ["/out/..", "ask"],
  ["/OUT/a", "ask"],
  ["/outer/a", "ask"],
  [["/out/a"], "ask"],
  ["/out/../etc/passwd", "deny"],
  ["../etc/passwd", "deny"],
  ["/etc/passwd\0/../../out/a", "deny"],
  [`/out/${"a/../".repeat(1_000)}`, "deny"],
])("path %# is ruled on as normalised", (file_path, kind) => {
  expect(ruling([OUTPUTS, SYSTEM], { tool: "write", input: { file_path } }).kind).toBe(kind);
});

test.each([22, true, ["a", "22"], [[22]], { a: { b: true } }, { 22: null }].map((port) => ({ port })))(
  "a restricting rule finds its value in $port, and an allowing one does not",
  ({ port }) => {
    const under = (effect: string, ...later: string[]) =>
      ruling([...["22", "true"].map((text) => `{ input: { port: "${text}" }, ${effect} }`), ...later], {
        tool: "open",
        input: { port },
      });
    expect(under("deny: Never.", "{ allow: true }")).toMatchObject({ kind: "deny", reason: "Never." });
    expect(under("approvals: 2", "{ allow: true }")).toMatchObject({ quorums: [{ approvals: 2 }] });
    expect(under("allow: true").kind).toBe("ask");
    // A lenient rule must not take the place of a stricter one because its value was slipped into a list.
    expect(under("allowance: true", "{ approvals: 2 }")).toMatchObject({
      quorums: [{ approvals: 2 }, { approvals: 1 }],
      allowance: false,
    });
  },
);

test("a value is looked for at any depth, and a path in a list is normalised", () => {
  const kindOf = (file_path: unknown) =>
    ruling([SYSTEM, "{ allow: true }"], { tool: "write", input: { file_path } }).kind;
  expect(kindOf(JSON.parse(`${"[".repeat(50_000)}"/out/../etc/a"${"]".repeat(50_000)}`))).toBe("deny");
  expect([kindOf(["/out/a"]), kindOf(null), kindOf([])]).toEqual(["allow", "allow", "allow"]);
});

test("every listed field must fit, and other text is never rewritten into a match", () => {
  const rule = `{ server: db, input: { name: prod, sql: "SELECT *" }, allow: true }`;
  const query = (input: object) => ruling([rule], { tool: "query", server: "db", input }).kind;
  expect(query({ name: "prod", sql: "SELECT 1", limit: 1 })).toBe("allow");
  expect(query({ sql: "SELECT 1" })).toBe("ask");
  expect(query({ name: "prod", sql: "DROP a --/../SELECT 1" })).toBe("ask");
  const docs = `{ input: { url: "https://a.example/docs/*" }, allow: true }`;
  const fetches = (url: string) => ruling([docs], { tool: "web_fetch", input: { url } }).kind;
  expect(["a", "../a", "%2e%2E/a"].map((end) => fetches(`https://a.example/docs/${end}`))).toEqual([
    "allow",
    "ask",
    "ask",
  ]);
  for (const end of [".\t./a", ".\n./a", "..?a", "..#a", ".. ", "..%2fa", "a%2F..%2F..%2Fb"])
    expect(fetches(`https://a.example/docs/${end}`), end).toBe("ask");
  expect(fetches("https://a.example/docs/v1..v2")).toBe("allow");
});

test("a pattern for the tool does not bring input to bash", () => {
  expect(bash("ls; reboot", [`{ tool: "b*", input: { command: "ls*" }, allow: true }`]).kind).toBe("ask");
});

test.each([
  [`{ tool: Bash, input: { command: "ls*" } }`, /input.*Use commands/],
  [`{ input: { command: "rm*" }, deny: never }`, /input.*Use commands/],
  ["{ tool: write, input: {} }", /must name a field/],
  ["{ tool: write, commands: [ls] }", /commands.*needs tool: bash/],
  ["{ tool: bash, server: remote, commands: [ls] }", /commands.*no server/],
  ["{ read_only: true }", /read_only.*needs tool: bash/],
  ["{ tool: bash, read_only: [grep, awk] }", /read_only.*a list of programs from: basename, cat/],
  ["{ tool: bash, read_only: false }", /read_only.*must be true/],
  ["{ tool: bash, read_only: [] }", /read_only.*a list of programs/],
  ["{ tool: bash, read_only: true, commands: [ls] }", /read_only.*combined with commands/],
  ["{ tool: bash, read_only: true, deny: never }", /read_only.*combined with deny/],
  ["{ tool: bash, commands: [] }", /must list a command/],
  ['{ tool: bash, commands: [" "] }', /must not be empty/],
  ['{ tool: bash, commands: ["rm *"] }', /first words of one command/],
])("the config refuses %s", (rule, message) => {
  expect(() => configWith([rule])).toThrow(message);
});
