/** What a call's card says, and whether it waits for a viewer. It is cached, since each check asks of every waiting call. */
import type { Config } from "../../config/schema.js";
import { objectionTo } from "../../policy/decide.js";
import { groupsIn, type Person } from "../../policy/people.js";
import { needsOf, peopleIn, termsOf } from "../../policy/terms.js";
import type { CallRecord } from "../../run/calls/call.js";
import type { Snapshot } from "../../run/change.js";
import { waitingReplies } from "../../run/messages/held.js";
import type { HomeCard } from "./view/tab.js";

/** A viewer as Slack has just described them. `key` differs once any of that does. */
export interface Viewer {
  person: Person;
  key: string;
}

interface Request extends Pick<HomeCard, "needs" | "held"> {
  config: Config;
  /** The user groups that have a say. */
  groups: string[];
  waitsFor(viewer: Viewer): boolean;
}

/** A run that changes is read again, and so has new records. */
const known = new WeakMap<CallRecord, Request>();

export function requestOf(config: Config, snapshot: Snapshot, record: CallRecord): Request {
  if (known.get(record)?.config !== config) known.set(record, workOut(config, snapshot, record));
  return known.get(record) as Request;
}

function workOut(config: Config, { run, inbox }: Snapshot, record: CallRecord): Request {
  const terms = termsOf(config, run, record);
  const choice =
    record.step === "respond"
      ? ({ result: "answer" } as const)
      : ({ result: "allow", from: "full-input" } as const);
  const verdicts = new Map<string, boolean>();
  return {
    config,
    needs: needsOf(terms, record.votes, run),
    held: waitingReplies(inbox),
    groups: groupsIn(peopleIn(terms)),
    waitsFor({ person, key }) {
      const verdict = verdicts.get(key) ?? !objectionTo(config, run, record, terms, person, choice);
      verdicts.set(key, verdict);
      return verdict;
    },
  };
}
