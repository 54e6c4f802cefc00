/** Which events a woken run needs from all of its history, and which only from the end. */
import type { RunEvent } from "./events.js";

/** The other types come only on a stream, or cannot be asked for. */
type ListedType = Exclude<RunEvent["type"], "event_start" | "event_delta" | "session.deleted">;

/**
 * The outline says how the session stands, and grows with its turns. The detail is the bulk, and is of no use once
 * Slack shows it for good. So nothing may be counted or searched over a whole run's detail.
 */
const PARTS = {
  "agent.message": "detail",
  "agent.thread_message_sent": "detail",
  "agent.tool_use": "detail",
  "agent.mcp_tool_use": "detail",
  "agent.custom_tool_use": "detail",
  "agent.tool_result": "detail",
  "agent.mcp_tool_result": "detail",
  "user.tool_result": "detail",
  "user.custom_tool_result": "detail",
  "user.tool_confirmation": "detail",
  "span.model_request_end": "detail",

  "user.message": "outline",
  "user.interrupt": "outline",
  "user.define_outcome": "outline",
  "span.outcome_evaluation_end": "outline",
  "agent.thread_message_received": "outline",
  "session.thread_created": "outline",
  "session.status_running": "outline",
  "session.status_rescheduled": "outline",
  "session.status_idle": "outline",
  "session.status_terminated": "outline",
  "session.thread_status_running": "outline",
  "session.thread_status_rescheduled": "outline",
  "session.thread_status_idle": "outline",
  "session.thread_status_terminated": "outline",
  "session.error": "outline",
  "session.usage": "outline",
  "session.updated": "outline",
  "workflow_run.created": "outline",
  "workflow_run.phase_started": "outline",
  "workflow_run.phase_ended": "outline",
  "workflow_run.status_running": "outline",
  "workflow_run.status_idle": "outline",
  "workflow_run.status_ended": "outline",
  "workflow_run.error": "outline",
} satisfies Record<ListedType, "outline" | "detail">;

export const OUTLINE_TYPES = (Object.keys(PARTS) as ListedType[]).filter((type) => PARTS[type] === "outline");
