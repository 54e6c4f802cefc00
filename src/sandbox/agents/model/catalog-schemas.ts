import { z } from "zod";

const object = z.strictObject;
const tagged = <T extends string>(type: T) => object({ type: z.literal(type) });

export const metadataSchema = z
  .record(z.string().min(1).max(64), z.string().max(512))
  .refine((pairs) => Object.keys(pairs).length <= 16, "at most 16 pairs");

const policy = z.union([tagged("always_allow"), tagged("always_ask"), tagged("auto")]);
const toolSettings = { enabled: z.boolean().nullish(), permission_policy: policy.nullish() };
const domains = z.array(z.string()).min(1).max(64).optional();
const webSettings = { ...toolSettings, allowed_domains: domains, blocked_domains: domains };
const anyObject = z.record(z.string(), z.unknown());

const builtInConfig = z
  .discriminatedUnion("name", [
    object({
      name: z.enum(["bash", "edit", "read", "write", "glob", "grep"]),
      type: z.string().optional(),
      ...toolSettings,
    }),
    object({
      name: z.literal("web_fetch"),
      type: z.string().optional(),
      max_content_tokens: z.int().nullish(),
      url_sources: anyObject.nullish(),
      ...webSettings,
    }),
    object({
      name: z.literal("web_search"),
      type: z.string().optional(),
      user_location: anyObject.nullish(),
      ...webSettings,
    }),
  ])
  .refine(({ name, type = name }) => type === name, "type must equal name");

const tool = z.discriminatedUnion("type", [
  tagged("agent_toolset_20260401").extend({
    configs: z.array(builtInConfig).default([]),
    default_config: object(toolSettings).nullish(),
  }),
  tagged("mcp_toolset").extend({
    mcp_server_name: z.string().min(1),
    configs: z.array(object({ name: z.string().min(1), ...toolSettings })).default([]),
    default_config: object(toolSettings).nullish(),
  }),
  tagged("custom").extend({
    name: z.string().regex(/^[\w-]{1,128}$/),
    description: z.string().min(1),
    input_schema: z.looseObject({ type: z.literal("object") }),
    permission_policy: policy.nullish(),
  }),
]);

const effort = z.enum(["low", "medium", "high", "xhigh", "max"]);
const model = z.union([
  z.string().min(1),
  object({
    id: z.string().min(1),
    effort: z.union([effort, object({ type: effort })]).nullish(),
    inference_geo: z.string().nullish(),
    speed: z.enum(["standard", "fast"]).nullish(),
  }),
]);

/** The fields of an agent that a session may replace. */
export const overridesSchema = object({
  model,
  system: z.string().max(100_000).nullable(),
  tools: z.array(tool).max(256),
  mcp_servers: z.array(tagged("url").extend({ name: z.string().min(1).max(255), url: z.url() })).max(20),
  skills: z.array(
    object({ type: z.enum(["anthropic", "custom"]), skill_id: z.string(), version: z.string().nullish() }),
  ),
}).partial();

export const agentReferenceSchema = tagged("agent").extend({
  id: z.string().min(1),
  version: z.int().min(1).optional(),
});

const member = z.union([z.string().min(1), agentReferenceSchema, tagged("self")]);
const pool = z.discriminatedUnion("type", [
  tagged("disabled"),
  tagged("enabled").extend({
    inline_agents: z.union([tagged("enabled"), tagged("disabled")]).nullish(),
    predefined_agents: z.array(member).max(20).nullish(),
  }),
]);

const multiagent = z.discriminatedUnion("type", [
  tagged("coordinator").extend({
    agents: z
      .array(z.union([member, tagged("advisor").extend({ model: z.string() })]))
      .min(1)
      .max(20),
  }),
  tagged("multiagent_20261001").extend({
    advisor: z.union([tagged("disabled"), tagged("enabled").extend({ model: z.string() })]).nullish(),
    subagents: pool.nullish(),
    workflows: pool.nullish(),
  }),
]);

export const agentSchema = overridesSchema.extend({
  name: z.string().min(1).max(256),
  model,
  description: z.string().max(2048).nullish(),
  execution_identity: z
    .union([tagged("service_account"), tagged("aws_role").extend({ role_arn: z.string() })])
    .nullish(),
  metadata: metadataSchema.optional(),
  multiagent: multiagent.nullish(),
});

const names = z.array(z.string()).nullish();

export const environmentSchema = object({
  name: z.string().min(1),
  description: z.string().nullish(),
  metadata: metadataSchema.default({}),
  scope: z.enum(["organization", "account"]).nullish(),
  config: z
    .discriminatedUnion("type", [
      tagged("self_hosted"),
      tagged("cloud").extend({
        networking: z
          .discriminatedUnion("type", [
            tagged("unrestricted"),
            tagged("limited").extend({
              allow_mcp_servers: z.boolean().nullish(),
              allow_package_managers: z.boolean().nullish(),
              allowed_hosts: names,
            }),
          ])
          .nullish(),
        packages: tagged("packages")
          .extend({ apt: names, cargo: names, gem: names, go: names, npm: names, pip: names })
          .partial()
          .nullish(),
      }),
    ])
    .nullish(),
});

export const vaultSchema = object({
  display_name: z.string().min(1).max(255),
  metadata: metadataSchema.default({}),
});

export const credentialSchema = object({
  display_name: z.string().nullish(),
  metadata: metadataSchema.default({}),
  auth: z.discriminatedUnion("type", [
    tagged("static_bearer").extend({ mcp_server_url: z.url(), token: z.string().min(1) }),
    tagged("mcp_oauth").extend({
      mcp_server_url: z.url(),
      access_token: z.string().min(1),
      expires_at: z.string().nullish(),
      refresh: object({
        token_endpoint: z.url(),
        client_id: z.string().min(1),
        refresh_token: z.string().min(1),
        token_endpoint_auth: z.union([
          tagged("none"),
          tagged("client_secret_basic").extend({ client_secret: z.string().min(1) }),
          tagged("client_secret_post").extend({ client_secret: z.string().min(1) }),
        ]),
        scope: z.string().nullish(),
        resource: z.string().nullish(),
      }).nullish(),
    }),
    tagged("environment_variable").extend({
      secret_name: z.string().min(1),
      secret_value: z.string().min(1),
      networking: anyObject,
      injection_location: anyObject.optional(),
    }),
  ]),
});

export const memoryStoreSchema = object({
  name: z.string().min(1).max(255),
  description: z.string().default(""),
  metadata: metadataSchema.default({}),
});
