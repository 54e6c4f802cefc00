import type { Settings } from "../../config/settings.js";
import { codeOf } from "../../slack/errors.js";
import { type Finding, fail, ok, warn } from "../../support/findings.js";
import type { SlackProbe } from "../feature.js";

export function checkClients({ config, env }: Settings): Finding[] {
  const names = Object.keys(config.api_clients);
  if (names.length === 0) return [];
  const found = ok(
    `${names.join(", ")} can start runs at ${env.publicUrl ?? `port ${env.port} of ${env.host}`}`,
  );
  if (env.metricsToken) return [found];
  return [
    found,
    warn("With api_clients, /metrics is not served without a token.", "Set SWITCHBOARD_METRICS_TOKEN."),
  ];
}

export function checkChannels({ config }: Settings, { client }: SlackProbe): Promise<Finding[]> {
  const check = (name: string, id: string): Promise<Finding> =>
    client.conversations.info({ channel: id }).then(
      ({ channel }) => ok(`${id}, in api_clients.${name}, is #${channel?.name}`),
      (error) =>
        fail(
          `${id}, in api_clients.${name}, cannot be looked up (${codeOf(error) ?? "no answer"}).`,
          "Check the id. If the channel is private, invite the app.",
        ),
    );
  const clients = Object.entries(config.api_clients);
  return Promise.all(clients.flatMap(([name, { channels }]) => channels.map((id) => check(name, id))));
}
