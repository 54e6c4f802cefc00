/** What Slack answers with HTTP 200 and `ok: false`. */
export class SlackError extends Error {
  constructor(
    readonly code: string,
    readonly details: string[] = [],
    readonly extra: Record<string, unknown> = {},
  ) {
    super([code, ...details].join("\n"));
  }
}

export function refuse(code: string, ...details: string[]): never {
  throw new SlackError(code, details);
}

/** For what no person could do in Slack's own clients: a mistake in the test, not in the app. */
export function impossible(reason: string): never {
  throw new Error(reason);
}
