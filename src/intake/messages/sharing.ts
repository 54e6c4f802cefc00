/** "add @someone" and "hand to @someone". They need a mention, since either could be an answer to the agent. */
import { addPeople, handOver, offerToLetIn } from "../../operations/steering/share.js";
import type { Utterance } from "../../run/messages/talk.js";
import type { Run } from "../../run/run.js";
import { mentionedUsers } from "../../slack/reading/incoming-text.js";
import { Refusal } from "../../support/errors.js";
import { SHARING } from "../../view/sharing.js";
import type { Intake } from "../context.js";
import type { Incoming } from "./incoming.js";

const MENTION = /<@[^<>]*>/g;
/** With each mention as `@`. Any further word makes it a message for the agent. */
const ADD = /^(please )?add @(,? ?(and )?@){0,9}[.!]?$/;
const HAND = /^(please )?hand ?((it|this|this run) )?((over|off) )?to @[.!]?$/;

type Sharing = { add: string[] } | { handTo: string };

export function sharingIn({
  addressed,
  channel,
  words,
}: Pick<Incoming, "addressed" | "channel" | "words">): Sharing | undefined {
  const users = [...new Set(mentionedUsers(words))];
  const [first] = users;
  if (!first || !addressed || channel.startsWith("D")) return undefined;
  const shape = words.replace(MENTION, "@").replace(/\s+/g, " ").trim().toLowerCase();
  if (HAND.test(shape)) return { handTo: first };
  return ADD.test(shape) ? { add: users } : undefined;
}

export async function share(
  intake: Intake,
  run: Run,
  { actor, once }: Incoming,
  sharing: Sharing,
): Promise<undefined> {
  if ("handTo" in sharing) return void (await handOver(intake, run, actor, sharing.handTo, [once]));
  const added = await addPeople(intake, run, actor, sharing.add, [once]);
  if (added.length === 0) throw new Refusal(SHARING.maySteer(sharing.add));
}

/** Throws the error of a reply again, having asked the requester if that person can mend it. */
export async function askToLetIn(
  intake: Intake,
  run: Run,
  { user, ts }: Incoming,
  said: Utterance,
  error: unknown,
): Promise<never> {
  const { requester } = run;
  if (!requester || !(error instanceof Refusal) || error.code !== "not_listed") throw error;
  const isAsked = await offerToLetIn(intake, run, user, { ...said, ts });
  throw isAsked ? new Refusal(SHARING.asked(error, requester)) : error;
}
