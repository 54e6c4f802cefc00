import { mergeChanges } from "../../run/change.js";
import { note } from "../../run/inbox.js";
import { queuedMessage } from "../../run/messages/message.js";
import type { Run } from "../../run/run.js";
import { Refusal } from "../../support/errors.js";
import { tryAgainNote } from "../../view/progress/goals.js";
import { RUBRIC } from "../../view/refusals/rubrics.js";
import { authorise } from "../access.js";
import type { PersonActor } from "../actor.js";
import { changeOpenRun } from "../change-run.js";
import { roomForMessage } from "../reserving.js";
import type { Services } from "../services.js";

/** Sets a goal that was not met again, with its task, rubric and attempts. Whoever may steer may ask. */
export async function tryAgain(
  services: Services,
  run: Run,
  actor: PersonActor,
  goal: string,
): Promise<void> {
  const author = await authorise(services, run, actor, "steer");
  await changeOpenRun(services, run.id, async (snapshot) => {
    const { run: now, inbox } = snapshot;
    if (inbox.some((command) => command.type === "message" && command.retryOf)) return undefined;
    if (!["done", "paused"].includes(now.summary.status)) throw new Refusal(RUBRIC.stillWorking);
    const message = { ...queuedMessage(author, "", services.clock.now()), retryOf: goal };
    const put = [message, note(`again:${goal}`, tryAgainNote(author.name))];
    return mergeChanges([{ put }, await roomForMessage(services, snapshot)]);
  });
}
