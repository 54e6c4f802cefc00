import type Anthropic from "@anthropic-ai/sdk";
import type { BetaManagedAgentsDeployment as Deployment } from "@anthropic-ai/sdk/resources/beta/deployments";
import { statusOf } from "../../agents/errors.js";
import { isPath } from "../../config/lock.js";
import type { Config } from "../../config/schema.js";
import type { Settings } from "../../config/settings.js";
import {
  type Followed,
  followEntries,
  type HoldingObstacle,
  obstacleToHoldings,
} from "../../policy/adoption.js";
import { type Finding, fail, ok, warn } from "../../support/findings.js";

/** Whether each entry of `follow` would bring anything in. The app's membership is checked with Slack. */
export async function checkFollow({ config }: Settings, client: Anthropic): Promise<Finding[]> {
  const entries = followEntries(config).filter(({ agentId }) => !isPath(agentId));
  return (await Promise.all(entries.map((entry) => checkEntry(client, config, entry)))).flat();
}

async function checkEntry(client: Anthropic, config: Config, entry: Followed): Promise<Finding[]> {
  const { channel, agent, agentId, deployment } = entry;
  const key = `channels.${channel}.follow`;
  try {
    if (deployment) return checkDeployment(config, entry, await client.beta.deployments.retrieve(deployment));
    await client.beta.sessions.list({ agent_id: agentId, limit: 1 });
    return [ok(`${key}: ${agent}'s sessions come in when their metadata has slack_channel: ${channel}`)];
  } catch (error) {
    const fix =
      statusOf(error) === 404
        ? "Check the id, and that ANTHROPIC_API_KEY belongs to the same workspace."
        : "Check the network and the key, and try again.";
    return [
      fail(`${key}: ${deployment ?? `${agent}'s sessions`} cannot be read: ${(error as Error).message}`, fix),
    ];
  }
}

function checkDeployment(config: Config, entry: Followed, deployment: Deployment): Finding[] {
  const { channel, agent, agentId } = entry;
  const name = `channels.${channel}.follow: ${deployment.id} (${deployment.name})`;
  if (deployment.archived_at) return [fail(`${name} is archived.`, "Name one that is not.")];
  if (deployment.agent.id !== agentId)
    return [fail(`${name} runs ${deployment.agent.id}, and not ${agent}.`, "Name the agent that it runs.")];

  const memoryStores = deployment.resources.flatMap((each) =>
    each.type === "memory_store" ? { id: each.memory_store_id, isWritable: each.access !== "read_only" } : [],
  );
  const obstacle = obstacleToHoldings(config, entry, { vaults: deployment.vault_ids, memoryStores });
  const findings = [obstacle ? holdingFailure(name, entry, obstacle) : ok(`${name} runs ${agent}`)];
  if (deployment.status === "paused") findings.push(warn(`${name} is paused.`, "Resume it in the Console."));
  if (!deployment.budget)
    findings.push(
      warn(
        `${name} has no budget.`,
        "Give it one: a session that starts without one cannot be capped later.",
      ),
    );
  return findings;
}

function holdingFailure(name: string, { channel, agent }: Followed, { kind, id }: HoldingObstacle): Finding {
  const list =
    kind === "vault"
      ? `agents.${agent}.vaults`
      : `agents.${agent}.memory_stores or channels.${channel}.memory_stores`;
  return kind === "writable-store"
    ? fail(
        `${name} can write to ${id}, which ${list} has as read_only, so its sessions are refused.`,
        "Give it the same access in both.",
      )
    : fail(
        `${name} holds ${id}, which is not in ${list}, so its sessions are refused.`,
        `Add it to ${list}, or take it off the deployment.`,
      );
}
