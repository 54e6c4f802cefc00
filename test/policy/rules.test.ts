import fc from "fast-check";
import { expect, test } from "vitest";
import { parseConfig } from "../../src/config/settings.js";
import { fits } from "../../src/policy/names.js";
import type { ToolCall } from "../../src/policy/parts.js";
import { rulingFor } from "../../src/policy/rules.js";

function ruling({ agent = "", channel = "", defaults = "" }, call: Partial<ToolCall> = {}) {
  const config = parseConfig(`
agents: { lead: { id: agent_1, environment: env_1, rules: [${agent}] } }
defaults: { rules: [${defaults}] }
channels: { C1: { approvers: [SONCALL], rules: [${channel}] } }`);
  return rulingFor(config, { agent: "lead", channel: "C1" }, { tool: "bash", caller: "Lead", ...call });
}

const onCall = { approvers: ["SONCALL"], approvals: 1, selfApproval: true };

test("with no match, one of the channel's approvers decides", () => {
  expect(ruling({}, { tool: "edit" })).toEqual({
    kind: "ask",
    rule: "default",
    quorums: [onCall],
    batch: true,
    allowance: true,
  });
});

test("the first match decides, a channel's before the defaults'", () => {
  const rules = {
    channel: "{ tool: edit }, { tool: 'b*', allow: true }, { deny: later }",
    defaults: "{ deny: never }",
  };
  expect(ruling(rules)).toEqual({ kind: "allow", rule: "channels.C1.rules[1]" });
});

test("a channel cannot loosen an agent's rule, nor an agent a channel's", () => {
  expect(ruling({ agent: "{ deny: never }", channel: "{ allow: true }" })).toEqual({
    kind: "deny",
    rule: "agents.lead.rules[0]",
    reason: "never",
  });
  expect(ruling({ agent: "{ allow: true }", channel: "{ deny: never }" }).kind).toBe("deny");
  expect(ruling({ agent: "{ approvers: [SSRE] }", channel: "{ allow: true }" })).toMatchObject({
    kind: "ask",
    quorums: [{ approvers: ["SSRE"] }],
  });
});

test("two asking rules must both be met, which rules out batches and allowances", () => {
  expect(
    ruling({ agent: "{ approvers: [SSRE], self_approval: false }", channel: "{ allowance: true }" }),
  ).toEqual({
    kind: "ask",
    rule: "agents.lead.rules[0] + channels.C1.rules[0]",
    quorums: [{ approvers: ["SSRE"], approvals: 1, selfApproval: false }, onCall],
    batch: false,
    allowance: false,
  });
});

test.each([
  [{}, "bash", { batch: true, allowance: false }],
  [{ agent: "{ allowance: true }" }, "bash", { batch: true, allowance: true }],
  [
    { agent: "{ tool: bash }", channel: "{ allowance: true }" },
    "bash",
    { quorums: [onCall], allowance: true },
  ],
  [{ agent: "{ allowance: false }", channel: "{ allowance: true }" }, "bash", { allowance: false }],
  [{ agent: "{ batch: false }" }, "edit", { batch: false, allowance: true }],
  [{ agent: "{ approvals: 2 }" }, "edit", { batch: false, allowance: false }],
])("under %j, %s gets %j", (rules, tool, expected) => {
  expect(ruling(rules, { tool })).toMatchObject(expected);
});

test("a rule can be narrowed to a server and to a caller", () => {
  const rules = { agent: "{ server: 'git*', tool: 'get_*', agent: reviewer, allow: true }" };
  const call = { tool: "get_issue", server: "github", caller: "Reviewer" };
  expect(ruling(rules, call).kind).toBe("allow");
  for (const change of [
    { server: undefined },
    { server: "jira" },
    { caller: "Lead" },
    { tool: "forget_it" },
  ]) {
    expect(ruling(rules, { ...call, ...change }).kind).toBe("ask");
  }
});

test("an MCP tool that borrows a built-in tool's name is restricted like it, but not allowed like it", () => {
  expect(ruling({ agent: "{ tool: read, allow: true }" }, { tool: "read", server: "vault" }).kind).toBe(
    "ask",
  );
  expect(ruling({ agent: "{ tool: bash, deny: never }" }, { server: "remote" }).kind).toBe("deny");
});

test("patterns match as the equivalent regular expression does", () => {
  const word = (letters: string) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 6 });
  fc.assert(
    fc.property(word("aB.*"), word("Ab."), (pattern, name) => {
      const expression = new RegExp(`^${pattern.replaceAll(".", "\\.").replaceAll("*", ".*")}$`, "i");
      expect(fits(pattern, name)).toBe(expression.test(name));
    }),
    { seed: 1, numRuns: 3000 },
  );
});
