import type { PersonActor } from "../../operations/actor.js";

/** One use of `/agent`. `rest` follows the verb, and is still in Slack's wire format. */
export interface Invocation {
  actor: PersonActor;
  channel: string;
  rest: string;
  triggerId: string;
  responseUrl: string;
}
