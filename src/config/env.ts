import { isIP } from "node:net";
import { resolve } from "node:path";
import { z } from "zod";
import { isConfidential } from "./connections.js";
import { plainMessage } from "./problems.js";
import { CURLY_QUOTED, httpUrl } from "./values.js";

export type Variables = Record<string, string>;

export const NO_BOT_TOKEN =
  "SLACK_BOT_TOKEN is not set. Copy it from the Slack app's OAuth & Permissions page.";

export type Role = "all" | "slack" | "worker";

/** What a command cannot do without: Slack's tokens, the API key, or agents that are ready to run. */
export type Need = "slack" | "anthropic" | "agents";

export interface WorkloadIdentity {
  ruleId: string;
  organizationId: string;
  serviceAccountId?: string;
  /** Without it, the SDK reads ANTHROPIC_IDENTITY_TOKEN. */
  tokenFile?: string;
  /** Where the access token is kept. */
  folder: string;
}

export type Env = ReturnType<typeof toEnv>;

const optional = z.string().optional();
/** Such a value cannot be sent in a header, and the request's failure would look like the network's. */
const credential = optional.refine(
  (value) => !/[^!-~]|["']/.test(value ?? ""),
  "has a quote, a space or a character outside ASCII in it. Copy it again, with nothing around it",
);

export const envSchema = z.object({
  SLACK_BOT_TOKEN: credential
    .refine((token) => !/^(xapp|xoxp)-/.test(token ?? ""), "must be the bot token, which starts with xoxb-")
    .describe("Required. The Bot User OAuth Token, from the Slack app's OAuth & Permissions page."),
  SLACK_APP_TOKEN: credential
    .refine((token) => !token?.startsWith("xox"), "must be an app-level token, which starts with xapp-")
    .describe("An app-level token with `connections:write`. Selects Socket Mode."),
  SLACK_SIGNING_SECRET: credential.describe("Without an app token, selects signed HTTP at `/slack/events`."),
  ANTHROPIC_API_KEY: credential.describe(
    "A key of the workspace that holds the agents. Required, unless you use [workload identity](operating.md#workload-identity).",
  ),
  ANTHROPIC_FEDERATION_RULE_ID: credential.describe("For workload identity: the federation rule (`fdrl_…`)."),
  ANTHROPIC_ORGANIZATION_ID: credential.describe("The rule's organisation."),
  ANTHROPIC_SERVICE_ACCOUNT_ID: credential.describe("The rule's service account (`svac_…`)."),
  ANTHROPIC_IDENTITY_TOKEN_FILE: optional.describe(
    "The file that holds the identity token. For a short command, `ANTHROPIC_IDENTITY_TOKEN` in the real environment will do.",
  ),
  ANTHROPIC_WORKSPACE_ID: credential.describe(
    "The agents' workspace (`wrkspc_…`), for a key that spans several. Default: the one in `claude-lock.json`.",
  ),
  SWITCHBOARD_AGENT_ID: optional
    .refine((id) => id?.startsWith("agent_") ?? true, "must be an agent's id (agent_…)")
    .describe("The agent to offer, as `default`, when no config file names any."),
  SWITCHBOARD_ENVIRONMENT_ID: optional
    .refine((id) => id?.startsWith("env_") ?? true, "must be an environment's id (env_…)")
    .describe("That agent's environment."),
  SWITCHBOARD_CONFIG: optional.describe("The config file. Default: `./switchboard.yml`."),
  REDIS_URL: optional
    .refine(
      (url) => !url || url.startsWith("/") || (/^rediss?:\/\//.test(url) && URL.canParse(url)),
      "must be a redis:// or rediss:// URL with its password percent-encoded, or a socket's path",
    )
    .describe(
      "A URL or a socket's path. Needed for split roles. Default: a private Redis that Switchboard starts.",
    ),
  SWITCHBOARD_DATA_DIR: z
    .string()
    .default("./.switchboard")
    .describe("Where the private Redis keeps its data, and workload identity its access token."),
  HOST: z
    .string()
    .default("127.0.0.1")
    .describe(
      "The IP address to listen on: `0.0.0.0` or `::` for every interface. The image sets `0.0.0.0`.",
    ),
  PORT: z
    .string()
    .refine((port) => /^\d+$/.test(port) && Number(port) <= 65_535, "must be a port number, up to 65535")
    .default("3000")
    .describe("Serves `/healthz`, `/readyz`, `/metrics` and HTTP mode."),
  SWITCHBOARD_METRICS_TOKEN: credential.describe(
    "The bearer token that `/metrics` asks for. Without one, a process with public routes serves no metrics.",
  ),
  SWITCHBOARD_PUBLIC_URL: optional
    .refine(
      (url) => !url || (URL.canParse(url) && isConfidential(new URL(url)) && !/[?#@\s]/.test(url)),
      "must be an https URL with no query or password, such as https://switchboard.example.com",
    )
    .describe(
      "Where people's browsers reach `PORT`, for `/agent connect`. It must be https, unless it is loopback.",
    ),
  LOG_LEVEL: z
    .string()
    .toLowerCase()
    .pipe(z.enum(["trace", "debug", "info", "warn", "error", "fatal", "silent"]))
    .prefault("info")
    .describe("One of trace, debug, info, warn, error, fatal and silent."),
  SLACK_API_URL: httpUrl.optional().describe("Replaces Slack's API address, for Socket Mode too."),
  ANTHROPIC_BASE_URL: httpUrl.optional().describe("Replaces Anthropic's API address."),
  GITHUB_API_URL: httpUrl
    .optional()
    .describe("Replaces GitHub's API address, for the pull requests that runs wait for."),
  HTTPS_PROXY: httpUrl.optional().describe("The proxy for outbound requests. `https_proxy` is read too."),
  HTTP_PROXY: httpUrl
    .optional()
    .describe(
      "The proxy for `http://` addresses, and for all if `HTTPS_PROXY` is unset. `http_proxy` is read too.",
    ),
  NO_PROXY: optional.describe("Hosts to reach without the proxy. `no_proxy` is read too."),
});

/** What the SDK needs for workload identity, less what is set. */
function unsetForIdentity(variables: Variables): string[] {
  const token = variables.ANTHROPIC_IDENTITY_TOKEN
    ? "ANTHROPIC_IDENTITY_TOKEN"
    : "ANTHROPIC_IDENTITY_TOKEN_FILE";
  return ["ANTHROPIC_FEDERATION_RULE_ID", "ANTHROPIC_ORGANIZATION_ID", token].filter(
    (name) => !variables[name],
  );
}

/** A key wins, as it does in the SDK. */
function identityOf(variables: Variables, cwd: string, folder: string): WorkloadIdentity | undefined {
  if (variables.ANTHROPIC_API_KEY || unsetForIdentity(variables).length > 0) return undefined;
  const { ANTHROPIC_IDENTITY_TOKEN_FILE: file } = variables;
  return {
    ruleId: variables.ANTHROPIC_FEDERATION_RULE_ID as string,
    organizationId: variables.ANTHROPIC_ORGANIZATION_ID as string,
    serviceAccountId: variables.ANTHROPIC_SERVICE_ACCOUNT_ID,
    tokenFile: file && resolve(cwd, file),
    folder,
  };
}

export function canReachAgents(env: Env): boolean {
  return !!(env.anthropicApiKey || env.anthropicIdentity);
}

function missing(variables: Variables, role: Role, needs: Need[]): string[] {
  const problems: string[] = [];
  if (needs.includes("slack")) {
    if (!variables.SLACK_BOT_TOKEN) problems.push(NO_BOT_TOKEN);
    if (role !== "worker" && !variables.SLACK_APP_TOKEN && !variables.SLACK_SIGNING_SECRET)
      problems.push("Set SLACK_APP_TOKEN for Socket Mode, or SLACK_SIGNING_SECRET for HTTP.");
  }
  const unset = unsetForIdentity(variables);
  if (needs.includes("anthropic") && !variables.ANTHROPIC_API_KEY && unset.length > 0) {
    const meansIdentity = variables.ANTHROPIC_FEDERATION_RULE_ID || variables.ANTHROPIC_IDENTITY_TOKEN_FILE;
    problems.push(
      meansIdentity
        ? `ANTHROPIC_API_KEY is not set, and workload identity also needs ${unset.join(" and ")}.`
        : "ANTHROPIC_API_KEY is not set. Create a key in the Claude Console.",
    );
  }
  if (role !== "all" && !variables.REDIS_URL) {
    problems.push(`REDIS_URL is not set. With --role ${role}, every process must share one Redis.`);
  }
  return problems;
}

/** Some shells export the machine's name as HOST. That must neither open a port to the network nor stop `runs stop`. */
function hostProblems({ HOST: host }: Variables, needs: Need[]): string[] {
  if (!host || !needs.includes("slack") || host === "localhost" || isIP(host)) return [];
  return ["HOST must be an IP address, such as 127.0.0.1 or 0.0.0.0. If your shell sets it, unset it there."];
}

/** No message repeats a value, since most of these are secrets. */
export function parseEnv(
  variables: Variables,
  { cwd, role, needs }: { cwd: string; role: Role; needs: Need[] },
): { env?: Env; problems: string[] } {
  const { data, error } = envSchema.safeParse(
    {
      HTTPS_PROXY: variables.https_proxy,
      HTTP_PROXY: variables.http_proxy,
      NO_PROXY: variables.no_proxy,
      ...variables,
    },
    { error: plainMessage },
  );
  const quoted = Object.keys(envSchema.shape).filter((name) => CURLY_QUOTED.test(variables[name] ?? ""));
  const wrong = [
    ...quoted.map((name) => `${name} is in curly quotes. Remove them.`),
    ...(error?.issues ?? [])
      .filter(({ path }) => !quoted.includes(String(path[0])))
      .map(({ path, message }) => `${String(path[0])} ${message}.`),
  ];
  return {
    problems: [...missing(variables, role, needs), ...hostProblems(variables, needs), ...wrong],
    env: data && toEnv(data, variables, cwd),
  };
}

/** The bot token and the API key are empty if they are not set, as a command that needs neither allows. */
function toEnv(data: z.output<typeof envSchema>, variables: Variables, cwd: string) {
  const dataDir = resolve(cwd, data.SWITCHBOARD_DATA_DIR);
  return {
    slackBotToken: data.SLACK_BOT_TOKEN ?? "",
    slackAppToken: data.SLACK_APP_TOKEN,
    slackSigningSecret: data.SLACK_SIGNING_SECRET,
    slackApiUrl: data.SLACK_API_URL,
    anthropicApiKey: data.ANTHROPIC_API_KEY ?? "",
    anthropicIdentity: identityOf(variables, cwd, dataDir),
    anthropicWorkspaceId: data.ANTHROPIC_WORKSPACE_ID,
    anthropicBaseUrl: data.ANTHROPIC_BASE_URL,
    githubApiUrl: data.GITHUB_API_URL?.replace(/\/+$/, ""),
    redisUrl: data.REDIS_URL,
    dataDir,
    host: data.HOST,
    port: Number(data.PORT),
    metricsToken: data.SWITCHBOARD_METRICS_TOKEN,
    publicUrl: data.SWITCHBOARD_PUBLIC_URL && new URL(data.SWITCHBOARD_PUBLIC_URL).href.replace(/\/+$/, ""),
    logLevel: data.LOG_LEVEL,
    httpsProxy: data.HTTPS_PROXY,
    httpProxy: data.HTTP_PROXY,
    noProxy: data.NO_PROXY,
  };
}
