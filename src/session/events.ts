import { z } from "zod";
import { apiTokensSchema } from "./tokens.js";

/** A run keeps this much of one message, which is about ten Slack posts. The whole goes as a file. */
export const MESSAGE_CHARS = 30_000;
/** And this much of a tool's output, or of each field of an input that nobody has to approve. */
export const DETAIL_CHARS = 2_000;

/** Microseconds, because the service's timestamps can differ by less than `Date` resolves. */
export function toMicros(timestamp: string): number {
  const belowMs = /\.\d{3}(\d{1,3})/.exec(timestamp)?.[1] ?? "";
  return Date.parse(timestamp) * 1000 + Number(belowMs.padEnd(3, "0"));
}

/** Null, absent and unreadable all mean "not given", so that one odd field never hides an event. */
export function optional<T extends z.ZodType>(schema: T): z.ZodCatch<z.ZodOptional<T>> {
  return schema.optional().catch(undefined);
}

/** What an outcome gets if it names no number. */
const DEFAULT_ATTEMPTS = 3;

export const blocks = z.array(z.object({ type: z.string(), text: optional(z.string()) })).catch([]);

/** Content blocks as one text. `omitted` counts the characters past `maxChars`. */
function content(maxChars: number): z.ZodType<Text> {
  return blocks.transform((all) => {
    const readable = all.filter((block) => block.type !== "redacted");
    const whole = readable.map((block) => block.text ?? `[${block.type}]`).join("\n\n");
    return {
      // A plain slice would keep the whole string alive.
      text: whole.length > maxChars ? structuredClone(whole.slice(0, maxChars)) : whole,
      omitted: Math.max(0, whole.length - maxChars),
      redacted: readable.length < all.length,
    };
  });
}

export interface Text {
  text: string;
  omitted: number;
  redacted: boolean;
}

const base = z.object({
  id: z.string().catch(""),
  processed_at: optional(z.string().transform(toMicros).pipe(z.number())),
});
/** An event that is about no other thread can carry an empty id, as well as none. */
const onThread = base.extend({ session_thread_id: optional(z.string().min(1)) });
const ofWorkflow = base.extend({ workflow_run_id: z.string() });
const outcome = base.extend({ content: content(DETAIL_CHARS), is_error: z.boolean().catch(false) });
const cents = z.object({ amount: z.coerce.number() }).transform(({ amount }) => Math.round(amount));
const budget = z.object({ max_list_cost: cents }).transform((limit) => limit.max_list_cost);
const failure = z.object({
  type: z.string().catch("unknown_error"),
  message: z.string().catch(""),
  mcp_server_name: optional(z.string()),
  retry_status: optional(z.object({ type: z.string() })),
});

const rubric = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), content: z.string() }),
  z.object({ type: z.literal("file"), file_id: z.string() }),
]);
export type GoalRubric = z.infer<typeof rubric>;

