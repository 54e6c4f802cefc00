import { z } from "zod";
import { agentReferenceSchema, metadataSchema, overridesSchema } from "./catalog-schemas.js";

const object = z.strictObject;
const tagged = <T extends string>(type: T) => object({ type: z.literal(type) });
const id = z.string().min(1);

const text = tagged("text").extend({ text: z.string().min(1) });
const urlSource = tagged("url").extend({ url: z.url() });
const fileSource = tagged("file").extend({ file_id: id });
const image = tagged("image").extend({
  source: z.discriminatedUnion("type", [
    tagged("base64").extend({
      media_type: z.enum(["image/jpeg", "image/png", "image/gif", "image/webp"]),
      data: z.base64(),
    }),
    urlSource,
    fileSource,
  ]),
});
const document = tagged("document").extend({
  source: z.discriminatedUnion("type", [
    tagged("base64").extend({ media_type: z.string(), data: z.base64() }),
    tagged("text").extend({ media_type: z.literal("text/plain"), data: z.string() }),
    urlSource,
    fileSource,
  ]),
  context: z.string().nullish(),
  title: z.string().nullish(),
});
const searchResult = tagged("search_result").extend({
  citations: object({ enabled: z.boolean() }),
  content: z.array(text),
  source: z.string(),
  title: z.string(),
});

const message = tagged("user.message").extend({
  content: z.array(z.discriminatedUnion("type", [text, image, document])).min(1),
});

const outcome = tagged("user.define_outcome").extend({
  description: z.string().min(1),
  rubric: z.discriminatedUnion("type", [
    tagged("text").extend({ content: z.string().min(1).max(262_144) }),
    fileSource,
  ]),
  max_iterations: z.int().min(1).max(20).nullish(),
});

/** `user.tool_result` and `system.message` are not modelled, so they are refused. */
const userEvent = z.discriminatedUnion("type", [
  message,
  outcome,
  tagged("user.interrupt").extend({ session_thread_id: id.nullish() }),
  tagged("user.tool_confirmation")
    .extend({ tool_use_id: id, result: z.enum(["allow", "deny"]), deny_message: z.string().nullish() })
    .refine(
      (event) => event.result === "deny" || event.deny_message == null,
      "deny_message needs result deny",
    ),
  tagged("user.custom_tool_result").extend({
    custom_tool_use_id: id,
    content: z.array(z.discriminatedUnion("type", [text, image, document, searchResult])).optional(),
    is_error: z.boolean().nullish(),
  }),
]);

export type UserEvent = z.output<typeof userEvent>;
export type UserEventOf<T extends UserEvent["type"]> = Extract<UserEvent, { type: T }>;

export const sendSchema = object({ events: z.array(userEvent).min(1) });

const budget = tagged("limit").extend({
  max_list_cost: object({
    amount: z.string().regex(/^[1-9]\d*$/, "must be a positive whole number of cents"),
    currency: z.literal("USD"),
  }),
});

export const fileResourceSchema = tagged("file").extend({ file_id: id, mount_path: id.nullish() });

const resource = z.discriminatedUnion("type", [
  fileResourceSchema,
  tagged("github_repository").extend({
    url: z.url({ protocol: /^https$/ }),
    authorization_token: id.optional(),
    checkout: z
      .union([tagged("branch").extend({ name: id }), tagged("commit").extend({ sha: id })])
      .nullish(),
    mount_path: id.nullish(),
  }),
  tagged("memory_store").extend({
    memory_store_id: id,
    access: z.enum(["read_write", "read_only"]).nullish(),
    instructions: z.string().max(4096).nullish(),
  }),
]);

export const createSessionSchema = object({
  agent: z.union([
    id,
    z.discriminatedUnion("type", [
      agentReferenceSchema,
      agentReferenceSchema.extend({ ...overridesSchema.shape, type: z.literal("agent_with_overrides") }),
    ]),
  ]),
  environment_id: id,
  async_tools: z.union([tagged("enabled"), tagged("disabled")]).default({ type: "disabled" }),
  budget: budget.optional(),
  initial_events: z
    .array(z.discriminatedUnion("type", [message, outcome]))
    .max(50)
    .default([]),
  metadata: metadataSchema.default({}),
  resources: z.array(resource).default([]),
  title: z.string().max(500).nullish(),
  vault_ids: z.array(id).default([]),
});

export type SessionParams = z.output<typeof createSessionSchema>;

export const updateSessionSchema = object({
  agent: overridesSchema.pick({ tools: true, mcp_servers: true }).optional(),
  budget: budget.nullish(),
  metadata: z.record(z.string(), z.string().nullable()).nullish(),
  title: z.string().max(500).nullish(),
});
