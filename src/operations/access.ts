import { channelPolicy } from "../policy/channel.js";
import { mayClientAct } from "../policy/clients.js";
import {
  type Act,
  admitted,
  groupsIn,
  isAmong,
  mayAct,
  type Person,
  whoMay,
  withRequester,
} from "../policy/people.js";
import { runPolicy } from "../policy/unattended.js";
import { type Author, type PersonAuthor, personAuthor } from "../run/author.js";
import type { CallRecord } from "../run/calls/call.js";
import type { Reason } from "../run/refusal.js";
import type { Run } from "../run/run.js";
import { codeOf } from "../slack/errors.js";
import { within } from "../support/async.js";
import { Refusal } from "../support/errors.js";
import { safe } from "../view/blocks.js";
import { CLIENT } from "../view/refusals/clients.js";
import { ACCESS, DEEDS, type Deed } from "../view/refusals/refusals.js";
import type { Actor, PersonActor } from "./actor.js";
import { placeOf } from "./place.js";
import type { Services } from "./services.js";

/** How long a Stop waits for Slack, if the person is known. */
const STOP_LOOKUP_MS = 500;

/** A run, or as much as is known of one that is about to start. */
export type Subject = Partial<Run> & Pick<Run, "channel">;

/** A run has its place already. */
async function placed(services: Services, subject: Subject): Promise<Subject> {
  return subject.id ? subject : { ...subject, ...(await placeOf(services, subject.channel)) };
}

/** Records the refusal and throws it. */
export async function refuse(
  { store }: Services,
  subject: Partial<Run>,
  who: string,
  outcome: string,
  reason: Reason,
): Promise<never> {
  await store.audit(subject, { action: "refusal", who, outcome });
  throw new Refusal(reason);
}

/** Runs a check of what was asked for, and records it if that refuses. */
export async function audited<T>(
  services: Services,
  subject: Partial<Run>,
  who: string,
  act: Act,
  check: () => T | Promise<T>,
): Promise<T> {
  try {
    return await check();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return refuse(services, subject, who, `${act}: ${error.sentence}`, error);
  }
}

/** A failed lookup refuses: nobody is let in because Slack could not say who they are. */
export async function lookUp<T>(
  { store, log }: Services,
  subject: Partial<Run>,
  who: string,
  lookup: Promise<T>,
  record?: CallRecord,
): Promise<T> {
  try {
    return await lookup;
  } catch (err) {
    const cause = codeOf(err) ?? "no answer";
    log.warn({ err, run: subject.id }, "lookup failed");
    await store.audit(subject, { action: "refusal", who, outcome: `lookup failed (${safe(cause)})`, record });
    throw new Refusal(ACCESS.lookupFailed(cause), { cause: err });
  }
}

/** The person, with those of their groups that `entries` asks about. */
export function personFor(
  services: Services,
  subject: Partial<Run>,
  user: string,
  entries: string[],
  record?: CallRecord,
): Promise<Person> {
  return lookUp(services, subject, user, services.people.person(user, groupsIn(entries)), record);
}

/** For what anyone who may use the app in a channel can see. */
export async function admit(services: Services, channel: string, user: string): Promise<void> {
  const [person, place] = await Promise.all([
    personFor(services, { channel }, user, []),
    placeOf(services, channel),
  ]);
  if (!admitted(channelPolicy(services.config, place), person))
    throw new Refusal(ACCESS.notAdmitted(person.standing));
}

/** Refuses unless the config lets the actor do this. Returns the name to do it under. */
export function authorise(
  services: Services,
  subject: Subject,
  actor: PersonActor,
  act: Act,
): Promise<PersonAuthor>;
export function authorise(services: Services, subject: Subject, actor: Actor, act: Act): Promise<Author>;
export async function authorise(
  services: Services,
  subject: Subject,
  actor: Actor,
  act: Act,
): Promise<Author> {
  if (actor.kind === "operator") return { kind: "operator", name: "the operator" };
  if (actor.kind === "client") {
    if (!mayClientAct(services.config, actor.name, subject, act))
      await refuse(services, subject, actor.id, `${DEEDS[act]}: an API client`, CLIENT.notItsRun);
    return { kind: "client", name: `API client ${actor.name}` };
  }
  const entries = whoMay(services.config, runPolicy(services.config, await placed(services, subject)), act);
  return personAuthor(await authoriseAmong(services, subject, actor.id, entries, act));
}

/** A Stop destroys nothing and cannot wait, so if Slack is slow, what it last said of the person will do. */
export async function authoriseStop(services: Services, run: Run, actor: Actor): Promise<Author> {
  const { config, people } = services;
  const policy = runPolicy(config, run);
  const entries = whoMay(config, policy, "stop");
  const known = people.lastKnown(actor.id, groupsIn(entries));
  if (known && mayAct(policy, entries, known, run.requester)) {
    const answer = Promise.allSettled([people.person(actor.id, groupsIn(entries))]);
    if (!(await within(STOP_LOOKUP_MS, answer).catch(() => false))) return personAuthor(known);
  }
  return authorise(services, run, actor, "stop");
}

/** For a message that may not be meant for us, and so is not refused. */
export async function maySteer({ config, people }: Services, run: Run, user: string): Promise<boolean> {
  const policy = runPolicy(config, run);
  const person = await people.person(user, groupsIn(policy.steerers));
  return mayAct(policy, policy.steerers, person, run.requester);
}

/** `entries` is one of the lists of `policy/`. */
export async function authoriseAmong(
  services: Services,
  subject: Subject,
  user: string,
  entries: string[],
  deed: Deed,
): Promise<Person> {
  const person = await personFor(services, subject, user, entries);
  const notListed = ACCESS.notListed(withRequester(entries, subject.requester), deed);
  if (!admitted(channelPolicy(services.config, await placed(services, subject)), person)) {
    const { code, sentence } = ACCESS.notAdmitted(person.standing);
    const reason = { code, sentence: `${sentence} ${notListed.sentence}` };
    return refuse(services, subject, user, `${DEEDS[deed]}: ${person.standing}`, reason);
  }
  if (isAmong(entries, person, subject.requester)) return person;
  return refuse(services, subject, user, `${DEEDS[deed]}: not listed`, notListed);
}
