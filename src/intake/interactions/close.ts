import { authorise } from "../../operations/access.js";
import type { PersonActor } from "../../operations/actor.js";
import { closeRun } from "../../operations/steering/stop.js";
import { decodeRef } from "../../view/actions.js";
import { closeForm, closingForm } from "../../view/forms/close.js";
import { type NamedRun, namedRun } from "../commands/named-run.js";
import type { Intake } from "../context.js";
import { openForm } from "./form-opener.js";
import type { Submission } from "./submissions.js";

/** Asks first, unless the answer could only be refused. */
export async function confirmClose(
  intake: Intake,
  { snapshot, isVisible }: NamedRun,
  { actor, channel, triggerId }: { actor: PersonActor; channel: string; triggerId: string },
): Promise<void> {
  await authorise(intake, snapshot.run, actor, "stop");
  await openForm(intake, triggerId, closeForm(snapshot, isVisible, channel));
}

export const submitClose: Submission = async (intake, { actor, metadata }) => {
  const { run: id, extra: channel } = decodeRef(metadata);
  const { run } = (await namedRun(intake, actor, channel, id)).snapshot;
  await closeRun(intake, run, actor);
  return { form: closingForm(run) };
};
