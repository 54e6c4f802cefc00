import { expect, test } from "vitest";
import { parseConfig } from "../../src/config/settings.js";
import { malformedRules, unmatchedRules } from "../../src/policy/idle-rules.js";

const custom = { type: "custom", name: "ask_human" };
const open = { type: "mcp_toolset", mcp_server_name: "github" };
const closed = {
  ...open,
  default_config: { enabled: false },
  configs: [{ name: "get_file", enabled: true }],
};

test.each([
  ["{ tool: 'bash(rm *)' }", [open], "no tool can be named bash(rm *)"],
  ["{ tool: shell }", [custom], "no tool named shell"],
  ["{ tool: shell }", [closed], "no tool named shell"],
  ["{ tool: bash, server: github }", [closed], "no tool named bash"],
  ["{ tool: shell }", [open], undefined],
  ["{ tool: Bash }", [], undefined],
  ["{ tool: 'ask_*' }", [custom], undefined],
  ["{ tool: 'get_*', server: github }", [closed], undefined],
])("%s, with the tools %j: %s", (rule, tools, problem) => {
  const agents = "{ lead: { id: agent_1, environment: env_1 } }";
  const config = parseConfig(`{ agents: ${agents}, defaults: { rules: [${rule}] }, channels: { C1: {} } }`);
  const roster = { name: "Lead", tools, mcp_servers: [{ name: "github" }], members: [] };
  const found = [...malformedRules(config), ...unmatchedRules(config, new Map([["lead", roster]]))];
  expect(found.map((each) => each.problem)).toEqual(problem ? [expect.stringContaining(problem)] : []);
});
