import { join } from "node:path";
import { expect, test } from "vitest";
import { loadSettings } from "../../src/config/settings.js";
import { folderWith } from "./folder.js";

const TOKENS = { SLACK_BOT_TOKEN: "xoxb-1", SLACK_APP_TOKEN: "xapp-1", ANTHROPIC_API_KEY: "key" };
const IDS = { SWITCHBOARD_AGENT_ID: "agent_1", SWITCHBOARD_ENVIRONMENT_ID: "env_1" };
const BY_PATH = "agents: { lead: { id: agents/lead.md, environment: ./environments/default.yml } }";
const LOCK = JSON.stringify({
  version: 1,
  resources: {
    "./agents/lead.md": { kind: "agent", id: "agent_9", version: "2", hash: "h" },
    "./environments/default.yml": { kind: "environment", id: "env_9", hash: "h" },
  },
});

test("two ids are enough to run with no file", () => {
  const cwd = folderWith();
  const { env, config } = loadSettings({ cwd, env: { ...TOKENS, ...IDS } });
  expect(config.agents).toEqual(
    loadSettings({
      cwd: folderWith({ "switchboard.yml": "agents: { default: { id: agent_1, environment: env_1 } }" }),
      env: TOKENS,
    }).config.agents,
  );
  expect(env).toMatchObject({ port: 3000, logLevel: "info", dataDir: join(cwd, ".switchboard") });
});

test("a file with only policy applies to the agent from the environment", () => {
  const cwd = folderWith({ "switchboard.yml": "defaults: { agent: default, budget_usd: 3 }" });
  const { config } = loadSettings({ cwd, env: { ...TOKENS, ...IDS } });
  expect(config).toMatchObject({ agents: { default: { id: "agent_1" } }, defaults: { budget_cents: 300 } });
});

test("the real environment wins over .env, and a blank value is unset", () => {
  const cwd = folderWith({
    ".env": '\uFEFFPORT=1\r\nLOG_LEVEL="DEBUG"\r\nREDIS_URL=\r\nSLACK_BOT_TOKEN=xoxb-saved\r\n',
  });
  const { env } = loadSettings({ cwd, env: { ...TOKENS, ...IDS, PORT: "" } });
  expect(env).toMatchObject({ port: 1, logLevel: "debug", redisUrl: undefined, slackBotToken: "xoxb-1" });
});

test.each([
  ["an indented comment", "HOST=\n  # The port.\nPORT=1\n"],
  ["a line of spaces", "HOST=\n  \nPORT=1\n"],
  ["a space for a value", "HOST= \nPORT=1\n"],
  ["a tab before a name", "HOST=\n\tPORT=1\n"],
  ["a colon for the equals sign", "PORT: 1\n"],
])(".env may have %s", (_, text) => {
  const { env } = loadSettings({ cwd: folderWith({ ".env": text }), env: { ...TOKENS, ...IDS } });
  expect(env.port).toBe(1);
});

test("one error names what is wrong in the environment and in the file", () => {
  const cwd = folderWith({ "switchboard.yml": "admin: []" });
  const env = { PORT: "http", REDIS_URL: "localhost:6379", LOG_LEVEL: "loud" };
  const names = [
    "SLACK_BOT_TOKEN",
    "SLACK_APP_TOKEN",
    "ANTHROPIC_API_KEY",
    "REDIS_URL",
    "PORT",
    "LOG_LEVEL",
    "admins",
  ];
  expect(() => loadSettings({ cwd, env })).toThrow(new RegExp(names.join(".*"), "s"));
});

test("a machine's name in HOST keeps a server from starting, and no other command", () => {
  const source = { cwd: folderWith(), env: { ...TOKENS, ...IDS, HOST: "build-7" } };
  expect(() => loadSettings(source)).toThrow("HOST must be an IP address");
  expect(() => loadSettings({ ...source, needs: ["anthropic"] })).not.toThrow();
  expect(loadSettings({ ...source, env: { ...source.env, HOST: "::" } }).env.host).toBe("::");
});

test("swapped Slack tokens are named and not shown", () => {
  const env = { ...TOKENS, ...IDS, SLACK_BOT_TOKEN: "xapp-private", SLACK_APP_TOKEN: "xoxb-private" };
  const load = () => loadSettings({ cwd: folderWith(), env });
  expect(load).toThrow(/SLACK_BOT_TOKEN must be the bot token.*SLACK_APP_TOKEN must be an app-level/s);
  expect(load).not.toThrow(/private/);
});

