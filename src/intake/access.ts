import { channelPolicy } from "../policy/channel.js";
import { type Act, admitted, groupsIn, isAmong, type Person, whoMay } from "../policy/people.js";
import type { CallRecord, Run } from "../run/records.js";
import { codeOf } from "../slack/errors.js";
import { within } from "../support/async.js";
import { PlainError } from "../support/errors.js";
import { safe } from "../view/blocks.js";
import { people as listed, usd } from "../view/words.js";
import type { Intake } from "./context.js";

/** Leaves time to record the request, or to refuse it, before Slack wants its ack. */
const LOOKUP_MS = 1_800;

const DEEDS: Record<Act, string> = {
  start: "start a run here",
  steer: "steer this run",
  stop: "stop this run",
  raise: "raise this run's budget",
};

/** A run, or as much as is known of one that is about to start. */
export type Subject = Partial<Run> & Pick<Run, "channel" | "requester">;

/** Records the refusal and throws it. */
export async function refuse(
  intake: Intake,
  subject: Partial<Run>,
  who: string,
  outcome: string,
  mrkdwn: string,
): Promise<never> {
  await intake.store.audit(subject, { action: "refusal", who, outcome });
  throw new PlainError(mrkdwn);
}

/** Runs a check of what was asked for, and records it if that refuses. */
export async function recorded<T>(
  intake: Intake,
  subject: Partial<Run>,
  who: string,
  deed: string,
  check: () => T,
): Promise<T> {
  try {
    return check();
  } catch (error) {
    if (!(error instanceof PlainError)) throw error;
    return refuse(intake, subject, who, `${deed}: ${error.message}`, error.message);
  }
}

/** A failed lookup refuses: nobody is let in because Slack could not say who they are. */
export async function lookUp<T>(
  intake: Intake,
  subject: Partial<Run>,
  who: string,
  lookup: Promise<T>,
  record?: CallRecord,
): Promise<T> {
  try {
    return await within(LOOKUP_MS, lookup);
  } catch (err) {
    const reason = safe(codeOf(err) ?? "no answer");
    intake.log.warn({ err, run: subject.id }, "lookup failed");
    await intake.store.audit(subject, {
      action: "refusal",
      who,
      outcome: `lookup failed (${reason})`,
      record,
    });
    throw new PlainError(
      `I could not look up your permissions in Slack (${reason}), so nothing was done. Try again.`,
    );
  }
}

export function personFor(
  intake: Intake,
  subject: Partial<Run>,
  user: string,
  entries: string[],
  record?: CallRecord,
): Promise<Person> {
  return lookUp(intake, subject, user, intake.people.person(user, groupsIn(entries)), record);
}

export function notAdmitted({ standing }: Person): string {
  return standing === "guest"
    ? "Guests cannot do that here."
    : "People from outside this workspace cannot do that here.";
}

export async function authorise(intake: Intake, subject: Subject, user: string, act: Act): Promise<Person> {
  const entries = whoMay(intake.config, channelPolicy(intake.config, subject.channel), act);
  return authoriseAmong(intake, subject, user, entries, DEEDS[act]);
}

export async function authoriseAmong(
  intake: Intake,
  subject: Subject,
  user: string,
  entries: string[],
  deed: string,
): Promise<Person> {
  const person = await personFor(intake, subject, user, entries);
  const only = `Only ${listed(entries, subject.requester)} can ${deed}.`;
  if (!admitted(channelPolicy(intake.config, subject.channel), person)) {
    return refuse(intake, subject, user, `${deed}: ${person.standing}`, `${notAdmitted(person)} ${only}`);
  }
  return isAmong(entries, person, subject.requester)
    ? person
    : refuse(intake, subject, user, `${deed}: not listed`, only);
}

/** Why nothing new may be set in motion now, if that is so. */
export async function haltedReason({ directory }: Intake): Promise<string | undefined> {
  const halted = await directory.isHalted();
  return halted
    ? "The operator has stopped all runs. Nothing starts until they run `switchboard runs resume`."
    : undefined;
}

export async function dailyCapReason({ config, directory }: Intake): Promise<string | undefined> {
  const capCents = config.daily_budget_cents;
  if (capCents === undefined || (await directory.spentTodayCents()) < capCents) return undefined;
  const resetsAt = new Date().setUTCHours(24, 0, 0, 0) / 1000;
  return `The workspace has reached its daily cap of ${usd(capCents)}. It resets at <!date^${resetsAt}^{time}|00:00 UTC>.`;
}

export function tooLongReason({ config }: Intake, text: string): string | undefined {
  const limit = config.limits.message_chars;
  if (text.length <= limit) return undefined;
  return `That is ${text.length} characters, and the limit is ${limit} (\`limits.message_chars\`). Attach it as a file instead.`;
}
