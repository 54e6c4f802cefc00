import { mayChangeHands } from "../../policy/access.js";
import { groupsIn, type Person } from "../../policy/people.js";
import {
  couldHaveStarted,
  mayAddPeople,
  starterLists,
  whoMayShare,
  withCoauthors,
} from "../../policy/sharing.js";
import { runPolicy } from "../../policy/unattended.js";
import { type Change, mergeChanges } from "../../run/change.js";
import { stamp } from "../../run/command.js";
import { note } from "../../run/inbox.js";
import type { Utterance } from "../../run/messages/talk.js";
import type { Reason } from "../../run/refusal.js";
import type { Run } from "../../run/run.js";
import { Refusal } from "../../support/errors.js";
import { ACCESS } from "../../view/refusals/refusals.js";
import { ALLOWANCES_ENDED, addedNote, handedNote, SHARING } from "../../view/sharing.js";
import { authoriseAmong, lookUp, maySteer, personFor, refuse } from "../access.js";
import type { PersonActor } from "../actor.js";
import { changeOpenRun } from "../change-run.js";
import { admitWork } from "../reserving.js";
import type { Services } from "../services.js";

/** Lets these people steer. Returns those who could not already; the others keep their say as approvers. */
export async function addPeople(
  services: Services,
  run: Run,
  actor: PersonActor,
  users: string[],
  once?: string[],
): Promise<string[]> {
  const { name } = await authoriseSharing(services, run, actor);
  if (!mayAddPeople(services.config, run, await sharerOf(services, run, actor.id))) {
    const reason = ACCESS.notListed(services.config.admins, "share");
    await refuse(services, run, actor.id, "share: may not steer", reason);
  }
  const added: string[] = [];
  for (const user of users) {
    if (await lookUp(services, run, actor.id, maySteer(services, run, user))) continue;
    await checkNewcomer(services, run, actor, user, "add");
    added.push(user);
  }
  if (added.length === 0) return [];

  const bot = (await services.people.identity()).user_id;
  await changeShared(services, run, once, (now) => {
    const fresh = added.filter((user) => !now.added?.includes(user));
    if (fresh.length === 0) return undefined;
    return mergeChanges([
      bringingIn(now, actor.id, fresh, addedNote(name, fresh, bot)),
      {
        run: { added: [...(now.added ?? []), ...fresh] },
        audit: [{ action: "share", who: actor.id, outcome: `adds ${fresh.join(" ")}` }],
      },
    ]);
  });
  return added;
}

/** Makes someone else the requester. From then on, what the run spends counts as theirs. */
export async function handOver(
  services: Services,
  run: Run,
  actor: PersonActor,
  user: string,
  once?: string[],
): Promise<void> {
  if (!run.requester) throw new Refusal(SHARING.noRequester);
  const { name } = await authoriseSharing(services, run, actor);
  if (user === run.requester) throw new Refusal(SHARING.isRequester(user));
  const heir = await checkNewcomer(services, run, actor, user, "hand");
  await changeShared(services, run, once, async (now) =>
    mergeChanges([
      bringingIn(now, actor.id, [user], handedNote(name, user)),
      await movingReservation(services, now, user),
      {
        run: { requester: user, requesterName: heir.name, responseUrl: undefined },
        audit: [
          { action: "share", who: actor.id, outcome: `hands the run from ${run.requester} to ${user}` },
        ],
      },
    ]),
  );
}

/** Gives the requester a button for a colleague whose reply was refused, once. False if it could not work. */
export async function offerToLetIn(
  services: Services,
  run: Run,
  user: string,
  reply: Utterance,
): Promise<boolean> {
  const { requester } = run;
  if (!requester || !mayChangeHands(run)) return false;
  const [sharer, colleague] = await Promise.all([
    sharerOf(services, run, requester),
    newcomerOf(services, run, user, "add"),
  ]);
  if (colleague.objection || !mayAddPeople(services.config, run, sharer)) return false;
  const offer = { user, ts: reply.ts, thread: reply.thread };
  await changeOpenRun(
    services,
    run.id,
    ({ run: { letInOffers = [] } }) => ({ run: { letInOffers: [...letInOffers, offer] } }),
    [`let-in:${run.id}:${reply.threadTs}:${user}`],
  );
  return true;
}

