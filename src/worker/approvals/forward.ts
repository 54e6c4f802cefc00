import { channelPolicy } from "../../policy/channel.js";
import { forwardTo, isInDm } from "../../policy/forwarding.js";
import { admitted, groupsIn } from "../../policy/people.js";
import { peopleIn, termsOf } from "../../policy/terms.js";
import { awaitsPerson, type CallRecord } from "../../run/calls/call.js";
import { unlessFinal } from "../../slack/errors.js";
import type { Loop, Pass } from "../runtime/context.js";
import { usersIn } from "./audience.js";

/** A large group would use up the posts that all requests share. The rest of it has Home. */
const MOST_DMS = 20;

async function recipientsOf(
  pass: Pass,
  record: CallRecord,
  requesterId: string,
): Promise<string[] | undefined> {
  const { cache, config, people } = pass;
  const { run } = cache.snapshot;
  const terms = termsOf(config, run, record);
  const requester = await people.person(requesterId, groupsIn(peopleIn(terms))).catch(unlessFinal);
  const entries = requester && forwardTo(terms, record, run, requester);
  if (!entries) return undefined;
  const recipients: string[] = [];
  for (const id of await usersIn(pass, entries)) {
    const user = id === requesterId ? undefined : await people.user(id).catch(unlessFinal);
    if (user && admitted(channelPolicy(config, run), { ...user, groups: [] })) recipients.push(id);
    if (recipients.length === MOST_DMS) break;
  }
  return recipients;
}

/** Records whom each request of a run in a DM is sent to, and again when its terms change. */
export function forwardLoop(): Loop {
  const checked = new Set<string>();
  return async (pass) => {
    const { run, calls } = pass.cache.snapshot;
    if (!isInDm(run) || !run.requester) return undefined;
    for (const record of [...calls.values()].filter(awaitsPerson)) {
      const version = `${record.id} ${record.asked?.terms} ${record.escalated}`;
      const recipients = checked.has(version) ? undefined : await recipientsOf(pass, record, run.requester);
      await pass.cache.change((snapshot) => {
        const now = snapshot.calls.get(record.id);
        if (!recipients || !now || !awaitsPerson(now)) return undefined;
        const forwardedTo = [...new Set([...(now.forwardedTo ?? []), ...recipients])];
        return forwardedTo.length === now.forwardedTo?.length
          ? undefined
          : { calls: [{ ...now, forwardedTo }] };
      });
      checked.add(version);
    }
    return undefined;
  };
}
