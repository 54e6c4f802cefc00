import { within } from "../../support/async.js";
import type { People } from "../directory/people.js";
import type { Names } from "./incoming-text.js";

/** These lookups share a rate limit with those that decide who may do what. */
const MAX_LOOKUPS = 20;
/** Leaves time to record a request before Slack wants its ack. */
const WAIT_MS = 1_000;

/** Runs `read` with names for the ids that it meets. An id whose name does not come in time stays an id. */
export async function withNames<T>(
  people: Pick<People, "knownName" | "learnName">,
  read: (names: Names) => T,
  waitMs = WAIT_MS,
): Promise<T> {
  const unknown = new Set<string>();
  const reading = read((id) => {
    const name = people.knownName(id);
    if (name === undefined) unknown.add(id);
    return name;
  });
  if (unknown.size === 0) return reading;
  const lookups = [...unknown].slice(0, MAX_LOOKUPS).map((id) => people.learnName(id));
  await within(waitMs, Promise.allSettled(lookups)).catch(() => {});
  return read(people.knownName);
}
