import { connectionOf, createAgentsClient } from "../../agents/client.js";
import { explain, isRefusal } from "../../agents/errors.js";
import { type Config, type Env, loadSettings, parseConfig, type Settings } from "../../config/settings.js";
import { startAgents } from "../../sandbox/agents/index.js";
import { installCoder } from "../../sandbox/demo/team/coder.js";
import { LIVE_TEAM } from "../../sandbox/demo/team/definitions.js";
import { POSTMORTEM_RUBRIC } from "../../sandbox/demo/team/postmortem.js";
import { installDemoTeam } from "../../sandbox/demo/team/team.js";
import { startGitHub } from "../../sandbox/github/index.js";
import type { Closers } from "../../support/closers.js";
import { OperatorError } from "../../support/errors.js";
import { createHttp } from "../../support/http.js";

const PACE_MS = 700;

interface Stage {
  /** The people whom a visitor can be. */
  approvers: string[];
  /** Where an alert will be posted, and by which bot. */
  alerts: { channel: string; from: string };
  /** Empty, so no `.env` or config is found in it. */
  folder: string;
  closers: Closers;
}

interface Team {
  settings: Settings;
  about: string;
  suggestions: string[];
}

function configFor(agents: object, approvers: string[], rest = {}): Config {
  return parseConfig(JSON.stringify({ agents, defaults: { agent: "lead", approvers }, ...rest }));
}

export async function scriptedTeam({ approvers, alerts, folder, closers }: Stage): Promise<Team> {
  const agents = await startAgents();
  closers.add(agents.close);
  const { agentId: id, environmentId: environment } = installDemoTeam(agents, { paceMs: PACE_MS });
  const github = await startGitHub();
  closers.add(github.close);
  const { agentId: coderId, repositoryUrl: url, token } = installCoder(agents, github, PACE_MS);
  const repositories = { shop: { url, token_env: "SHOP_TOKEN", default: true } };
  const coder = { id: coderId, environment, builtin_tools: ["slack_read", "wait"], repositories };
  const env = {
    ANTHROPIC_API_KEY: agents.apiKey,
    ANTHROPIC_BASE_URL: agents.url,
    GITHUB_API_URL: github.url,
  };
  // Lead's one command changes production, so it takes both people.
  const rules = [{ tool: "bash", agent: "Lead", approvals: 2 }];
  const lead = { id, environment, rules };
  // The same team, for when nobody is watching: it may look around unasked.
  const triage = { id, environment, rules: [{ tool: "bash", read_only: true, allow: true }] };
  const pages = { from: alerts.from, match: "*Firing*", agent: "triage", prompt: "Triage this alert." };
  const investigate = {
    description: "Find why a service is failing",
    prompt: "Why is {{service}} {{symptom}}? Find the cause, and propose a fix.",
    params: {
      service: { choices: ["checkout", "search"] },
      symptom: { description: "Such as: returning 500s" },
    },
  };
  // Only the first person owns the channel, so that a visitor can see it both ways.
  const incident = {
    owners: approvers.slice(0, 1),
    triggers: { pages },
    memory_stores: [agents.addMemoryStore({ name: "incident" }).id],
  };
  return {
    settings: {
      ...loadSettings({ cwd: folder, env, needs: [] }),
      secrets: { SHOP_TOKEN: token },
      config: {
        ...configFor({ lead, triage, coder }, approvers, {
          channels: { [alerts.channel]: incident },
          runbooks: { investigate },
        }),
        rubrics: { postmortem: POSTMORTEM_RUBRIC },
      },
    },
    about:
      "The app is real. Slack and GitHub are local stand-ins and the agents are scripted, so nothing leaves this machine.",
    suggestions: [
      "/agent run Why is checkout returning 500s?",
      "/agent run --rubric postmortem Write up the outage",
      "/agent run --agent coder Catch up here, and get a fix merged",
      "/agent run",
      "/agent settings",
      "/agent help",
    ],
  };
}

export async function liveTeam({ approvers, closers }: Stage): Promise<Team> {
  const source = { cwd: process.cwd(), env: process.env };
  const settings = loadSettings({ ...source, needs: ["anthropic"] });
  const about = "The agents are live and cost money. Slack is a local stand-in.";
  const suggestions = ["/agent run Write a prime sieve in Python, and have it reviewed", "/agent agents"];
  if (Object.keys(settings.config.agents).length > 0) {
    const own = loadSettings({ ...source, needs: ["anthropic", "agents"] });
    return {
      settings: { ...own, config: recast(own.config, approvers) },
      about: `${about} They are the ones that you have configured, with the demo's two people as every rule's approvers.`,
      suggestions,
    };
  }
  return {
    settings: {
      ...settings,
      config: configFor({ lead: await borrowTeam(settings.env, closers) }, approvers),
    },
    about: `${about} No agent is configured, so the demo has made two and an environment, and archives them when it stops.`,
    suggestions,
  };
}

/** The config names a real workspace's people and channels, and the stand-in has none of them. */
function recast(config: Config, approvers: string[]): Config {
  const { agent, budget_cents, rules } = config.defaults;
  const recastRules = (all: typeof rules): typeof rules =>
    all.map((rule) => (rule.approvers ? { ...rule, approvers } : rule));
  const agents = Object.entries(config.agents).map(([name, each]) => [
    name,
    { ...each, starters: undefined, rules: recastRules(each.rules) },
  ]);
  return {
    ...config,
    agents: Object.fromEntries(agents),
    defaults: { ...parseConfig("").defaults, agent, budget_cents, approvers, rules: recastRules(rules) },
    channels: {},
    admins: [],
  };
}

/** Creates a small team that lasts as long as the demo. */
async function borrowTeam(env: Env, closers: Closers): Promise<{ id: string; environment: string }> {
  const http = createHttp(env);
  closers.add(http.close);
  const { agents, environments } = createAgentsClient({ ...connectionOf(env), fetch: http.fetch }).beta;
  try {
    const environment = await environments.create(LIVE_TEAM.environment());
    closers.add(() => environments.archive(environment.id));
    const reviewer = await agents.create(LIVE_TEAM.reviewer);
    closers.add(() => agents.archive(reviewer.id));
    const lead = await agents.create(LIVE_TEAM.lead(reviewer.id));
    closers.add(() => agents.archive(lead.id));
    return { id: lead.id, environment: environment.id };
  } catch (cause) {
    const reason = isRefusal(cause)
      ? explain(cause)
      : `Anthropic cannot be reached: ${(cause as Error).message}`;
    throw new OperatorError("demo_team_failed", `The demo's team could not be created. ${reason}`, { cause });
  }
}
