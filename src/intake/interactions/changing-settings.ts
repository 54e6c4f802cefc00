import type { ModalView } from "@slack/types";
import type { z } from "zod";
import { lookUp, refuse } from "../../operations/access.js";
import type { PersonActor } from "../../operations/actor.js";
import { announceChanges, changeSetting } from "../../operations/change-setting.js";
import type { SettingEdit } from "../../run/channel-record.js";
import { SETTINGS } from "../../view/channel-settings.js";
import type { Intake } from "../context.js";
import type { Handler, Interaction, Reply } from "./interaction.js";

/**
 * For a press or a submission in a form about a channel, whose value is JSON that names the channel. A value is not
 * trusted, and the person may have left since the form was drawn.
 */
export function aboutChannel<Ref extends { channel: string }>(
  schema: z.ZodType<Ref>,
  handle: Handler<Interaction & Ref>,
): Handler {
  return async (intake, from) => {
    const ref = schema.parse(JSON.parse(from.value));
    const [subject, user] = [{ channel: ref.channel }, from.actor.id];
    const canSee = intake.people.user(user).then((who) => intake.people.canSee(who, ref.channel));
    if (!(await lookUp(intake, subject, user, canSee)))
      await refuse(intake, subject, user, "settings: not in the channel", SETTINGS.notInChannel);
    return handle(intake, { ...from, ...ref });
  };
}

/** Makes the change, and shows the form that `next` then gives. The channel is told after the ack. */
export async function changeAndShow(
  intake: Intake,
  actor: PersonActor,
  channel: string,
  edit: SettingEdit,
  next: (intake: Intake, actor: PersonActor, channel: string) => Promise<ModalView>,
): Promise<Reply> {
  await changeSetting(intake, actor, channel, edit);
  async function after(): Promise<undefined> {
    // The change stands, and a worker will announce it.
    await announceChanges(intake, channel).catch((err) =>
      intake.log.warn({ err }, "could not announce a change"),
    );
  }
  return { form: await next(intake, actor, channel), after };
}
