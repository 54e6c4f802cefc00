import { lookUp, personFor } from "../../operations/access.js";
import type { PersonActor } from "../../operations/actor.js";
import { mayNameRun } from "../../policy/access.js";
import type { Snapshot } from "../../run/change.js";
import { Refusal } from "../../support/errors.js";
import { COMMAND } from "../../view/refusals/refusals.js";
import type { Intake } from "../context.js";

export interface NamedRun {
  snapshot: Snapshot;
  /** False for someone outside the run's channel, who is shown its state and cost only. */
  isVisible: boolean;
}

/** The run with this id, for a command typed in `channel`. */
export async function namedRun(
  intake: Intake,
  actor: PersonActor,
  channel: string,
  id: string,
): Promise<NamedRun> {
  const { config, people, store } = intake;
  const snapshot = await store.read(id);
  const person = await personFor(intake, { channel }, actor.id, config.admins);
  if (!snapshot || !mayNameRun(config, snapshot.run, person, channel))
    throw new Refusal(COMMAND.unknownRun(id));
  const { run } = snapshot;
  const isVisible =
    run.channel === channel || (await lookUp(intake, run, actor.id, people.canSee(person, run.channel)));
  return { snapshot, isVisible };
}
