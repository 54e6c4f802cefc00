import { z } from "zod";
import { type Intake, refusalIn } from "../../intake/context.js";
import { authorise } from "../../operations/access.js";
import { personActor } from "../../operations/actor.js";
import { settingsIn } from "../../operations/place.js";
import { freeThreadClaim } from "../../operations/starting/start-run.js";
import { isPaused } from "../../policy/channel-settings.js";
import { troubleOf } from "../../slack/errors.js";
import { msOf, readMessages, type SlackMessage } from "../../slack/history.js";
import { tryToTell } from "../../slack/privately.js";
import { readMessage } from "../../slack/reading/read-message.js";
import { Refusal } from "../../support/errors.js";
import { SETTINGS } from "../../view/channel-settings.js";
import { handBack } from "../../view/hand-back.js";
import { START } from "../../view/refusals/refusals.js";
import { type Trigger, triggerForReaction } from "./model/triggers.js";
import { startTriggerRun } from "./runs.js";
import { REACTED_TO_NOTHING } from "./view.js";

const reactionSchema = z.object({
  user: z.string(),
  reaction: z.string(),
  item: z.object({ type: z.literal("message"), channel: z.string(), ts: z.string() }),
  event_ts: z.string(),
});

interface Reaction {
  channel: string;
  ts: string;
  user: string;
  trigger: Trigger;
}

const threadOf = ({ ts, thread_ts: threadTs = ts }: SlackMessage): string => threadTs;

/** History gives a reaction no time, so this is its idempotency key there. */
function keyInHistory({ channel, ts, user, trigger }: Reaction): string {
  return `reaction:${channel}:${ts}:${user}:${trigger.name}`;
}

/** Throws if the reaction could not be taken, so that Slack sends it again. */
export async function onReaction(intake: Intake, event: unknown): Promise<void> {
  const { directory, people } = intake;
  const parsed = reactionSchema.safeParse(event).data;
  const trigger = parsed && triggerForReaction(intake.config, parsed.item.channel, parsed.reaction);
  if (!trigger) return;
  const { user, item, event_ts: eventTs } = parsed;
  const { channel, ts } = item;
  const reaction = { channel, ts, user, trigger };
  const once = `reaction:${channel}:${ts}:${user}:${eventTs}`;
  if ((await directory.taken(once)) || (await people.user(user)).kind === "app") return;
  // Slack may offer again what has since been found in history.
  const found = await directory.takenBy(keyInHistory(reaction));
  if (found && ((await intake.store.read(found))?.run.createdAt ?? 0) > msOf(eventTs)) return;

  await take(intake, reaction, await findMessage(intake, channel, ts), once);
  await directory.first(keyInHistory(reaction));
}

/** Takes those on these messages whose events never came. A thread in which we have posted has had its run. */
export async function takeMissedReactions(
  intake: Intake,
  channel: string,
  messages: SlackMessage[],
): Promise<void> {
  const { config, directory, people } = intake;
  const bot = (await people.identity()).user_id;
  const answered = messages
    .filter(({ user, reply_users: users }) => user === bot || users?.includes(bot))
    .map(threadOf);
  for (const message of messages.filter((each) => !answered.includes(threadOf(each)))) {
    for (const { name, users } of message.reactions ?? []) {
      const trigger = triggerForReaction(config, channel, name);
      if (!trigger) continue;
      for (const user of users) {
        const reaction = { channel, ts: message.ts, user, trigger };
        const isTaken =
          (await directory.pointer(channel, threadOf(message))) ||
          (await directory.taken(keyInHistory(reaction)));
        if (!isTaken && (await people.user(user)).kind !== "app")
          await take(intake, reaction, message, keyInHistory(reaction));
      }
    }
  }
}

async function take(
  intake: Intake,
  reaction: Reaction,
  message: SlackMessage | undefined,
  once: string,
): Promise<void> {
  const { channel, ts, user } = reaction;
  try {
    if (!message) throw new Refusal(REACTED_TO_NOTHING);
    await startRun(intake, reaction, message, once);
  } catch (error) {
    const refusal = refusalIn(error);
    // Whoever reacted during an outage may not be there to try again.
    const isMissed = once === keyInHistory(reaction);
    if (!refusal || (isMissed && error instanceof Refusal && error.category === "unavailable")) throw error;
    if (!(await intake.directory.first(once))) return;
    // They are looking at the thread only if they reacted to a reply.
    const threadTs = message?.thread_ts === ts ? undefined : message?.thread_ts;
    void tryToTell(intake, { user, channel, threadTs }, handBack(refusal));
  }
}

async function startRun(
  intake: Intake,
  { channel, ts, user, trigger }: Reaction,
  message: SlackMessage,
  once: string,
): Promise<void> {
  const requester = await authorise(intake, { channel, requester: user }, personActor(user), "start");
  if (isPaused(await settingsIn(intake, channel), trigger.name))
    throw new Refusal(SETTINGS.paused(trigger.name));
  const threadTs = threadOf(message);
  const isStarted = await startTriggerRun(intake, trigger, {
    channel,
    requester,
    threadTs,
    topic: readMessage(message).title,
    quoted: { subject: ts },
    once: [once, await freeThreadClaim(intake, channel, threadTs)],
  });
  if (!isStarted) throw new Refusal(START.threadHasRun);
}

/** The event has neither the message's words nor its thread. */
async function findMessage(
  { slack }: Intake,
  channel: string,
  ts: string,
): Promise<SlackMessage | undefined> {
  const messages = await readMessages(slack, { channel, threadTs: ts, limit: 1 }, {}).catch((error) =>
    troubleOf(error) === "gone" ? [] : Promise.reject(error),
  );
  return messages.find((message) => message.ts === ts && message.subtype !== "tombstone");
}
