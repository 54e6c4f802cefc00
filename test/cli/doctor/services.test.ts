import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { doctor } from "../../../src/cli/doctor.js";
import { init } from "../../../src/cli/init.js";
import { type AgentsSandbox, startAgents } from "../../../src/sandbox/agents/index.js";
import { type Slack, startSlack } from "../../../src/sandbox/slack/index.js";
import { locateRedis, openRedis } from "../../../src/store/connection.js";
import { key } from "../../../src/store/keys.js";
import { folderWith } from "../../config/folder.js";
import { applyFolder } from "../apply.js";

let slack: Slack;
let agents: AgentsSandbox;
let cwd: string;

beforeEach(async () => {
  [slack, agents] = await Promise.all([startSlack(), startAgents()]);
  cwd = folderWith();
});
afterEach(() => Promise.all([slack.close(), agents.close()]));

/** Writes a config whose one agent is valid unless `lead` says otherwise. */
function configure(rest: object = {}, lead: object = {}) {
  const valid = { id: agents.addAgent().id, environment: agents.addEnvironment().id };
  writeFileSync(
    join(cwd, "switchboard.yml"),
    stringify({ agents: { lead: { ...valid, ...lead } }, ...rest }),
  );
}

async function examine(changes: Record<string, string | undefined> = {}) {
  const env = {
    SLACK_API_URL: slack.apiUrl,
    SLACK_BOT_TOKEN: slack.botToken,
    SLACK_APP_TOKEN: slack.appToken,
    ANTHROPIC_BASE_URL: agents.url,
    ANTHROPIC_API_KEY: agents.apiKey,
    ...changes,
  };
  const lines: string[] = [];
  const code = await doctor({ cwd, env, print: (line) => lines.push(line) });
  const output = lines.join("\n");
  const marked = (mark: string) => output.match(new RegExp(`(?<=^  ${mark}  ).*(\\n +Fix: .*)?`, "gm")) ?? [];
  const failures = marked("FAIL");
  expect(code, output).toBe(failures.length > 0 ? 1 : 0);
  return { output, failures, warnings: marked("warn") };
}

const like = (...patterns: RegExp[]) =>
  patterns.map((pattern) => expect.stringMatching(new RegExp(pattern, "s")));
const builtIn = { type: "agent_toolset_20260401" } as const;

test("the starter team, once applied, passes every check", async () => {
  await init({ cwd, print: () => {} });
  applyFolder(agents, cwd);
  expect((await examine()).output).toMatch(/is Lead, version 1.*private Redis.*All is well\.$/s);
});

test("a missing setting does not stop the checks that can run", async () => {
  await init({ cwd, print: () => {} });
  const { output, failures } = await examine({ SLACK_BOT_TOKEN: undefined });
  expect(failures).toEqual(like(/SLACK_BOT_TOKEN is not set/, /ant apply/, /ant apply/));
  expect(output).toContain("ANTHROPIC_API_KEY works");
});

