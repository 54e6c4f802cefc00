/** What an API client may do. It is in no list of people, so it decides no call and raises no budget. */
import type { Config } from "../config/schema.js";
import type { Run } from "../run/run.js";
import { defaultAgent } from "./channel.js";
import type { ChannelSettings } from "./channel-settings.js";
import type { Act } from "./people.js";

/** The channel's policy, narrowed to the client's agents and budget. Undefined if the channel is not one of its own. */
export function clientPolicy(
  config: Config,
  name: string,
  policy: ChannelSettings,
): ChannelSettings | undefined {
  const client = config.api_clients[name];
  if (!client?.channels.includes(policy.place.channel)) return undefined;
  const agents = policy.agents.filter((agent) => client.agents.includes(agent));
  const maxCents = Math.min(policy.max_budget_cents, client.max_budget_cents ?? Infinity);
  return {
    ...policy,
    agents,
    agent: defaultAgent(agents, policy.agent),
    budget_cents: Math.min(policy.budget_cents, maxCents),
    max_budget_cents: maxCents,
  };
}

/** Whether it started the run, and the config still gives it that channel and that agent. */
export function isClientsRun(
  config: Config,
  name: string,
  { origin, channel, agent }: Partial<Run>,
): boolean {
  const client = origin?.kind === "client" && origin.name === name ? config.api_clients[name] : undefined;
  return !!client && client.channels.includes(channel ?? "") && client.agents.includes(agent ?? "");
}

export function mayClientAct(config: Config, name: string, run: Partial<Run>, act: Act): boolean {
  return (act === "steer" || act === "stop") && isClientsRun(config, name, run);
}
