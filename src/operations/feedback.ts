import type { Run } from "../run/run.js";
import { Refusal } from "../support/errors.js";
import { excerpt } from "../view/blocks.js";
import { REASON_CHARS } from "../view/forms/feedback.js";
import { RUN } from "../view/refusals/refusals.js";
import { admit } from "./access.js";
import type { PersonActor } from "./actor.js";
import type { Services } from "./services.js";

type Feedback = NonNullable<Run["feedback"]>[string];

/** One vote a person on a run, ended or not. A different vote replaces it, and so does a new reason. */
export async function giveFeedback(
  services: Services,
  run: Run,
  { id: user }: PersonActor,
  { vote, reason: typed = "" }: Feedback,
): Promise<void> {
  await admit(services, run.channel, user);
  const reason = excerpt(typed.trim(), REASON_CHARS) || undefined;
  const result = await services.transactions.update(run.id, ({ run: { feedback } }) => {
    const isRepeat = feedback?.[user]?.vote === vote && !reason;
    return isRepeat ? {} : { change: { run: { feedback: { ...feedback, [user]: { vote, reason } } } } };
  });
  if (!result) throw new Refusal(RUN.expired);
}