const eventSchema = z.discriminatedUnion("type", [
  base.extend({ type: z.literal("agent.message"), content: content(MESSAGE_CHARS) }),
  onThread.extend({
    type: z.literal(["agent.tool_use", "agent.mcp_tool_use", "agent.custom_tool_use"]),
    name: z.string().catch("unnamed tool"),
    input: z.record(z.string(), z.unknown()).catch({}),
    mcp_server_name: optional(z.string()),
    evaluated_permission: optional(z.enum(["allow", "ask", "deny"])),
    evaluation: optional(z.object({ evaluated_permission: z.object({ reason_code: z.string() }) })),
  }),
  outcome.extend({ type: z.literal(["agent.tool_result", "user.tool_result"]), tool_use_id: z.string() }),
  outcome.extend({ type: z.literal("agent.mcp_tool_result"), mcp_tool_use_id: z.string() }),
  outcome.extend({ type: z.literal("user.custom_tool_result"), custom_tool_use_id: z.string() }),
  base.extend({
    type: z.literal("user.tool_confirmation"),
    tool_use_id: z.string(),
    result: z.enum(["allow", "deny"]),
  }),
  base.extend({ type: z.literal("user.message"), content: blocks }),
  base.extend({
    type: z.literal("user.define_outcome"),
    outcome_id: z.string(),
    description: z.string().catch(""),
    rubric: optional(rubric),
    max_iterations: z.number().catch(DEFAULT_ATTEMPTS),
  }),
  base.extend({
    type: z.literal("span.outcome_evaluation_end"),
    outcome_id: z.string(),
    iteration: z.number().catch(0),
    result: z.string().catch(""),
    explanation: z.preprocess((text) => [{ type: "text", text: text ?? "" }], content(MESSAGE_CHARS)),
  }),
  onThread.extend({ type: z.literal("user.interrupt") }),
  base.extend({ type: z.literal("agent.thread_message_sent"), content: content(MESSAGE_CHARS) }),
  base.extend({
    type: z.literal("agent.thread_message_received"),
    from_session_thread_id: z.string(),
    from_agent_name: optional(z.string()),
    content: content(MESSAGE_CHARS),
  }),
  base.extend({
    type: z.literal("session.thread_created"),
    session_thread_id: z.string(),
    agent_name: z.string(),
    workflow_run_id: optional(z.string()),
  }),
  onThread.extend({
    type: z.literal([
      "session.status_running",
      "session.status_rescheduled",
      "session.status_idle",
      "session.status_terminated",
      "session.thread_status_running",
      "session.thread_status_rescheduled",
      "session.thread_status_idle",
      "session.thread_status_terminated",
      "session.deleted",
    ]),
    stop_reason: optional(z.object({ type: z.string(), event_ids: z.array(z.string()).catch([]) })),
    stop_details: optional(z.object({ explanation: optional(z.string()) })),
  }),
  base.extend({ type: z.literal(["session.error", "workflow_run.error"]), error: failure }),
  base.extend({
    type: z.literal("session.usage"),
    usage: optional(apiTokensSchema.extend({ list_cost: optional(cents) })),
    budget: optional(budget),
  }),
  // An update has only the fields that changed, so null means removed.
  base.extend({
    type: z.literal("session.updated"),
    budget: optional(budget.or(z.null().transform(() => Infinity))),
  }),
  base.extend({ type: z.literal("span.model_request_end") }),
  ofWorkflow.extend({
    type: z.literal("workflow_run.created"),
    name: z.string().catch("Workflow"),
    phases: z.array(z.object({ id: z.string(), name: z.string() })).catch([]),
  }),
  ofWorkflow.extend({
    type: z.literal(["workflow_run.phase_started", "workflow_run.phase_ended"]),
    workflow_run_phase_id: z.string(),
  }),
  ofWorkflow.extend({ type: z.literal(["workflow_run.status_running", "workflow_run.status_idle"]) }),
  ofWorkflow.extend({
    type: z.literal("workflow_run.status_ended"),
    result: z.object({ type: z.string(), error: optional(failure) }).catch({ type: "ended" }),
  }),
  z.object({ type: z.literal("event_start"), event: z.object({ type: z.string(), id: z.string() }) }),
  z.object({
    type: z.literal("event_delta"),
    event_id: z.string(),
    delta: z.object({ content: z.object({ text: z.string() }) }),
  }),
]);

export type RunEvent = z.infer<typeof eventSchema>;
export type Failure = z.infer<typeof failure>;
/** The events that can have one of these types. */
export type EventOf<T extends RunEvent["type"], E = RunEvent> = E extends { type: infer Types }
  ? T extends Types
    ? E
    : never
  : never;

/** Undefined for the many event types that show nothing, and for those yet to be invented. */
export function parseEvent(raw: unknown): RunEvent | undefined {
  return eventSchema.safeParse(raw).data;
}

/** What we send to a session. */
export type UserEvent =
  | { type: "user.message"; content: MessageBlock[] }
  | { type: "user.define_outcome"; description: string; rubric: GoalRubric; max_iterations?: number }
  | { type: "user.interrupt"; session_thread_id?: string }
  | { type: "user.tool_confirmation"; tool_use_id: string; result: "allow" | "deny"; deny_message?: string }
  | {
      type: "user.custom_tool_result";
      custom_tool_use_id: string;
      content: { type: "text"; text: string }[];
      is_error?: boolean;
    };

export type MessageBlock =
  { type: "text"; text: string } | { type: "image"; source: { type: "file"; file_id: string } };

/** What a send and its echo have in common. The API has no idempotency key, so this stands in for one. */
export function fingerprint(event: UserEvent | EventOf<UserEvent["type"]>): string {
  switch (event.type) {
    case "user.message":
      return `message:${event.content.map((block) => ("text" in block ? block.text : "")).join("")}`;
    case "user.define_outcome":
      return `goal:${event.description}`;
    case "user.interrupt":
      return `interrupt:${event.session_thread_id ?? ""}`;
    case "user.tool_confirmation":
      return `confirmation:${event.tool_use_id}`;
    case "user.custom_tool_result":
      return `result:${event.custom_tool_use_id}`;
  }
}
