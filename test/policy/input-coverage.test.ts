import { expect, test } from "vitest";
import { checkRules, offlineHeadcount } from "../../src/cli/doctor/rules.js";
import type { Roster } from "../../src/config/roster.js";
import { parseConfig } from "../../src/config/settings.js";
import { coverageGaps, idleAllows } from "../../src/policy/coverage.js";

const setting = { agent: "lead", channel: "C1" };
const configWith = (rules: string, channel = "") =>
  parseConfig(`
agents: { lead: { id: agent_1, environment: env_1, rules: [${rules}] } }
channels: { C1: { rules: [${channel}] } }`);

function team(type: string) {
  const default_config = { permission_policy: { type } };
  const tools = [
    { type: "agent_toolset_20260401", default_config },
    { type: "mcp_toolset", mcp_server_name: "github", default_config },
  ];
  return { name: "Lead", tools, members: [], inline: [] } as unknown as Roster;
}

test.each([
  ["{ tool: bash, commands: [ls], allow: true }, { tool: bash, approvals: 2 }", "bash", 1],
  ["{ tool: bash, commands: [rm], deny: never }, { tool: bash, allow: true }", "bash", 0],
  ["{ tool: write, input: { file_path: /a }, allow: true }, { tool: write, deny: never }", "write", 1],
  ["{ server: github, tool: merge, input: { base: main }, approvals: 2 }, { allow: true }", "merge", 0],
])("under %s, a tool that does not ask is a gap", (rules, tool, index) => {
  const gaps = (type: string) => coverageGaps(configWith(rules), setting, team(type));
  expect(gaps("always_allow")).toEqual([expect.stringMatching(`can run ${tool} .*rules\\[${index}\\]`)]);
  expect(gaps("always_ask")).toEqual([]);
});

test("a list of allowed commands is pointed out where bash never asks", () => {
  const config = configWith("{ tool: bash, commands: [ls], allow: true }");
  expect(idleAllows(config, setting, team("always_allow"))).toEqual([
    "Lead can run bash without asking, whatever agents.lead.rules[0] lists.",
  ]);
  expect(idleAllows(config, setting, team("always_ask"))).toEqual([]);
});

test("doctor sees that a channel's rule for a command can be sidestepped, unless the agent has it too", async () => {
  const denies = (commands: string) => `{ tool: bash, commands: [${commands}], deny: never }`;
  const findings = async (rules: string) =>
    JSON.stringify(await checkRules(configWith(rules, denies("rm, dd")), offlineHeadcount));
  expect(await findings(denies("rm"))).toContain("can be sidestepped");
  expect(await findings(denies("rm, dd"))).toBe("[]");
});
