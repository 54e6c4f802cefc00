import fc from "fast-check";
import { expect, test } from "vitest";
import type { Roster, RosterAgent } from "../../src/config/roster.js";
import { parseConfig } from "../../src/config/settings.js";
import type { Tool } from "../../src/config/tools.js";
import { coverageGaps, needsCoverage } from "../../src/policy/coverage.js";
import { rulingFor } from "../../src/policy/rules.js";

const setting = { agent: "lead", channel: "C1" };
const policy = (type: string) => ({ permission_policy: { type } });
const [ASK, ALLOW] = [policy("always_ask"), policy("always_allow")];
const builtIn = (rest: Partial<Tool> = {}): Tool => ({ type: "agent_toolset_20260401", ...rest });
const github = (rest: Partial<Tool> = {}): Tool => ({
  type: "mcp_toolset",
  mcp_server_name: "github",
  ...rest,
});

function agent(name: string, tools: Tool[]): RosterAgent {
  return { id: name, name, version: 1, archived: false, model: { id: "m" }, tools, mcp_servers: [] };
}

function roster(tools: Tool[], rest: Partial<Roster> = {}): Roster {
  const summary = { name: "Lead", model: "m", version: 1, members: [] };
  return { ...agent("Lead", tools), members: [], inline: [], summary, ...rest };
}

function configWith(rules: string, channelRules = "") {
  return parseConfig(`
agents:
  lead:
    id: agent_1
    environment: env_1
    rules: [${rules}]
    tool_backends: { refund: { url: "http://127.0.0.1/", secret_env: SECRET } }
channels: { C1: { rules: [${channelRules}] } }`);
}

const gaps = (rules: string, team: Roster, channelRules = "") =>
  coverageGaps(configWith(rules, channelRules), setting, team);

test("a rule for a tool that runs unasked names the agent, the tool and the fix", () => {
  expect(gaps("{ tool: bash, approvals: 2 }", roster([builtIn()]))).toEqual([
    "Lead can run bash without asking, so the rule agents.lead.rules[0] would not apply. " +
      "In that agent's tools, give it permission_policy: {type: always_ask}, or disable it.",
  ]);
});

test.each<[string, Tool, number]>([
  ["asks", builtIn({ configs: [{ name: "bash", ...ASK }] }), 0],
  ["asks by default", builtIn({ default_config: ASK, configs: [{ name: "bash" }] }), 0],
  ["is disabled", builtIn({ configs: [{ name: "bash", enabled: false }] }), 0],
  ["is disabled by default", builtIn({ default_config: { enabled: false } }), 0],
  [
    "is enabled against the default",
    builtIn({ default_config: { enabled: false }, configs: [{ name: "bash", enabled: true }] }),
    1,
  ],
  [
    "is allowed against the default",
    builtIn({ default_config: ASK, configs: [{ name: "bash", ...ALLOW }] }),
    1,
  ],
  ["is left to auto", builtIn({ default_config: policy("auto") }), 1],
])("bash that %s", (_how, toolset, count) => {
  expect(gaps("{ tool: bash, deny: never }", roster([toolset]))).toHaveLength(count);
});

test("every member is checked, against the rules that match it", () => {
  const team = roster([], { members: [agent("Reviewer", [builtIn()]), agent("Tester", [builtIn()])] });
  expect(gaps("{ tool: 'web_*', agent: tester }", team)).toEqual([
    expect.stringContaining("Tester can run web_fetch, web_search without"),
  ]);
});

test("an earlier allow excuses a tool from its own list only", () => {
  const team = roster([builtIn({ default_config: ASK, configs: [{ name: "read", ...ALLOW }] })]);
  expect(gaps("{ tool: read, allow: true }, { approvals: 2 }", team)).toEqual([]);
  expect(gaps("{ tool: read, allow: true }", team, "{ approvals: 2 }")).toHaveLength(1);
});

test.each<[string, Tool, number]>([
  ["{ server: github }", github(), 0],
  ["{ server: github }", github({ default_config: ALLOW }), 1],
  ["{ server: jira }", github({ default_config: ALLOW }), 0],
  ["{ tool: 'delete_*' }", github({ default_config: ALLOW, configs: [{ name: "delete_repo", ...ASK }] }), 1],
  ["{ tool: delete_repo }", github({ default_config: ALLOW, configs: [{ name: "delete_repo", ...ASK }] }), 0],
  ["{ tool: delete_repo }", github({ default_config: ALLOW }), 1],
  ["{ tool: 'delete_*' }", github({ configs: [{ name: "delete_repo", ...ALLOW }] }), 1],
  ["{ tool: 'get_*', allow: true }, { tool: 'get_issue*' }", github({ default_config: ALLOW }), 0],
  ["{ tool: 'get_issue*', allow: true }, { tool: 'get_*' }", github({ default_config: ALLOW }), 1],
  ["{ tool: bash }", github({ default_config: ALLOW }), 0],
  ["{ tool: bash }, { tool: bash, server: github }", github({ default_config: ALLOW }), 1],
])("rules [%s] against an MCP toolset (%#)", (rules, toolset, count) => {
  expect(gaps(rules, roster([toolset]))).toHaveLength(count);
});

test("a custom tool need not ask, with a backend or without", () => {
  const rules = "{ approvals: 2 }";
  expect(gaps(rules, roster([{ type: "custom", name: "ask_human" }]))).toEqual([]);
  expect(gaps(rules, roster([{ type: "custom", name: "refund" }]))).toEqual([]);
  expect(gaps(rules, roster([{ type: "custom", name: "refund", ...ASK }]))).toEqual([]);
});

test.each([
  ["", false],
  ["{ tool: read, allow: true }", false],
  ["{ tool: bash, allowance: true }", false],
  ["{ tool: bash }", true],
  ["{ tool: bash, allowance: true, approvers: [SSRE] }", true],
  ["{ tool: bash, agent: trusted, allow: true }", true],
])("rules [%s] forbid inline agents: %s", (rules, forbidden) => {
  expect(needsCoverage(configWith(rules), setting)).toBe(forbidden);
  expect(gaps(rules, roster([], { inline: ["workflows"] }))).toEqual(
    forbidden ? [expect.stringContaining("multiagent.workflows.inline_agents")] : [],
  );
});

test("with no gap, no MCP tool that runs unasked is one that a rule would deny", () => {
  const word = (letters: string) =>
    fc.string({ unit: fc.constantFrom(...letters), minLength: 1, maxLength: 3 });
  const rule = fc
    .tuple(word("ab*"), fc.constantFrom("allow: true", "deny: never"))
    .map(([tool, effect]) => `{ tool: '${tool}', ${effect} }`);
  const rules = fc.array(rule, { maxLength: 3 }).map((list) => list.join(", "));
  const names = ["a", "b", "aa", "ab", "ba", "bb", "acb", "bca", "c"];
  fc.assert(
    fc.property(rules, rules, fc.subarray(names), (ofAgent, ofChannel, asking) => {
      const config = configWith(ofAgent, ofChannel);
      const team = roster([
        github({ default_config: ALLOW, configs: asking.map((name) => ({ name, ...ASK })) }),
      ]);
      fc.pre(coverageGaps(config, setting, team).length === 0);
      for (const tool of names.filter((name) => !asking.includes(name))) {
        expect(rulingFor(config, setting, { tool, server: "github", caller: "Lead" }).kind).not.toBe("deny");
      }
    }),
    { seed: 1, numRuns: 100 },
  );
});
