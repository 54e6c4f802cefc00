import { groupsIn } from "../../policy/people.js";
import { audienceOf, peopleIn, termsOf } from "../../policy/terms.js";
import type { CallRecord } from "../../run/calls/call.js";
import { unlessFinal } from "../../slack/errors.js";
import type { Owner, Pass } from "../runtime/context.js";

/** Whom a request or a reminder mentions. */
export async function audienceFor({ config, cache, people }: Pass, record: CallRecord): Promise<string[]> {
  const { run } = cache.snapshot;
  const terms = termsOf(config, run, record);
  if (!run.requester) return audienceOf(terms, record.votes, run, undefined);
  const alone = { id: run.requester, name: "", standing: "member" as const, groups: [] };
  const groups = groupsIn(peopleIn(terms));
  const needsLookUp = groups.length > 0 && audienceOf(terms, record.votes, run, alone)[0] !== run.requester;
  // If the lookup fails the approvers are told, and the click is checked anyway.
  const requester = needsLookUp ? await people.person(run.requester, groups).catch(() => alone) : alone;
  return audienceOf(terms, record.votes, run, requester);
}

/** The people in a list of users and groups. A group that is gone has none. */
export async function usersIn({ people }: Owner, entries: string[]): Promise<string[]> {
  const lists = entries.map((entry) =>
    entry.startsWith("S") ? people.groupMembers(entry).catch(unlessFinal) : [entry],
  );
  return [...new Set((await Promise.all(lists)).flatMap((list) => list ?? []))];
}
