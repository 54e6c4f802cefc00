import { authorise } from "../../operations/access.js";
import { endedReason } from "../../operations/change-run.js";
import { closeRun } from "../../operations/steering/stop.js";
import { Refusal } from "../../support/errors.js";
import { decodeRef } from "../../view/actions.js";
import { closeForm, closingForm } from "../../view/forms/controls.js";
import { type NamedRun, namedRun } from "../commands/named-run.js";
import type { Intake } from "../context.js";
import type { Handler, Invocation, Reply } from "./interaction.js";
import type { RunHandler } from "./run-press.js";

/** Asks first, unless the answer could only be refused. */
export async function confirmClose(
  intake: Intake,
  { snapshot, isVisible }: NamedRun,
  { actor, channel }: Invocation,
): Promise<Reply> {
  await authorise(intake, snapshot.run, actor, "stop");
  return { form: closeForm(snapshot, isVisible, channel) };
}

export const pressClose: RunHandler = async (intake, press) => {
  const { snapshot, channel = snapshot.run.channel } = press;
  const ended = endedReason(snapshot.run);
  if (ended) throw new Refusal(ended);
  return confirmClose(intake, { snapshot, isVisible: true }, { ...press, channel });
};

export const submitClose: Handler = async (intake, { actor, value }) => {
  const { run: id, extra: channel } = decodeRef(value);
  const { run } = (await namedRun(intake, actor, channel, id)).snapshot;
  await closeRun(intake, run, actor);
  return { form: closingForm(run) };
};