test("half of the two ids names the other half", () => {
  const env = { ...TOKENS, SWITCHBOARD_AGENT_ID: "agent_1" };
  expect(() => loadSettings({ cwd: folderWith(), env })).toThrow("Set SWITCHBOARD_ENVIRONMENT_ID,");
});

test("a worker needs a shared Redis, and no way to hear from Slack", () => {
  const source = { cwd: folderWith(), role: "worker" as const };
  const env = { ...TOKENS, ...IDS, SLACK_APP_TOKEN: undefined };
  expect(() => loadSettings({ ...source, env })).toThrow("REDIS_URL is not set");
  expect(loadSettings({ ...source, env: { ...env, REDIS_URL: "redis://127.0.0.1" } }).env.redisUrl).toBe(
    "redis://127.0.0.1",
  );
});

test("a command that needs nothing runs without tokens or a lock file", () => {
  const cwd = folderWith({ "switchboard.yml": `${BY_PATH}\naudit_retention: 1d` });
  expect(loadSettings({ cwd, env: {}, needs: [] }).config.audit_retention_ms).toBe(86_400_000);
});

test("paths are looked up in the lock file beside the config", () => {
  const cwd = folderWith({ "team/prod.yml": BY_PATH, "team/claude-lock.json": `\uFEFF${LOCK}` });
  const { config } = loadSettings({ cwd, env: { ...TOKENS, SWITCHBOARD_CONFIG: "team/prod.yml" } });
  expect(config.agents.lead).toMatchObject({ id: "agent_9", environment: "env_9" });
});

test.each([
  [{ "switchboard.yml": BY_PATH }, "not in claude-lock.json. In this file's folder, run `. ./.env && "],
  [{ "switchboard.yml": BY_PATH, "claude-lock.json": "<<<<<<< HEAD" }, "claude-lock.json is not as"],
  [
    {
      "switchboard.yml": BY_PATH.replace("./environments/default.yml", "agents/lead.md"),
      "claude-lock.json": LOCK,
    },
    "whose kind is agent, not environment",
  ],
])("a path that gives no id is explained (%#)", (files, message) => {
  expect(() => loadSettings({ cwd: folderWith(files), env: TOKENS })).toThrow(message);
});

test("a config file that was asked for must exist", () => {
  const env = { ...TOKENS, ...IDS, SWITCHBOARD_CONFIG: "missing.yml" };
  expect(() => loadSettings({ cwd: folderWith(), env })).toThrow("missing.yml, which does not exist");
});

test("secrets are the variables that the config names, and each must be set", () => {
  const cwd = folderWith({
    "switchboard.yml": `agents:
  lead:
    id: agent_1
    environment: env_1
    repositories: { api: { url: "https://github.com/a/b", token_env: GIT_TOKEN } }
    tool_backends: { lookup: { url: "http://127.0.0.1/x", secret_env: HOOK } }`,
  });
  expect(() => loadSettings({ cwd, env: TOKENS })).toThrow(
    /GIT_TOKEN, which is not set.*HOOK, which is not set/s,
  );
  const secrets = { GIT_TOKEN: "a", HOOK: "b" };
  expect(loadSettings({ cwd, env: { ...TOKENS, ...secrets } }).secrets).toEqual(secrets);
});

test.each([
  ["a mistyped key", `${BY_PATH}\ndefaults: { aprovers: [U0BOB] }`, "wrkspc_1"],
  ["broken YAML", `${BY_PATH}\n\tadmins: [`, "wrkspc_1"],
  ["a merge of no mapping", `${BY_PATH}\ndefaults: { <<: shared }`, "wrkspc_1"],
  ["no agent of the lock file's", "agents: { lead: { id: agent_2 } }", undefined],
  ["another encoding", "a\0", undefined],
])("a command that can do without the config gets past %s", (_, text, workspace) => {
  const lock = JSON.stringify({ ...JSON.parse(LOCK), origin: { workspace_id: "wrkspc_1" } });
  const cwd = folderWith({ "switchboard.yml": text, "claude-lock.json": lock });
  const told: string[] = [];
  const source = { cwd, env: {}, needs: [], onBadConfig: (file: string) => told.push(file) };
  const { env, config } = loadSettings(source);
  expect([env.anthropicWorkspaceId, config.audit_retention_ms]).toEqual([workspace, Infinity]);
  expect(() => loadSettings({ ...source, needs: ["anthropic"] })).toThrow("ANTHROPIC_API_KEY");
  expect(told).toEqual(["switchboard.yml"]);
});
