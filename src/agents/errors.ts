import { APIError } from "@anthropic-ai/sdk";

export function statusOf(error: unknown): number | undefined {
  return error instanceof APIError ? error.status : undefined;
}

/** The API said no and did nothing; the same request would get the same answer. */
export function isRefusal(error: unknown): error is APIError {
  const status = statusOf(error) ?? 0;
  return status >= 400 && status < 500 && status !== 408 && status !== 429;
}

/** How long to wait if the API turned the request away for load, in which case it did nothing. */
export function throttledMs(error: unknown): number | undefined {
  if (!(error instanceof APIError) || (error.status !== 429 && error.status !== 529)) return undefined;
  return (Number(error.headers?.get("retry-after")) || 1) * 1000;
}

export function isBadKey(error: unknown): error is APIError {
  return statusOf(error) === 401 || statusOf(error) === 403;
}

/** A refusal as a sentence with the fix. Not escaped. */
export function explain(error: APIError): string {
  const said = error.apiMessage ?? error.message;
  switch (error.status) {
    case 401:
      return "Anthropic does not accept the API key. Ask the operator to check ANTHROPIC_API_KEY.";
    case 403:
      return `The API key is not allowed to do this (${said}). Ask the operator to check the key's workspace.`;
    case 404:
      return `Anthropic cannot find something that this agent needs (${said}). Ask the operator to check the ids in the config with \`switchboard doctor\`.`;
    case 413:
      return "It is too large for the API. Send less.";
    default:
      return `Anthropic refused it (${said}). If it is not something you can change, ask the operator to run \`switchboard doctor\`.`;
  }
}
