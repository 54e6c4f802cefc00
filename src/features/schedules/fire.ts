import { authorise, lookUp } from "../../operations/access.js";
import { personActor } from "../../operations/actor.js";
import type { Services } from "../../operations/services.js";
import { createRun } from "../../operations/starting/create-run.js";
import { approversToTell } from "../../policy/unattended.js";
import type { PersonAuthor } from "../../run/author.js";
import { announce } from "../../slack/announce.js";
import { isFinal } from "../../slack/errors.js";
import { tellPrivately } from "../../slack/privately.js";
import { Refusal } from "../../support/errors.js";
import { handBack } from "../../view/hand-back.js";
import {
  afterDueTimes,
  afterNotice,
  afterRun,
  afterStart,
  isLate,
  type Notice,
  noticeId,
  type Schedule,
  type Start,
} from "./model/schedule.js";
import { scheduleStore } from "./store/schedules.js";
import { noticeText } from "./view/messages.js";

/**
 * Does whatever a schedule is owed. Each step is recorded before it is carried out, so any number of processes
 * may do this at any time. It throws if something is left to do.
 */
export async function advanceSchedule(services: Services, id: string, signal: AbortSignal): Promise<void> {
  const update = (
    change: (schedule: Schedule) => Schedule | Promise<Schedule>,
  ): Promise<Schedule | undefined> =>
    scheduleStore(services).updateSchedule(id, (current) => current && change(current));
  for (;;) {
    const schedule = await update(async (now) =>
      afterDueTimes(await withRunSeen(services, now), services.sharedNow()),
    );
    const { startingAt: at, notices: [notice] = [] } = schedule ?? {};
    if (schedule && at) {
      const start = await startFiring(services, schedule, at);
      await update((now) => afterStart(now, at, start));
    } else if (schedule && notice) {
      await tellChannel(services, schedule, notice, signal);
      await update((now) => afterNotice(now, notice));
    } else return;
  }
}

export async function withRunSeen({ store }: Services, schedule: Schedule): Promise<Schedule> {
  if (!schedule.running) return schedule;
  const [snapshot] = await store.readAll([schedule.running]);
  return afterRun(schedule, snapshot);
}

async function startFiring(services: Services, schedule: Schedule, at: number): Promise<Start> {
  const once = `schedule:${schedule.id}:${at}`;
  const earlier = await services.directory.takenBy(once);
  if (earlier) return { kind: "started", run: earlier };
  if (isLate(at, services.sharedNow())) return { kind: "late" };
  const failure = await tryToCreate(services, schedule, once);
  // Another process may have got there first, and its run may even be why this one was refused.
  const run = await services.directory.takenBy(once);
  if (run) return { kind: "started", run };
  if (!failure) throw new Error(`Schedule ${schedule.id} has neither a run nor a refusal`);
  return failure;
}

async function tryToCreate(services: Services, schedule: Schedule, once: string): Promise<Start | undefined> {
  const { name, channel, creator, prompt, options } = schedule;
  try {
    const requester = creator ? await checkCreator(services, schedule, creator) : undefined;
    if (creator && !requester) return { kind: "creator-refused" };
    await createRun(
      services,
      { kind: "schedule", name },
      { ...options, channel, prompt, timezone: schedule.timezone, requester, once: [once] },
    );
    return undefined;
  } catch (error) {
    if (!(error instanceof Refusal) || error.category === "unavailable") throw error;
    if (error.category === "forbidden") return { kind: "creator-refused" };
    return { kind: "refused", why: error.sentence, isFailure: error.category !== "limit" };
  }
}

/** Undefined if they can no longer see the channel, and so could not type a command there. */
async function checkCreator(
  services: Services,
  { channel, options }: Schedule,
  creator: string,
): Promise<PersonAuthor | undefined> {
  const { people } = services;
  const subject = { channel, requester: creator, agent: options.agent };
  const author = await authorise(services, subject, personActor(creator), "start");
  // Where the app itself is shut out it cannot tell, and `createRun` gives the true cause.
  if (!(await lookUp(services, subject, creator, people.channel(channel)))) return author;
  const canSee = people.user(creator).then((user) => people.canSee(user, channel));
  return (await lookUp(services, subject, creator, canSee)) ? author : undefined;
}

async function tellChannel(
  services: Services,
  schedule: Schedule,
  notice: Notice,
  signal: AbortSignal,
): Promise<void> {
  const { config, store, slack, log } = services;
  const { channel, creator } = schedule;
  const [earlier] = notice.kind === "overlap" ? await store.readAll([notice.run]) : [];
  const owners = creator ? [creator] : approversToTell(config, { channel });
  const text = noticeText(schedule, notice, { owners, earlier: earlier?.run });
  try {
    if (await announce(services, { id: noticeId(schedule, notice), channel, text }, signal)) return;
  } catch (err) {
    if (!isFinal(err)) throw err;
    log.warn({ err, channel, schedule: schedule.name }, "could not tell a channel about its schedule");
    if (creator)
      await tellPrivately(slack, { user: creator }, handBack(`In <#${channel}>: ${text}`)).catch(() => {});
    return;
  }
  throw new Error(`The channel of schedule ${schedule.id} has yet to be told`);
}
