import type { z } from "zod";

const TYPE_BY_STATUS: Record<number, string> = {
  401: "authentication_error",
  402: "billing_error",
  403: "permission_error",
  404: "not_found_error",
  413: "request_too_large",
  429: "rate_limit_error",
  529: "overloaded_error",
};

/** A refusal, which the server turns into the API's error envelope. */
export class Refusal extends Error {
  readonly type: string;

  constructor(
    readonly status: number,
    message: string,
    /** `fields` are laid over the envelope's `error`. */
    readonly extra: { code?: string; retryAfterSeconds?: number; fields?: object } = {},
  ) {
    super(message);
    this.type = TYPE_BY_STATUS[status] ?? (status >= 500 ? "api_error" : "invalid_request_error");
  }
}

/** Thrown at a script whose turn was taken from it: by an interrupt, or by the end of its call or session. */
export class Interrupted extends Error {}

export function invalid(message: string, code?: string): Refusal {
  return new Refusal(400, message, { code });
}

export function found<T>(value: T | undefined, what: string, code?: string): T {
  if (value === undefined) throw new Refusal(404, `${what} not found`, { code });
  return value;
}

export function parse<S extends z.ZodType>(schema: S, input: unknown): z.output<S> {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  throw invalid(result.error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`).join("; "));
}
