import type { AgentsApi } from "../agents/api.js";
import type { Services } from "../operations/services.js";
import type { SlackApi } from "../slack/api.js";
import { isOutage } from "../store/outage.js";
import { Refusal } from "../support/errors.js";
import { REQUEST_FAILED } from "../view/replies.js";

/** What the handlers are handed. Their Redis fails fast, since an ack cannot wait out an outage. */
export interface Intake extends Services {
  slack: SlackApi;
  agents: AgentsApi;
}

export function failureKind({ store }: Intake, error: unknown): "outage" | "unexpected" {
  return isOutage(store.redis, error) ? "outage" : "unexpected";
}

/** What to tell a person whose request threw. */
export function sentenceFor(intake: Intake, err: unknown): string {
  if (err instanceof Refusal) return err.sentence;
  const kind = failureKind(intake, err);
  intake.log.error({ err, kind }, "request not recorded");
  return REQUEST_FAILED[kind];
}
