import type { AgentsApi } from "../agents/api.js";
import type { Config } from "../config/schema.js";
import type { SlackApi } from "../slack/api.js";
import type { People } from "../slack/people.js";
import type { Directory } from "../store/directory.js";
import type { RunStore } from "../store/runs.js";
import type { Transactions } from "../store/transact.js";
import { PlainError } from "../support/errors.js";
import type { Logger } from "../support/log.js";

/** What the handlers are handed. Their Redis fails fast, since an ack cannot wait out an outage. */
export interface Intake {
  config: Config;
  store: RunStore;
  directory: Directory;
  transactions: Transactions;
  slack: SlackApi;
  people: People;
  agents: AgentsApi;
  log: Logger;
}

export const EXPIRED =
  "This run has expired: runs are kept for 30 days after their last activity. Start a new one.";

/** What to tell a person whose request threw. Handlers refuse by throwing a `PlainError` of escaped mrkdwn. */
export function sentenceFor({ log }: Intake, err: unknown): string {
  if (err instanceof PlainError) return err.message;
  log.error({ err }, "request not recorded");
  return "That was not recorded, try again: Switchboard could not reach its store.";
}
