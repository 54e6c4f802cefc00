import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadSettings, parseConfig } from "../../src/config/settings.js";
import { folderWith } from "./folder.js";

const TOKENS = { SLACK_BOT_TOKEN: "xoxb-1", SLACK_APP_TOKEN: "xapp-1", ANTHROPIC_API_KEY: "key" };
const ENV = { ...TOKENS, SWITCHBOARD_AGENT_ID: "agent_1", SWITCHBOARD_ENVIRONMENT_ID: "env_1" };

function loadSaved(name: string, text: string, encoding: BufferEncoding) {
  const cwd = folderWith();
  writeFileSync(join(cwd, name), text, encoding);
  return loadSettings({ cwd, env: ENV });
}

test.each([
  ["SLACK_BOT_TOKEN", "“xoxb-private”", "is in curly quotes"],
  ["REDIS_URL", "‘redis://private’", "is in curly quotes"],
  ["ANTHROPIC_API_KEY", "sk-private\u200B-1", "has a quote, a space or a character outside ASCII"],
  ["SLACK_APP_TOKEN", '"xapp-private"', "has a quote"],
])("%s=%s is named once, and not shown", (name, value, cause) => {
  const load = () => loadSettings({ cwd: folderWith(), env: { ...ENV, [name]: value } });
  expect(load).toThrow(expect.objectContaining({ problems: [expect.stringContaining(`${name} ${cause}`)] }));
  expect(load).not.toThrow("private");
});

test("so is a secret that the config names", () => {
  const yaml =
    "agents: {a: {id: agent_1, environment: env_1, tool_backends: {t: {url: 'http://b', secret_env: S}}}}";
  expect(() => parseConfig(yaml, { variables: { S: "“secret”" } })).toThrow(
    "S, whose value is in curly quotes",
  );
});

test.each([
  [".env", "\uFEFFPORT=1"],
  [".env", "PORT=1"],
  ["switchboard.yml", "\uFEFFadmins: []"],
])("%s in UTF-16 is refused as that", (name, text) => {
  expect(() => loadSaved(name, text, "utf16le")).toThrow(`${name} is not UTF-8 text. It may be UTF-16`);
});

test("Latin-1 does no harm in a comment, and is refused in a value", () => {
  expect(loadSaved("switchboard.yml", "# Zoë\nadmins: [U1]", "latin1").config.admins).toEqual(["U1"]);
  expect(() => loadSaved("switchboard.yml", "defaults:\n  rules: [{ deny: Ask Zoë }]", "latin1")).toThrow(
    "switchboard.yml:2: this is not UTF-8 text",
  );
});

test("switchboard.yaml is not passed over, even when the environment names an agent", () => {
  const cwd = folderWith({ "switchboard.yaml": "admins: [U1]" });
  expect(() => loadSettings({ cwd, env: ENV })).toThrow(/switchboard\.yaml is not read.*Rename it/);
  const named = loadSettings({ cwd, env: { ...ENV, SWITCHBOARD_CONFIG: "switchboard.yaml" } });
  expect(named.config.admins).toEqual(["U1"]);
});

test("an unrelated key gets the real ones, and no guess", () => {
  expect(() => parseConfig("database: x")).toThrow(
    /database is not a setting\. The choices here are .*admins/,
  );
});

test("the workspace is the environment's, or else that of the lock file that has the agent", () => {
  const cwd = folderWith({
    "claude-lock.json": JSON.stringify({
      origin: { workspace_id: "wrkspc_lock" },
      resources: { "./agents/lead.md": { kind: "agent", id: "agent_1" } },
    }),
  });
  const workspace = (env) => loadSettings({ cwd, env: { ...ENV, ...env } }).env.anthropicWorkspaceId;
  expect(workspace({})).toBe("wrkspc_lock");
  expect(workspace({ ANTHROPIC_WORKSPACE_ID: "wrkspc_env" })).toBe("wrkspc_env");
  expect(workspace({ SWITCHBOARD_AGENT_ID: "agent_elsewhere" })).toBeUndefined();
});

test("HTTP_PROXY is read from .env", () => {
  expect(loadSaved(".env", "http_proxy=http://127.0.0.1:3128", "utf8").env.httpProxy).toBe(
    "http://127.0.0.1:3128",
  );
});

test.each([
  ["# The rules\radmins: [U1]\r", "switchboard.yml:1: a bare carriage return"],
  ["```yaml\nadmins: [U1]\nchannels: {}\n```\n", "switchboard.yml:1: this line is a Markdown code fence"],
  ["defaults:\n  agent:\n", "switchboard.yml:2: defaults.agent has no value"],
  ["defaults:\n  instructions: Tell #ops first", "switchboard.yml:2: #ops starts a comment"],
  ["defaults: { rules: [{ tool: bash, commands: [“rm”], deny: No }] }", "with no *, quotes or operators"],
  ["defaults: { rules: [{ tool: bash, commands: [rm –rf], deny: No }] }", "has a long dash"],
  ["defaults: { rules: [{ tool: bash, commands: [rm\u200B], deny: No }] }", "an invisible character"],
  ["defaults: { rules: [{ tool: ship, input: { to: “prod*” }, deny: No }] }", "input.to is in curly quotes"],
  ["defaults: { rules: [{ server: ‘github’, deny: No }] }", "server is in curly quotes"],
  ["channels: { C1: { triggers: { a: { from: B1, prompt: x, match: “*Firing*” } } } }", "is in curly quotes"],
  ["audit_retention: 6m", "An m is a minute"],
])("%j gets one problem, with its cause", (yaml, cause) => {
  expect(() => parseConfig(yaml)).toThrow(
    expect.objectContaining({ problems: [expect.stringContaining(cause)] }),
  );
});

test.each([
  ['"Tell #ops" #why', "Tell #ops"],
  ["Tell them # why", "Tell them"],
  ["Tell them\n  #why", "Tell them"],
  ["|\n    Tell #ops", "Tell #ops"],
])("instructions: %j is in no doubt", (written, read) => {
  expect(parseConfig(`defaults:\n  instructions: ${written}`).defaults.instructions).toBe(read);
});
