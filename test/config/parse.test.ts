import { describe, expect, test } from "vitest";
import { parseConfig, SettingsError } from "../../src/config/settings.js";

const LEAD = "agents:\n  lead:\n    id: agent_1\n    environment: env_1\n";

function problems(yaml: string): string[] {
  try {
    parseConfig(yaml);
    return [];
  } catch (error) {
    if (error instanceof SettingsError) return error.problems;
    throw error;
  }
}

test("an empty file gets every default", () => {
  expect(parseConfig("")).toMatchObject({
    agents: {},
    defaults: { budget_cents: 1000, approvers: ["requester"], remind_after_ms: 600_000, allow_guests: false },
    audit_retention_ms: 365 * 86_400_000,
    limits: { message_chars: 40_000, held_replies: 20, runs_per_person: 25, live_runs: 2000, file_mb: 100 },
  });
});

test("money becomes cents, durations milliseconds, and memory stores mappings", () => {
  const config = parseConfig(`${LEAD}    memory_stores: [memstore_1, { id: memstore_2, access: read_only }]
    tool_backends: { lookup: { url: "http://127.0.0.1/x", secret_env: SECRET, timeout: 5s } }
daily_budget_usd: 12.50
channels: { C1: { max_budget_usd: 40, expire_after: 2h } }`);
  expect(config.daily_budget_cents).toBe(1250);
  expect(config.channels.C1).toMatchObject({ max_budget_cents: 4000, expire_after_ms: 7_200_000, rules: [] });
  expect(config.agents.lead?.tool_backends.lookup?.timeout_ms).toBe(5000);
  expect(config.agents.lead?.memory_stores).toEqual([
    { id: "memstore_1" },
    { id: "memstore_2", access: "read_only" },
  ]);
});

describe("a file as people save it", () => {
  const plain = `${LEAD}    version: 3\ndefaults:\n  budget_usd: 25\n  allow_guests: false\n`;
  test.each(
    Object.entries({
      "with a byte order mark": `\uFEFF${plain}`,
      "with CRLF": plain.replaceAll("\n", "\r\n"),
      "with blank lines": plain.replaceAll("\n", "\n\n"),
      "with quoted numbers": plain.replace(/: (3|25)/g, ': "$1"'),
      "with a dollar sign": plain.replace("25", "$$25.00"),
      "with no for false": plain.replace("false", "no"),
      "with a quoted false": plain.replace("false", '"false"'),
      "with empty headings": `${plain}channels:\nadmins:\nlimits:\ndaily_budget_usd:\n`,
    }),
  )("%s gives the same result", (_how, saved) => {
    expect(parseConfig(saved)).toEqual(parseConfig(plain));
  });
});

test("every mistake is named at once, in order, with its line", () => {
  expect(
    problems(`${LEAD}    rules:
      - tool: bash
        aprovers: [U1]
defaults:
  budget: 5
  agent: led
  remind_after: 10
channels:
  "#incident": {}`),
  ).toEqual([
    "switchboard.yml:7: agents.lead.rules[0].aprovers is not a setting. Did you mean approvers?",
    "switchboard.yml:9: defaults.budget is not a setting. Did you mean budget_usd?",
    "switchboard.yml:10: defaults.agent names led, which is not under agents. Did you mean lead?",
    "switchboard.yml:11: defaults.remind_after must be a time with its unit, such as 30s, 10m, 2h or 365d",
    "switchboard.yml:13: channels.#incident must be a channel id (C…), not a name",
  ]);
});

test.each([
  ["defaults: { approvers: ['@ana'] }", "not a name"],
  ["defaults: { approvers: requester }", "must be a list"],
  ["defaults: { approvers: [] }", "must name someone"],
  ["defaults: { budget_usd: 1.234 }", "must be dollars"],
  ["defaults: { allow_guests: maybe }", "must be true or false"],
  ["defaults: { rules: [{ tool: bash, deny: }] }", "must be the reason"],
  ["defaults: { rules: [{ tool: bash, deny: true }] }", "must be the reason"],
  ["defaults: { rules: [{ tool: bash, approvers: }] }", "must be a list"],
  ["defaults: { rules: [{ tool: bash, allow: false }] }", "can only be true"],
  ["defaults: { rules: [{ tool: bash, allow: true, deny: never }] }", "cannot be combined with deny"],
  ["defaults: { rules: [{ tool: bash, allow: true, approvals: 2 }] }", "cannot be combined with allow"],
  ["defaults: { rules: [{ tool: bash, approvals: 2, allowance: true }] }", "needs several approvals"],
  ["defaults: { rules: [{ tool: bash, approvals: 0 }] }", "1 or more"],
  ["defaults: { rules: [{ tool: *_issue }] }", 'needs quotes: "*_issue"'],
  ["defaults: { escalate_after: 5m }", "needs escalate_to"],
  [
    "defaults: { max_budget_usd: 20 }\nchannels: { C1: { budget_usd: 30 } }",
    "channels.C1 has a budget_usd (30) above",
  ],
  [`${LEAD}channels: { C1: { agent: lead, agents: [] } }`, "is not among the agents"],
  ["agents: { lead: { id: env_1, environment: env_1 } }", "must be an id (agent_…)"],
  ["agents: { lead: { id: agent_1 } }", "agents.lead.environment is missing"],
  ["channels:\n  C1: {}\n  C1: {}", "switchboard.yml:3: Map keys must be unique"],
  ["defaults: { <<: shared }", "switchboard.yml: Merge sources must be maps"],
  ["- a list", "the file must be a mapping"],
])("%j is refused", (yaml, message) => {
  expect(problems(yaml)).toEqual([expect.stringContaining(message)]);
});

test.each(["defaults:\n\tbudget_usd: 5", "defaults:\n  budget_usd:\u00a05\n  agents: []"])(
  "white space that breaks %j is named first",
  (yaml) => {
    expect(problems(yaml)[0]).toContain("switchboard.yml:2: this line has a tab, a no-break space");
  },
);

test("a token pasted in place of its variable's name is refused without being repeated", () => {
  const [problem] = problems(
    `${LEAD}    repositories: { api: { url: "https://github.com/a/b", token_env: ghp_abc123 } }`,
  );
  expect(problem).toContain("not the secret itself");
  expect(problem).not.toContain("ghp_abc123");
});

test("channels can share settings through anchors", () => {
  const { channels } = parseConfig(
    "channels:\n  C1: &strict { approvers: [S1] }\n  C2: { <<: *strict, budget_usd: 2 }",
  );
  expect(channels.C2).toMatchObject({ approvers: ["S1"], budget_cents: 200 });
});
