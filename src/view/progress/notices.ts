import type { Failure } from "../../session/events.js";
import type { Status } from "../../session/state.js";
import { code, safe } from "../blocks.js";

const DETAIL_CHARS = 300;
const RETRY = "Reply here to try again.";
const REPOSITORY =
  "The agent carries on without it. Ask the operator to check the repository and its token in the config.";
const ATTACHMENT = "The agent carries on without it. Send it again, or in another form.";

/** By error type without its `_error`: what happened, and what to do. */
const ERRORS: Record<string, [string, string]> = {
  billing: [
    "Anthropic stopped the work over billing.",
    "Ask the operator to check the organisation's credit and spend limit, then reply here.",
  ],
  model_overloaded: ["The model is overloaded.", RETRY],
  model_rate_limited: [
    "The organisation has reached its rate limit for the model.",
    "Wait a minute, then reply here.",
  ],
  model_request_failed: ["A request to the model failed.", RETRY],
  mcp_connection_failed: [
    "The MCP server {server} cannot be reached, so its tools are unavailable.",
    "Ask the operator to check its URL and that it is up.",
  ],
  mcp_authentication_failed: [
    "The MCP server {server} refused to sign the agent in: a vault credential is missing or wrong.",
    "Ask the operator to check this agent's vaults. If the run acts as you there, type `/agent connect` and start anew.",
  ],
  credential_host_unreachable: [
    "A vault credential is for a host that this environment cannot reach.",
    "Ask the operator to check the environment's network settings.",
  ],
  tool_use_limit_reached: ["The agent reached the limit on tool calls.", "Reply here to have it go on."],
  compaction_limit_reached: [
    "The conversation has grown too long to be shortened again.",
    "Start a new run.",
  ],
  repository_authentication: ["A repository refused its token.", REPOSITORY],
  repository_forbidden: ["The token may not read a repository.", REPOSITORY],
  repository_not_found: ["A repository was not found.", REPOSITORY],
  repository_checkout: ["A repository's branch could not be checked out.", REPOSITORY],
  repository_clone: ["A repository could not be cloned.", REPOSITORY],
  media_download_failed: ["An attachment could not be fetched.", ATTACHMENT],
  media_processing_failed: ["An attachment could not be read.", ATTACHMENT],
  media_rejected: ["An attachment was rejected.", ATTACHMENT],
  image_dimensions_too_large: ["An image is too large for the model.", ATTACHMENT],
  file_not_found: ["An attached file was not found.", ATTACHMENT],
  timeout: ["A workflow ran out of time.", "Ask the agent to split the work."],
  program: ["A workflow's program failed.", "Ask the agent to mend it and try again."],
  thread_limit: ["A workflow reached its limit of agents.", "Ask the agent to split the work."],
  max_workflow_runs: ["Too many workflows are open.", "Wait for one to end, or stop one."],
};

export function errorNotice({
  type,
  message,
  mcp_server_name: server,
  retry_status: retry,
}: Failure): string {
  const [what, usual] = ERRORS[type.replace(/_error$/, "")] ?? ["Something went wrong at Anthropic.", RETRY];
  // Repository and attachment errors say `retrying` too, but mean that the agent went on without.
  const retries = retry?.type === "retrying" && usual !== REPOSITORY && usual !== ATTACHMENT;
  const next =
    retry?.type === "terminal"
      ? "The session has ended; start a new run."
      : retries
        ? "It is being retried; there is nothing to do yet."
        : usual;
  const detail = message ? `\n>${safe(message, DETAIL_CHARS)}` : "";
  return `⚠️ ${what.replace("{server}", () => code(server ?? "in use"))} ${next}${detail}`;
}

/** Why a turn ended, unless it simply finished. */
export function stopNotice(
  { status, reason, explanation }: Status,
  isCoordinator: boolean,
): string | undefined {
  if (status === "terminated")
    return isCoordinator ? "⏹️ The session has ended. Start a new run to go on." : undefined;
  switch (reason) {
    case undefined:
    case "end_turn":
      return undefined;
    case "retries_exhausted":
      return `⚠️ The turn failed after several tries, but nothing is lost. ${RETRY}`;
    case "refusal":
      return `⚠️ The model declined to go on. Rephrase the request here, or start a new run.${explanation ? `\n>${safe(explanation, DETAIL_CHARS)}` : ""}`;
    default:
      return `⚠️ The turn stopped (${code(reason)}). Reply here to go on, or look in the Console.`;
  }
}
