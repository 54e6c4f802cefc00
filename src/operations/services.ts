import type { AgentsApi } from "../agents/api.js";
import type { Env } from "../config/env.js";
import type { Config } from "../config/schema.js";
import type { SlackClock } from "../slack/clock.js";
import type { People } from "../slack/directory/people.js";
import type { Directory } from "../store/directory.js";
import type { RunStore } from "../store/runs.js";
import type { Transactions } from "../store/transact.js";
import type { Logger } from "../support/log.js";

/** What every operation is handed. An operation turns a request down by throwing a `Refusal`. */
export interface Services {
  config: Config;
  env: Pick<Env, "publicUrl">;
  store: RunStore;
  directory: Directory;
  transactions: Transactions;
  people: People;
  agents: AgentsApi;
  clock: SlackClock;
  log: Logger;
}
