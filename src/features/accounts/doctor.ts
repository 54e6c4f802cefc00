import type Anthropic from "@anthropic-ai/sdk";
import { loadRoster } from "../../agents/roster.js";
import { serverUrl } from "../../agents/vaults.js";
import type { Connection } from "../../config/connections.js";
import type { Roster } from "../../config/roster.js";
import type { Settings } from "../../config/settings.js";
import { type Finding, fail, ok, warn } from "../../support/findings.js";
import { withPinnedHttp } from "../../support/pinned-http.js";
import { clientOf } from "./sign-in.js";

/** Whether a person could connect to each server. An agent that cannot be read is reported elsewhere. */
export async function checkConnections(settings: Settings, client: Anthropic): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const [name, agent] of Object.entries(settings.config.agents)) {
    const roster = agent.connections.length > 0 && (await loadRoster(client, agent).catch(() => undefined));
    if (!roster) continue;
    for (const connection of agent.connections)
      findings.push(...(await checkConnection(settings, `agents.${name}.connections`, roster, connection)));
  }
  return findings;
}

async function checkConnection(
  { env, secrets }: Settings,
  key: string,
  roster: Roster,
  connection: Connection,
): Promise<Finding[]> {
  let url: string;
  try {
    url = serverUrl(roster, connection.server);
  } catch (error) {
    return [fail((error as Error).message, `Make ${key} agree with its mcp_servers.`)];
  }
  // Without a public address nobody signs in, and credentials come from `personal_vaults`.
  if (!env.publicUrl) return [];

  const name = `${key}: ${connection.server}`;
  const request = { ...connection, serverUrl: url, client: clientOf(connection, secrets) };
  try {
    const { tryDiscovery } = await import("./mcp-oauth.js");
    const { issuer, mayNeedSecret } = await withPinnedHttp(env, (http) => tryDiscovery(http, request));
    return [
      mayNeedSecret
        ? warn(
            `${name} has no client secret, and ${issuer} does not say that it takes a client without one. People may consent, and then fail.`,
            "Put the client's secret in a variable, and name that in client_secret_env.",
          )
        : ok(`${name} signs in at ${issuer}`),
    ];
  } catch (error) {
    return [fail(`${name} cannot be signed in to at ${url}: ${(error as Error).message}`)];
  }
}
