import { maySendHeld } from "../../policy/access.js";
import { type Choice, decide, type Objection, objectionTo } from "../../policy/decide.js";
import { type Person, withRequester } from "../../policy/people.js";
import { peopleIn, stillNeeded, type Terms, termsOf } from "../../policy/terms.js";
import type { CallRecord } from "../../run/calls/call.js";
import type { Change, Snapshot } from "../../run/change.js";
import { takeIntoDecision, waitingReplies } from "../../run/messages/held.js";
import type { MessageCommand } from "../../run/messages/message.js";
import type { Reason } from "../../run/refusal.js";
import type { Run } from "../../run/run.js";
import { Refusal } from "../../support/errors.js";
import { DECISION, objectionReason } from "../../view/refusals/objections.js";
import { RUN } from "../../view/refusals/refusals.js";
import { wordsOf } from "../../view/requests/held.js";
import { personFor, refuse } from "../access.js";
import type { PersonActor } from "../actor.js";
import { requireReadBack } from "../recovery/after-loss.js";
import type { Services } from "../services.js";

/** A call, its terms, and the person who wants to decide it. Rules name only people, so the operator never does. */
export interface CallToDecide {
  snapshot: Snapshot;
  run: Run;
  record: CallRecord;
  terms: Terms;
  person: Person;
}

/** Finds a stored call, and the person, with the groups that its rule asks about. */
export async function findCall(
  services: Services,
  snapshot: Snapshot,
  actor: PersonActor,
  id: string,
): Promise<CallToDecide> {
  const { run } = snapshot;
  const record = await services.store.record(snapshot, id);
  if (!record) await requireReadBack(services, run.id, id);
  if (!record)
    return refuse(services, run, actor.id, `a call that is not this run's (${id})`, DECISION.otherRunsCall);
  const terms = termsOf(services.config, run, record);
  const person = await personFor(services, run, actor.id, peopleIn(terms), record);
  return { snapshot, run, record, terms, person };
}

export function explainObjection(
  objection: Objection,
  { run, record, terms, person }: Omit<CallToDecide, "snapshot">,
): Reason {
  return objectionReason(objection, {
    run,
    record,
    standing: person.standing,
    deciders: withRequester(peopleIn(terms), run.requester),
    missing: stillNeeded(terms, record.votes, run),
  });
}

/** Refuses as `decideCall` would, but decides nothing. */
export async function checkChoice(
  { config, store }: Services,
  call: CallToDecide,
  choice: Choice,
): Promise<void> {
  const { run, record, terms, person } = call;
  const objection = objectionTo(config, run, record, terms, person, choice);
  if (!objection) return;
  const outcome = `${choice.result}: ${objection}`;
  await store.audit(run, { action: "refusal", who: person.id, outcome, rule: terms.rule, record });
  throw new Refusal(explainObjection(objection, call));
}

/** Records one person's choice in a single step with its audit entries, and with whatever `also` adds. */
export async function decideCall(
  { config, store, transactions, sharedNow }: Services,
  call: CallToDecide,
  choice: Choice,
  also?: (snapshot: Snapshot) => Change,
): Promise<void> {
  const result = await transactions.update(call.snapshot, async (snapshot) => {
    const { run } = snapshot;
    const record = (await store.record(snapshot, call.record.id)) ?? call.record;
    const { change, terms, objection } = decide(config, run, record, call.person, choice, sharedNow());
    if (!objection) return { change: { ...also?.(snapshot), ...change } };
    // A refusal changes nothing, so it need not wake the run.
    await Promise.all((change.audit ?? []).map((entry) => store.audit(run, entry)));
    throw new Refusal(explainObjection(objection, { ...call, run, record, terms }));
  });
  if (!result) throw new Refusal(RUN.expired);
}

/** The replies that the card quoted, and no others, go inside the decision: the agent reads them before it acts again. */
export async function decideWithHeldReplies(
  services: Services,
  call: CallToDecide,
  { ids, result }: { ids: string[]; result: "deny" | "answer" },
): Promise<void> {
  function stillHeld({ inbox }: Snapshot): MessageCommand[] {
    const replies = waitingReplies(inbox).filter(({ id }) => ids.includes(id));
    if (replies.length !== ids.length) throw new Refusal(DECISION.noLongerHeld);
    return replies;
  }
  const replies = stillHeld(call.snapshot);
  if (!maySendHeld(call.person, replies)) throw new Refusal(DECISION.notYourReply);
  await decideCall(services, call, { result, text: wordsOf(replies) }, (now) =>
    takeIntoDecision(stillHeld(now), call.record.id),
  );
}
