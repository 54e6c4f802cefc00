import type { Reason } from "../../run/refusal.js";
import { LIMIT } from "../../view/refusals/refusals.js";
import type { Services } from "../services.js";

export function tooLongReason({ config }: Services, text: string): Reason | undefined {
  const limit = config.limits.message_chars;
  return text.length > limit ? LIMIT.tooLong(text.length, limit) : undefined;
}