/** Takes the button off the offer for the reply at `ts`. */
export function markLetIn(services: Services, run: Run, ts: string): Promise<void> {
  return changeOpenRun(services, run.id, ({ run: { letInOffers } }) => ({
    run: { letInOffers: letInOffers?.map((each) => (each.ts === ts ? { ...each, isAccepted: true } : each)) },
  }));
}

async function authoriseSharing(services: Services, run: Run, actor: PersonActor): Promise<Person> {
  if (run.actingAs)
    await refuse(
      services,
      run,
      actor.id,
      "share: it acts as a person",
      SHARING.actsAsPerson(run.actingAs.user),
    );
  return authoriseAmong(services, run, actor.id, whoMayShare(services.config), "share");
}

function sharerOf(services: Services, run: Run, user: string): Promise<Person> {
  const { config } = services;
  return personFor(services, run, user, [...config.admins, ...runPolicy(config, run).steerers]);
}

/** A requester who is outside the channel would count as having left it. To steer, it is enough to see it. */
async function newcomerOf(
  { config, people }: Services,
  run: Run,
  user: string,
  way: "add" | "hand",
): Promise<{ person: Person; objection?: Reason }> {
  const person = await people.person(user, groupsIn(starterLists(config, run).flat()));
  if (!couldHaveStarted(config, run, person)) return { person, objection: SHARING.notStarter(user) };
  const isHere = await (way === "add" ? people.canSee(person, run.channel) : people.isIn(user, run.channel));
  return { person, objection: isHere ? undefined : SHARING.notInChannel(user) };
}

async function checkNewcomer(
  services: Services,
  run: Run,
  actor: PersonActor,
  user: string,
  way: "add" | "hand",
): Promise<Person> {
  const { person, objection } = await lookUp(services, run, actor.id, newcomerOf(services, run, user, way));
  return objection
    ? refuse(services, run, actor.id, `share with ${user}: ${objection.code}`, objection)
    : person;
}

/** The actor was authorised against the requester that `run` had. */
function changeShared(
  services: Services,
  run: Run,
  once: string[] | undefined,
  decide: (now: Run) => Change | undefined | Promise<Change>,
): Promise<void> {
  return changeOpenRun(
    services,
    run.id,
    ({ run: now }) =>
      now.requester === run.requester ? decide(now) : Promise.reject(new Refusal(SHARING.changedHands)),
    once,
  );
}

/** What follows, however people come to have a hand in a run. */
export function bringingIn(run: Run, who: string, users: string[], news: string): Change {
  const changed = withCoauthors(run, users);
  const ended = run.allowances.filter((each) => !changed.allowances.includes(each));
  return {
    run: changed,
    put: [note(stamp().id, ended.length > 0 ? `${news} ${ALLOWANCES_ENDED}` : news)],
    audit: ended.map(({ by }) => ({
      action: "share",
      who,
      outcome: `ends an allowance by ${by}`,
    })),
  };
}

/** What a run at work has reserved must fit, whole, under its new requester's cap and limit. */
async function movingReservation(services: Services, run: Run, user: string): Promise<Change> {
  if (run.reservedToCents === undefined) return {};
  const theirs = { ...run, requester: user, reservedToCents: undefined };
  const grant = await admitWork(services, theirs, run.reservedToCents);
  if (!("refusal" in grant) && !grant.cap) return { claim: grant.change.claim };
  throw new Refusal(SHARING.noRoom(user, "refusal" in grant ? grant.refusal.code : "person_daily_cap"));
}
