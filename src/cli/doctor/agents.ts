import type Anthropic from "@anthropic-ai/sdk";
import { APIError } from "@anthropic-ai/sdk";
import type { BetaEnvironment } from "@anthropic-ai/sdk/resources/beta/environments/environments";
import {
  explain,
  IdentityRefusedError,
  isBadKey,
  isRefusal,
  isWorkspaceProblem,
  statusOf,
} from "../../agents/errors.js";
import { loadRoster } from "../../agents/roster.js";
import { APPLY_COMMAND, isPath } from "../../config/lock.js";
import type { Roster } from "../../config/roster.js";
import type { AgentConfig, Config } from "../../config/schema.js";
import { unmatchedRules } from "../../policy/idle-rules.js";
import { distinct, type Finding, fail, ok, warn } from "../../support/findings.js";
import { checkEnvironment } from "./environment.js";
import { checkRoster } from "./roster.js";

const WRONG_ID = "Check the id, and that ANTHROPIC_API_KEY belongs to the same workspace.";
const UNREACHABLE = "Check the network, ANTHROPIC_BASE_URL and HTTPS_PROXY, and try again.";

export async function checkAgents(client: Anthropic, config: Config): Promise<Finding[]> {
  try {
    await client.beta.agents.list({ limit: 1 });
  } catch (error) {
    return [keyFailure(error)];
  }

  const findings = [ok(`${client.credentials ? "Workload identity" : "ANTHROPIC_API_KEY"} works`)];
  for (const [user, vault] of Object.entries(config.personal_vaults))
    findings.push(...(await checkVault(client, `personal_vaults.${user}`, vault)));
  for (const [channel, { memory_stores }] of Object.entries(config.channels)) {
    for (const { id } of memory_stores)
      findings.push(...(await checkStore(client, `channels.${channel}.memory_stores`, id)));
  }
  const rosters = new Map<string, Roster>();
  for (const [name, agent] of Object.entries(config.agents)) {
    const credentials: string[] = [];
    let environment: BetaEnvironment | undefined;
    const checks = [
      checkResource(`agents.${name}.environment`, agent.environment, async (id) => {
        environment = await client.beta.environments.retrieve(id);
        return { name: environment.name, archived: Boolean(environment.archived_at) };
      }),
      ...agent.memory_stores.map(({ id }) => checkStore(client, `agents.${name}.memory_stores`, id)),
      ...agent.vaults.map((vault) => checkVault(client, `agents.${name}.vaults`, vault, credentials)),
    ];
    const found = await checkResource(`agents.${name}.id`, agent.id, async () => {
      const roster = await loadRoster(client, agent);
      rosters.set(name, roster);
      return { name: `${roster.name}, version ${roster.version}`, archived: roster.archived };
    });
    findings.push(...found, ...(await Promise.all(checks)).flat());

    const roster = rosters.get(name);
    if (!roster) continue;
    findings.push(
      ...checkRoster(config, name, roster, credentials),
      ...(environment ? checkEnvironment(name, agent, roster, environment) : []),
      ...(await oldPins(client, name, agent, roster)),
    );
  }
  const complete = rosters.size === Object.keys(config.agents).length;
  const idle = complete ? unmatchedRules(config, rosters) : [];
  return distinct([...findings, ...idle.map(({ problem, fix }) => fail(problem, fix))]);
}

function checkStore(client: Anthropic, key: string, store: string): Promise<Finding[]> {
  return checkResource(key, store, async (id) => {
    const { name, archived_at } = await client.beta.memoryStores.retrieve(id);
    return { name, archived: Boolean(archived_at) };
  });
}

/** Adds to `credentials`, if that is given, the URL of each MCP server for which the vault has one. */
function checkVault(
  client: Anthropic,
  key: string,
  vault: string,
  credentials?: string[],
): Promise<Finding[]> {
  return checkResource(key, vault, async (id) => {
    const { display_name, archived_at } = await client.beta.vaults.retrieve(id);
    for await (const each of credentials ? client.beta.vaults.credentials.list(id) : [])
      if (!each.archived_at && "mcp_server_url" in each.auth) credentials?.push(each.auth.mcp_server_url);
    return { name: display_name, archived: Boolean(archived_at) };
  });
}

function keyFailure(error: unknown): Finding {
  if (error instanceof IdentityRefusedError) return fail(`Workload identity fails: ${error.reason}`);
  const refuses = `The API refuses ANTHROPIC_API_KEY: ${reason(error)}`;
  if (isWorkspaceProblem(error)) {
    return fail(
      refuses,
      "Set ANTHROPIC_WORKSPACE_ID to the id of the agents' workspace, from the Claude Console.",
    );
  }
  if (statusOf(error) === 401 || statusOf(error) === 403) {
    return fail(refuses, "Create a key in the Claude Console, in the agents' workspace.");
  }
  if (isRefusal(error)) return fail(isBadKey(error) ? explain(error) : refuses);
  return fail(`The API cannot be reached: ${reason(error)}`, UNREACHABLE);
}

function reason(error: unknown): string {
  return (error instanceof APIError && error.apiMessage) || (error as Error).message;
}

async function checkResource(
  key: string,
  id: string,
  retrieve: (id: string) => Promise<{ name: string; archived: boolean }>,
): Promise<Finding[]> {
  // A path that has no id yet is already reported with the settings.
  if (isPath(id)) return [];
  try {
    const { name, archived } = await retrieve(id);
    return [
      archived
        ? fail(`${key}: ${id} (${name}) is archived.`, "Name one that is not.")
        : ok(`${key}: ${id} is ${name}`),
    ];
  } catch (error) {
    const wrongId = error instanceof APIError && (error.status === 404 || error.status === 400);
    return [fail(`${key}: ${id} cannot be read: ${reason(error)}`, wrongId ? WRONG_ID : UNREACHABLE)];
  }
}

async function oldPins(
  client: Anthropic,
  name: string,
  agent: AgentConfig,
  roster: Roster,
): Promise<Finding[]> {
  const pinned = [...(agent.version ? [roster] : []), ...roster.members.filter(({ id }) => id !== roster.id)];
  const findings: Finding[] = [];
  for (const member of pinned) {
    try {
      const { version } = await client.beta.agents.retrieve(member.id);
      if (version === member.version) continue;
      findings.push(
        warn(
          `agents.${name} runs ${member.name} at version ${member.version}, and the latest is ${version}.`,
          member === roster
            ? `Change or remove agents.${name}.version.`
            : `Run \`${APPLY_COMMAND}\`, or update the coordinator's roster.`,
        ),
      );
    } catch (error) {
      findings.push(
        fail(`The latest version of ${member.name} cannot be read: ${reason(error)}`, UNREACHABLE),
      );
    }
  }
  return findings;
}
