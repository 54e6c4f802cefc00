/** What people do to schedules. They only change records: a worker hears of it, and does the rest. */

import { createHash } from "node:crypto";
import { cronProblem, shortestGapMinutes } from "../../config/cron.js";
import { admit, authorise, authoriseAmong, lookUp, refuse } from "../../operations/access.js";
import { authoriseAgent } from "../../operations/acting-as.js";
import { type Actor, OPERATOR, type PersonActor } from "../../operations/actor.js";
import { placeOf, settingsIn } from "../../operations/place.js";
import { noRoomReason } from "../../operations/reserving.js";
import type { Services } from "../../operations/services.js";
import { placementFor } from "../../operations/starting/create-run.js";
import { rubricFor } from "../../operations/starting/rubric.js";
import { agentFor, budgetFor, reposFor, tooLongReason } from "../../operations/starting/run-options.js";
import { withRunbook } from "../../operations/starting/runbook.js";
import type { IdChange } from "../../slack/directory/channels.js";
import type { Write } from "../../store/commit.js";
import { Refusal } from "../../support/errors.js";
import { START } from "../../view/refusals/refusals.js";
import { withRunSeen } from "./fire.js";
import { type Definition, defined, resumed, type Schedule } from "./model/schedule.js";
import { type Change, scheduleStore } from "./store/schedules.js";
import type { ScheduleVerb } from "./view/messages.js";
import { SCHEDULE } from "./view/refusals.js";

export type ScheduleRequest = Omit<Definition, "id" | "name" | "creator">;

export function checkCron({ config }: Services, cron: string): void {
  const problem = cronProblem(cron);
  if (problem) throw new Refusal(SCHEDULE.badCron(problem));
  const leastMinutes = config.limits.schedule_gap_minutes;
  if (shortestGapMinutes(cron) < leastMinutes) throw new Refusal(SCHEDULE.tooOften(leastMinutes));
}

function checkRoom({ config: { limits } }: Services, all: Schedule[], channel: string, user: string): void {
  const here = all.filter((each) => each.creator && each.channel === channel).length;
  if (here >= limits.schedules_per_channel) throw new Refusal(SCHEDULE.tooManyHere(here));
  const own = all.filter(({ creator }) => creator === user);
  if (own.length >= limits.schedules_per_person)
    throw new Refusal(SCHEDULE.tooManyOwn(own.map((each) => each.channel)));
}

/** Refuses what no answer to the form could mend. */
export async function authoriseScheduling(
  services: Services,
  actor: PersonActor,
  channel: string,
): Promise<void> {
  await authoriseStarting(services, actor, channel);
  checkRoom(services, await scheduleStore(services).readSchedules(), channel, actor.id);
}

async function authoriseStarting(
  services: Services,
  actor: PersonActor,
  channel: string,
  agent?: string,
): Promise<void> {
  const subject = { channel, requester: actor.id, agent };
  await Promise.all([
    authorise(services, subject, actor, "start"),
    // Fills the cache: one slow lookup after another would miss Slack's ack.
    lookUp(services, subject, actor.id, services.people.channel(channel)),
  ]);
  await placementFor(services, await settingsIn(services, channel), actor.id);
}

/** A schedule runs as its creator, so nobody else may choose its words, not even an admin. */
export async function ownSchedule(
  services: Services,
  actor: PersonActor,
  id: string,
  channel: string | undefined,
): Promise<Schedule> {
  const schedule = await scheduleStore(services).readSchedule(id);
  if (!schedule?.creator || schedule.channel !== channel) throw new Refusal(SCHEDULE.gone);
  if (schedule.creator === actor.id) return schedule;
  return refuse(
    services,
    { channel },
    actor.id,
    "edit a schedule: not theirs",
    SCHEDULE.notOwn(schedule.creator),
  );
}

/** Edits a schedule, or makes one. `once` names the request, which makes one however often it is carried out. */
export async function saveSchedule(
  services: Services,
  actor: PersonActor,
  request: ScheduleRequest,
  which: { edits: string } | { once: string },
): Promise<Schedule> {
  const { channel, cron } = request;
  const policy = await settingsIn(services, channel);
  const agent = agentFor(policy, request.options.agent);
  await authoriseStarting(services, actor, channel, agent);
  await authoriseAgent(services, { channel, agent }, actor.id);
  const { prompt, ...whole } = withRunbook(policy, { ...request.options, prompt: request.prompt });
  const problem = prompt.trim() ? tooLongReason(services, prompt) : START.noPrompt;
  if (problem) throw new Refusal(problem);
  checkCron(services, cron);
  rubricFor(services.config, whole);
  reposFor(Object.keys(services.config.agents[agent]?.repositories ?? {}), whole.repos ?? []);

  const options = { ...request.options, agent, budgetCents: budgetFor(policy, request.options.budgetCents) };
  const checked = { ...request, options };
  return "edits" in which
    ? editSchedule(services, actor, checked, which.edits)
    : createSchedule(services, actor, checked, which.once);
}

