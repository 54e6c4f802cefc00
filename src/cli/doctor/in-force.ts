import ms from "ms";
import { stringify } from "yaml";
import type { Settings } from "../../config/settings.js";
import { channelPolicies } from "./rules.js";

/** The settings with every default filled in, in the config's own words, and no secret. */
export function settingsInForce({ env, config }: Settings): string {
  const { defaults, channels, patterns, ...rest } = config;
  const [everywhere, ...listed] = channelPolicies(config);
  const isSet = (secret: string | undefined): string => (secret ? "set" : "not set");
  const inForce = {
    environment: {
      SLACK_BOT_TOKEN: isSet(env.slackBotToken),
      SLACK_APP_TOKEN: isSet(env.slackAppToken),
      SLACK_SIGNING_SECRET: isSet(env.slackSigningSecret),
      ANTHROPIC_API_KEY: isSet(env.anthropicApiKey),
      ANTHROPIC_FEDERATION_RULE_ID: env.anthropicIdentity?.ruleId,
      ANTHROPIC_WORKSPACE_ID: env.anthropicWorkspaceId,
      REDIS_URL: env.redisUrl ?? "not set",
      SWITCHBOARD_DATA_DIR: env.dataDir,
      HOST: env.host,
      PORT: env.port,
      SWITCHBOARD_METRICS_TOKEN: isSet(env.metricsToken),
      SWITCHBOARD_PUBLIC_URL: env.publicUrl,
      LOG_LEVEL: env.logLevel,
      SLACK_API_URL: env.slackApiUrl,
      ANTHROPIC_BASE_URL: env.anthropicBaseUrl,
      GITHUB_API_URL: env.githubApiUrl,
      HTTPS_PROXY: env.httpsProxy,
      HTTP_PROXY: env.httpProxy,
      NO_PROXY: env.noProxy,
    },
    ...rest,
    defaults: everywhere?.policy,
    channels: Object.fromEntries(listed.map(({ channel, policy }) => [channel, policy])),
  };
  return stringify(readable(inForce), { aliasDuplicateObjects: false, lineWidth: 0 }).trimEnd();
}

function readable(value: unknown): unknown {
  if (typeof value === "string") return withoutCredentials(value);
  if (Array.isArray(value)) return value.map(readable);
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, entry]) => {
      if (typeof entry !== "number") return [key, readable(entry)];
      if (key.endsWith("_cents")) return [key.replace(/cents$/, "usd"), entry / 100];
      return key.endsWith("_ms") ? [key.replace(/_ms$/, ""), exactDuration(entry)] : [key, entry];
    }),
  );
}

/** `ms` alone would round 90 minutes to 2h. */
function exactDuration(durationMs: number): string {
  const unit = (["d", "h", "m", "s"] as const).find((each) => durationMs % ms(`1${each}`) === 0) ?? "ms";
  return `${durationMs / ms(`1${unit}`)}${unit}`;
}

export function withoutCredentials(text: string): string {
  if (!/^\w+:\/\//.test(text) || !URL.canParse(text)) return text;
  const { protocol, host, pathname, username, password, search } = new URL(text);
  return `${protocol}//${username || password ? "***@" : ""}${host}${pathname}${search ? "?***" : ""}`;
}
