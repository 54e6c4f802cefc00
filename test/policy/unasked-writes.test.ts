import { expect, test } from "vitest";
import { checkRoster } from "../../src/cli/doctor/roster.js";
import type { Roster } from "../../src/config/roster.js";
import { parseConfig } from "../../src/config/settings.js";
import { grant } from "../../src/policy/allowances.js";
import { decideAlone } from "../../src/policy/decide.js";
import { fileToolsOf } from "../../src/policy/file-tools.js";
import { termsOf } from "../../src/policy/terms.js";
import type { CallRecord } from "../../src/run/calls/call.js";
import type { Run } from "../../src/run/run.js";
import { aCall } from "../run/records.js";

const READS = "{ tool: bash, read_only: true, allow: true }";
const OUTPUTS = `{ tool: write, input: { file_path: "/mnt/session/outputs/*" }, allow: true }`;
const [GIT, GIT_IN_REPO, KUBECTL, GREP] = ["git log", "git -C /repo log", "kubectl get pods", "grep a b"];
const ALL = [GIT, GIT_IN_REPO, KUBECTL, GREP];

const configWith = (rules: string, channel = "") =>
  parseConfig(`
agents: { lead: { id: agent_1, environment: env_1, rules: [${READS}, ${rules}] } }
channels: { C1: { rules: [${channel}] } }`);

function agent(name: string, ...configs: object[]) {
  const default_config = { permission_policy: { type: "always_ask" } };
  const tools = [{ type: "agent_toolset_20260401", default_config, configs }];
  return { name, tools, model: { id: "a" }, mcp_servers: [], members: [], inline: [] } as unknown as Roster;
}
const withHelper = (...configs: object[]) => ({ ...agent("Lead"), members: [agent("Helper", ...configs)] });
const runWith = (changes: object) =>
  ({
    agent: "lead",
    channel: "C1",
    allowances: [],
    fileTools: fileToolsOf(withHelper()),
    ...changes,
  }) as unknown as Run;

function allowed(config: ReturnType<typeof configWith>, changes: object = {}, commands = ALL) {
  return commands.filter((command) => {
    const call = { step: "confirm" as const, tool: "bash", caller: "Lead", input: { command } };
    return termsOf(config, runWith(changes), call).ruling.kind === "allow";
  });
}

test.each([
  ["every tool asks", withHelper(), ALL],
  ["a helper's edit is off", withHelper({ name: "edit", enabled: false }), ALL],
  [
    "a helper's edit does not ask",
    withHelper({ name: "edit", permission_policy: { type: "always_allow" } }),
    [GREP],
  ],
  ["a helper's bash is auto", withHelper({ name: "bash", permission_policy: { type: "auto" } }), [GREP]],
  ["there can be inline agents", { ...withHelper(), inline: ["subagents" as const] }, [GREP]],
  ["the tools are unknown", undefined, [GREP]],
])("git and kubectl, where %s", (_, roster, expected) => {
  expect(allowed(configWith(""), { fileTools: roster && fileToolsOf(roster) })).toEqual(expected);
});

test.each([
  ["{ tool: edit, agent: Helper, allow: true }", "", [GREP]],
  ["{ tool: edit, agent: Nobody, allow: true }", "", ALL],
  ["", "{ tool: write, allow: true }", [GREP]],
  ["{ tool: write }", "{ tool: write, allow: true }", ALL],
  ["{ tool: write }, { tool: write, allow: true }", "", ALL],
  ["{ server: github, allow: true }, { tool: read, allow: true }", "", ALL],
  ["{ tool: bash, commands: [make], allow: true }", "", [GREP]],
  ["{ tool: bash, commands: [sort -o], allow: true }", "", [GREP]],
  ["{ tool: bash, commands: [kubectl get secrets, kubectl get --raw], allow: true }", "", ALL],
  [OUTPUTS, "", [GIT_IN_REPO, KUBECTL, GREP]],
  [`${OUTPUTS}, { tool: write }`, "{ tool: write, allow: true }", [GIT_IN_REPO, KUBECTL, GREP]],
  [OUTPUTS.replace("/*", "/../*"), "", [GREP]],
])("git and kubectl, under the agent's [%s] and the channel's [%s]", (rules, channel, expected) => {
  expect(allowed(configWith(rules, channel))).toEqual(expected);
});

test("git cannot be pointed at the outputs while they can be written", () => {
  const commands = [
    "git -C /mnt/session/outputs/a status",
    "git -C /mnt -C session/outputs log",
    "git -C a log",
  ];
  expect(allowed(configWith(OUTPUTS), {}, [...commands, "git grep -C /repo a"])).toEqual([]);
});

test.each([
  [{ tool: "write" }, [GREP]],
  [{ tool: "bash", only: ["make"] }, [GREP]],
  [{ tool: "bash", only: ["git log", "sort -o"] }, [GREP]],
  [{ tool: "bash", only: ["git log", "kubectl get secrets"] }, ALL],
  [{ tool: "write", only: ["file_path: /mnt/session/outputs/*"] }, [GIT_IN_REPO, KUBECTL, GREP]],
  [{ tool: "write", server: "notes" }, ALL],
  [{ tool: "web_fetch" }, ALL],
])("git and kubectl, with a standing allowance for %j", (allowance, expected) => {
  expect(allowed(configWith(""), { allowances: [allowance] })).toEqual(expected);
});

test.each([
  ["{ tool: bash, commands: [git log], allowance: true }", ""],
  ["{ tool: bash, commands: [git log] }", "{ tool: bash, allowance: true }"],
])("an allowance under %s %s covers git only while its config cannot be written", (rules, channel) => {
  const config = parseConfig(`
agents: { lead: { id: agent_1, environment: env_1, rules: [${rules}] } }
channels: { C1: { rules: [${channel}] } }`);
  const call = aCall({ input: { command: GIT } });
  const allowances = [grant(call, termsOf(config, runWith({}), call).parts, "UANA")];
  const isCovered = (changes: object) => !!decideAlone(config, runWith({ allowances, ...changes }), call, 0);
  const writesUnasked = withHelper({ name: "write", permission_policy: { type: "always_allow" } });
  expect([isCovered({}), isCovered({ fileTools: fileToolsOf(writesUnasked) })]).toEqual([true, false]);
  expect(decideAlone(config, runWith({ allowances }), call, 0)?.run).toBeUndefined();
});

test("what was written unasked still counts once its rule has gone", () => {
  const write = {
    step: "confirm",
    stage: { kind: "open" },
    tool: "write",
    caller: "Lead",
    input: {},
    votes: [],
  };
  const change = decideAlone(
    configWith("{ tool: write, allow: true }"),
    runWith({}),
    write as unknown as CallRecord,
    0,
  );
  expect(allowed(configWith(""), change?.run)).toEqual([GREP]);
});

test("doctor says why they ask", () => {
  const findings = (rules: string, roster: Roster) =>
    JSON.stringify(checkRoster(configWith(rules), "lead", roster, []));
  expect(findings("", withHelper())).toBe("[]");
  expect(findings("", withHelper({ name: "write", permission_policy: { type: "auto" } }))).toContain(
    "git and kubectl ask even to read, because Helper can run write without asking.",
  );
  expect(findings(OUTPUTS, withHelper())).toContain(
    "unless it has an absolute -C, because agents.lead.rules[1] allows write in /mnt/session/outputs/.",
  );
});