async function editSchedule(
  services: Services,
  actor: PersonActor,
  request: ScheduleRequest,
  id: string,
): Promise<Schedule> {
  const { name, creator } = await ownSchedule(services, actor, id, request.channel);
  const definition = { ...request, id, name, creator };
  const what = `edit (${request.cron}, ${request.timezone})`;
  const edit: Change = (before) => before && defined(before, definition, services.sharedNow());
  const edited = await changeAudited(services, actor, definition, what, edit);
  if (!edited) throw new Refusal(SCHEDULE.gone);
  return edited;
}

async function createSchedule(
  services: Services,
  actor: PersonActor,
  request: ScheduleRequest,
  once: string,
): Promise<Schedule> {
  const { channel, cron } = request;
  const id = createHash("sha256").update(once).digest("hex").slice(0, 8);
  const schedule = defined(undefined, { ...request, id, name: id, creator: actor.id }, services.sharedNow());
  const audit = await auditOf(services, actor, schedule, `create (${cron}, ${schedule.timezone})`);
  await scheduleStore(services).addSchedule(
    schedule,
    (others) => checkRoom(services, others, channel, actor.id),
    audit,
  );
  return schedule;
}

export async function listSchedules(services: Services, user: string, channel: string): Promise<Schedule[]> {
  await admit(services, channel, user);
  const all = await scheduleStore(services).readSchedules();
  return all.filter((each) => each.channel === channel);
}

async function afterPress(
  services: Services,
  { id: by }: PersonActor,
  verb: ScheduleVerb,
  schedule: Schedule | undefined,
): Promise<Schedule | undefined> {
  if (!schedule) throw new Refusal(SCHEDULE.gone);
  switch (verb) {
    case "run":
      return runningNow(services, await withRunSeen(services, schedule));
    case "pause":
      return { ...schedule, pause: schedule.pause ?? { cause: "person", by } };
    case "resume":
      return resumed(schedule, services.sharedNow());
    case "delete":
      if (!schedule.creator) throw new Refusal(SCHEDULE.inConfig);
      return undefined;
  }
}

async function runningNow(services: Services, schedule: Schedule): Promise<Schedule> {
  if (schedule.startingAt || schedule.running) throw new Refusal(SCHEDULE.stillRunning);
  const place = await placeOf(services, schedule.channel);
  const noRoom = await noRoomReason(services, { ...place, requester: schedule.creator });
  if (noRoom) throw new Refusal(noRoom);
  return { ...schedule, startingAt: services.sharedNow() };
}

/** Returns the schedule as it now is, or as it last was. Undefined if it was gone already. */
export async function manageSchedule(
  services: Services,
  actor: PersonActor,
  { verb, id, channel }: { verb: ScheduleVerb; id: string; channel: string | undefined },
): Promise<Schedule | undefined> {
  const before = await scheduleStore(services).readSchedule(id);
  if (!before || before.channel !== channel) return undefined;
  const managers = [before.creator ?? [], services.config.admins].flat();
  if (managers.length === 0) throw new Refusal(SCHEDULE.noAdmins);
  await authoriseAmong(services, { channel }, actor.id, managers, "manageSchedule");
  const press: Change = (schedule) => afterPress(services, actor, verb, schedule);
  return (await changeAudited(services, actor, before, verb, press)) ?? before;
}

/** A schedule holds its creator's prompt, and runs as them. */
export async function eraseSchedules(services: Services, user: string): Promise<string[]> {
  const theirs = (await scheduleStore(services).readSchedules()).filter(({ creator }) => creator === user);
  for (const schedule of theirs) await changeAudited(services, OPERATOR, schedule, "delete", () => undefined);
  return theirs.map(({ name, channel }) => `schedule ${name} in ${channel} deleted`);
}

async function changeAudited(
  services: Services,
  actor: Actor,
  schedule: Definition,
  what: string,
  change: Change,
): Promise<Schedule | undefined> {
  return scheduleStore(services).updateSchedule(
    schedule.id,
    change,
    await auditOf(services, actor, schedule, what),
  );
}

/** The writes of an audit entry, to be made in the same step as the change. */
function auditOf({ store }: Services, actor: Actor, schedule: Definition, what: string): Promise<Write[]> {
  const subject = { channel: schedule.channel, agent: schedule.options.agent };
  return store.auditWrites(subject, [
    { action: "schedule", who: actor.id, outcome: `${schedule.name}: ${what}` },
  ]);
}

/** Those that people made follow their channel. The config's stay with the id that it names. */
export async function moveSchedules(services: Services, { from, to }: IdChange): Promise<void> {
  const store = scheduleStore(services);
  for (const { id, creator, channel } of await store.readSchedules())
    if (creator && channel === from)
      await store.updateSchedule(id, (each) => each && { ...each, channel: to });
}
