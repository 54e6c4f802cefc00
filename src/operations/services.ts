import type { Config } from "../config/schema.js";
import type { SlackClock } from "../slack/clock.js";
import type { People } from "../slack/people.js";
import type { Directory } from "../store/directory.js";
import type { RunStore } from "../store/runs.js";
import type { Transactions } from "../store/transact.js";
import type { Logger } from "../support/log.js";

/** What every operation is handed. An operation turns a request down by throwing a `Refusal`. */
export interface Services {
  config: Config;
  store: RunStore;
  directory: Directory;
  transactions: Transactions;
  people: People;
  clock: SlackClock;
  log: Logger;
}