describe("Slack", () => {
  test("each refused token is named", async () => {
    configure();
    const { failures } = await examine({ SLACK_BOT_TOKEN: "xoxb-wrong", SLACK_APP_TOKEN: "xapp-wrong" });
    expect(failures).toEqual(
      like(/refuses SLACK_BOT_TOKEN.*Fix: Install/, /refuses SLACK_APP_TOKEN.*connections:write/),
    );
  });

  test("an outage is not blamed on the token", async () => {
    configure();
    slack.fail("auth.test", "500", { times: 10 });
    const { failures } = await examine({ SLACK_APP_TOKEN: undefined, SLACK_SIGNING_SECRET: "secret" });
    expect(failures).toEqual(like(/Slack cannot be reached/));
  });

  test("a missing scope is named", async () => {
    configure();
    slack.settings.scopes = slack.settings.scopes.filter((scope) => scope !== "files:write");
    expect((await examine()).failures).toEqual(like(/lacks the scope files:write.*reinstall/));
  });

  test("ids are resolved to names, even past a rate limit", async () => {
    const ana = slack.addPerson("ana");
    const [sre, incident] = [slack.addGroup("sre", [ana]), slack.addChannel("incident")];
    configure({ admins: [ana.id], channels: { [incident.id]: { approvers: [sre.id] } } });
    slack.fail("users.info", { retryAfterSeconds: 1 });
    expect((await examine()).output).toMatch(/is #incident.*is @ana.*is @sre.*All is well/s);
  });

  test("a mistyped id fails, with where it is written", async () => {
    configure(
      { admins: ["U0TYPO"], channels: { C0TYPO: { subagent_threads: "C0FEED" } } },
      { rules: [{ tool: "bash", approvers: ["requester", "S0TYPO"] }] },
    );
    expect((await examine()).failures).toEqual(
      like(
        /C0TYPO.*invite the app/,
        /C0FEED, in channels.C0TYPO.subagent_threads/,
        /U0TYPO, in admins/,
        /S0TYPO, in agents.lead.rules\[0\]/,
      ),
    );
  });

  test("people and channels that can take no part are pointed out", async () => {
    const [left, guest] = [
      slack.addPerson("lee", { kind: "deactivated" }),
      slack.addPerson("gus", { kind: "guest" }),
    ];
    const old = slack.addChannel("old", { archived: true });
    const shared = slack.addChannel("shared", { extShared: true });
    configure({
      admins: [guest.id, slack.addGroup("empty", []).id],
      // Whoever has left may still have created a channel, but can decide nothing.
      channels: {
        [old.id]: {},
        [shared.id]: {},
        "inc-*": { created_by: [left.id], rules: [{ approvers: ["requester", left.id] }] },
      },
    });
    const { failures, warnings } = await examine();
    expect(failures).toEqual(like(/#old, which is archived/, /@lee, who is deactivated/));
    expect(warnings).toEqual(
      like(/allow_shared_channels/, /no channel admits guests/, /@empty, which is empty/),
    );
  });

  test("a channel for subagents that has a guest is pointed out", async () => {
    const feed = slack.addChannel("guests", { members: [slack.addPerson("gil", { kind: "guest" })] });
    configure({ defaults: { subagent_threads: feed.id } });
    expect((await examine()).warnings).toEqual(like(/#guests, which has guests.*subagents stay/));
  });

  test("a rule fails when its group has too few people who can approve", async () => {
    const ana = slack.addPerson("ana");
    const sre = slack.addGroup("sre", [
      ana,
      slack.addPerson("gus", { kind: "guest" }),
      slack.addPerson("oz", { kind: "outsider" }),
    ]);
    configure({}, { rules: [{ tool: "bash", approvers: [sre.id, ana.id], approvals: 2 }] });
    expect((await examine()).failures).toEqual(like(/needs 2 approvals, but only 1/));
  });
});

describe("Managed Agents", () => {
  test("a refused key fails", async () => {
    configure();
    expect((await examine({ ANTHROPIC_API_KEY: "wrong" })).failures).toEqual(
      like(/refuses ANTHROPIC_API_KEY.*Fix: Create/),
    );
  });

  test("an outage is not blamed on the key", async () => {
    configure();
    agents.faults.next("*", 529, { times: 10 });
    expect((await examine()).failures).toEqual(like(/The API cannot be reached/));
  });

  test("each resource that does not exist fails", async () => {
    configure(
      {},
      { id: "agent_no", environment: "env_no", memory_stores: ["memstore_no"], vaults: ["vlt_no"] },
    );
    expect((await examine()).failures).toEqual(
      like(/agent_no.*same workspace/, /env_no/, /memstore_no/, /vlt_no/),
    );
  });

  test("each archived resource fails", async () => {
    const [member, environment, vault] = [
      agents.addAgent({ name: "Reviewer" }),
      agents.addEnvironment(),
      agents.addVault(),
    ];
    const lead = agents.addAgent({ multiagent: { type: "coordinator", agents: [member.id] } });
    configure({}, { id: lead.id, environment: environment.id, vaults: [vault.id] });
    for (const { id } of [lead, member, environment, vault]) agents.archive(id);
    expect((await examine()).failures).toEqual(
      like(/lead.id.*archived/, /environment.*archived/, /vaults.*archived/, /Reviewer, which is archived/),
    );
  });

  test("a rule that would not apply fails, and an agent that never asks is a warning", async () => {
    configure(
      {},
      { id: agents.addAgent({ tools: [builtIn] }).id, rules: [{ tool: "bash", deny: "Never." }] },
    );
    const { failures, warnings } = await examine();
    expect(failures).toEqual(like(/Lead can run bash without asking/));
    expect(warnings).toEqual(like(/None of the tools of Lead asks/));
  });

  test("an old pin is a warning, on the coordinator or in its roster", async () => {
    const member = agents.addAgent({ name: "Reviewer" });
    const lead = agents.addAgent({ multiagent: { type: "coordinator", agents: [member.id] } });
    for (const { id } of [member, lead]) agents.updateAgent(id, { system: "Newer." });
    configure({}, { id: lead.id, version: 1 });
    expect((await examine()).warnings).toEqual(
      like(/Lead at version 1, and the latest is 2/, /Reviewer at version 1.*ant apply/),
    );
  });

  test("an MCP server with no credential is a warning", async () => {
    const servers = ["github", "jira"].map((name) => ({
      type: "url" as const,
      name,
      url: `https://${name}.example/mcp`,
    }));
    const tools = servers.map(({ name }) => ({ type: "mcp_toolset" as const, mcp_server_name: name }));
    const vault = agents.addVault({
      credentials: [{ type: "static_bearer", mcp_server_url: "https://github.example/mcp/", token: "t" }],
    });
    configure({}, { id: agents.addAgent({ mcp_servers: servers, tools }).id, vaults: [vault.id] });
    expect((await examine()).warnings).toEqual(like(/credential for the MCP server jira/));
  });

  test("an override that leaves the roster's region fails", async () => {
    const lead = agents.addAgent({
      multiagent: { type: "coordinator", agents: [agents.addAgent({ name: "Reviewer" }).id] },
    });
    configure({}, { id: lead.id, overrides: { model: { id: "claude-opus-5-5", inference_geo: "us" } } });
    expect((await examine()).failures).toEqual(like(/Lead has us, Reviewer has none/));
  });

  test("a name that matches nothing in the roster is named", async () => {
    const tool_backends = { lokup: { url: "http://127.0.0.1/", secret_env: "HOOK" } };
    configure({ defaults: { rules: [{ server: "githb" }] } }, { rules: [{ agent: "Led" }], tool_backends });
    const { warnings, failures } = await examine({ HOOK: "secret" });
    expect(warnings).toEqual(like(/names lokup/));
    expect(failures).toEqual(like(/no agent named Led.*in use: Lead/, /no server named githb/));
  });

  test("a rule for a tool that cannot exist, or that no agent has, fails", async () => {
    configure({}, { rules: [{ tool: "bash(rm *)", deny: "No." }, { tool: "shell" }] });
    expect((await examine()).failures).toEqual(
      like(
        /match nothing: no tool can be named bash\(rm \*\)/,
        /match nothing.*no tool named shell.*in use: bash/,
      ),
    );
  });

  test("a key that spans workspaces needs one named", async () => {
    configure();
    agents.settings.workspaceId = "wrkspc_1";
    expect((await examine()).failures).toEqual(like(/Fix: Set ANTHROPIC_WORKSPACE_ID/));
    expect((await examine({ ANTHROPIC_WORKSPACE_ID: "wrkspc_1" })).failures).toEqual([]);
  });

  test("an MCP host that the environment does not allow fails", async () => {
    const names = ["github", "jira"];
    const { id } = agents.addAgent({
      mcp_servers: names.map((name) => ({ type: "url", name, url: `https://mcp.${name}.example/` })),
      tools: names.map((name) => ({ type: "mcp_toolset", mcp_server_name: name })),
    });
    const networking = { type: "limited", allowed_hosts: ["*.github.example"] };
    configure({}, { id, environment: agents.addEnvironment({ config: { type: "cloud", networking } }).id });
    expect((await examine()).failures).toEqual(like(/does not allow mcp.jira.example.*allow_mcp_servers/));
  });

  test("web tools with no host to reach are a warning", async () => {
    const environment = agents.addEnvironment({ config: { type: "cloud", networking: { type: "limited" } } });
    configure({}, { id: agents.addAgent({ tools: [builtIn] }).id, environment: environment.id });
    expect((await examine()).output).toMatch(/warn.*Lead to web_fetch or web_search will fail/);
  });

  test("each of a web tool's domains that the environment blocks is named", async () => {
    const networking = { type: "limited", allowed_hosts: ["*.acme.example"] };
    const configs = [
      { name: "web_fetch", allowed_domains: ["docs.acme.example", "acme.example"] },
      { name: "web_search", allowed_domains: ["docs.acme.example/api", "other.example"] },
    ];
    const environment = agents.addEnvironment({ config: { type: "cloud", networking } }).id;
    configure({}, { id: agents.addAgent({ tools: [{ ...builtIn, configs }] }).id, environment });
    expect((await examine()).failures).toEqual(
      like(/not allow acme.example.*web_fetch.*no run will start/, /not allow other.example.*web_search/),
    );
  });

  test("a self-hosted environment mounts no repository and no file", async () => {
    const environment = agents.addEnvironment({ config: { type: "self_hosted" } }).id;
    configure({}, { environment, repositories: { api: { url: "https://github.com/acme/api" } } });
    const { failures, warnings } = await examine();
    expect(failures).toEqual(like(/cannot mount the repository api/));
    expect(warnings).toEqual(like(/files that people attach.*never reach Slack/));
  });
});

describe("Redis", () => {
  test("one that does not answer fails", async () => {
    configure();
    expect((await examine({ REDIS_URL: join(cwd, "absent.sock") })).failures).toEqual(
      like(/Cannot connect to Redis.*REDIS_URL/),
    );
  });

  test("eviction is a warning, and a newer format a failure", async ({ onTestFinished }) => {
    configure();
    const location = await locateRedis({ dataDir: join(cwd, "data") });
    const redis = await openRedis(location.options, { failFast: false });
    onTestFinished(async () => {
      redis.disconnect();
      await location.stop();
    });
    const env = { REDIS_URL: location.options.path };
    await redis.config("SET", "maxmemory-policy", "allkeys-lru");
    expect((await examine(env)).warnings).toEqual(like(/may evict/));
    await redis.set(key.version, 99);
    expect((await examine(env)).failures).toEqual(like(/format 99/));
  });
});
