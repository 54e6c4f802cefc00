import type { ModalView } from "@slack/types";
import { z } from "zod";
import { lookUp, refuse } from "../../operations/access.js";
import { type PersonActor, personActor } from "../../operations/actor.js";
import { endedReason } from "../../operations/change-run.js";
import type { Snapshot } from "../../run/change.js";
import { installationOf } from "../../slack/directory/installation.js";
import { onceName } from "../../store/keys.js";
import { Refusal } from "../../support/errors.js";
import { decodeRef, type Ref } from "../../view/actions.js";
import { ACCESS, RUN } from "../../view/refusals/refusals.js";
import type { Content } from "../../view/text/limits.js";
import type { Intake } from "../context.js";

const id = z.object({ id: z.string() });
const option = z.object({ value: z.string() });
const answerSchema = z
  .object({
    value: z.string().nullish(),
    selected_option: option.nullish(),
    selected_options: z.array(option).nullish(),
  })
  .transform((each) => each.value ?? each.selected_option?.value ?? each.selected_options?.[0]?.value ?? "");

export const payloadSchema = z.object({
  user: id,
  trigger_id: z.string(),
  response_url: z.string().optional(),
  channel: id.optional(),
  container: z.object({ message_ts: z.string().optional(), thread_ts: z.string().optional() }).optional(),
  message: z.object({ thread_ts: z.string().optional() }).optional(),
  actions: z.array(option).optional(),
  view: z
    .object({
      id: z.string(),
      type: z.string(),
      blocks: z.array(z.object({ elements: z.array(option).catch([]) })).catch([]),
      private_metadata: z.string().catch(""),
      state: z
        .object({ values: z.record(z.string(), z.object({ value: answerSchema })) })
        .catch({ values: {} }),
    })
    .optional(),
});
export type Payload = z.infer<typeof payloadSchema>;

/** The press of a button that is about no run. */
export const pressSchema = z.object({
  user: id,
  channel: id.optional(),
  trigger_id: z.string(),
  response_url: z.string().optional(),
  actions: z.tuple([option]),
});

/** A press or a submission whose run exists and is the one that it claims to be from. */
export interface Press {
  actor: PersonActor;
  ref: Ref;
  snapshot: Snapshot;
  /** A form's answers by field; empty for a field that was left blank. */
  answers: Record<string, string>;
}

/** A form to show. `fill` gives one to replace it with, and `instead` what to say if Slack will not open it. */
export type FormReply =
  { form: ModalView; fill?: () => Promise<ModalView>; instead?: () => Content[] } | undefined;
export type Handler = (intake: Intake, press: Press) => Promise<FormReply>;

/** False for a request that we have seen before. One from another workspace is refused and recorded. */
export async function isGenuine(
  intake: Intake,
  from: { user: string; triggerId: string },
  body: unknown,
): Promise<boolean> {
  const [isNew, home] = await Promise.all([
    intake.directory.first(onceName.trigger(from.triggerId)),
    intake.people.identity(),
  ]);
  const installation = installationOf(body);
  if (isNew && !(installation && [home.team_id, home.enterprise_id].includes(installation))) {
    await refuse(intake, {}, from.user, `another workspace (${installation})`, ACCESS.otherWorkspace);
  }
  return isNew;
}

/** The thread that the pressed message is a reply in. One that heads a thread names itself, and is in the channel. */
export function threadOf({ message, container }: Payload): string | undefined {
  const threadTs = message?.thread_ts ?? container?.thread_ts;
  return threadTs === container?.message_ts ? undefined : threadTs;
}

/** The payload only names a run. Whether it may be acted on from there is checked against the store. */
export async function pressOf(intake: Intake, payload: Payload, value: string): Promise<Press> {
  const ref = decodeRef(value);
  const user = payload.user.id;
  const channel = payload.channel?.id;
  const root = threadOf(payload) ?? payload.container?.message_ts;
  const [snapshot, pointer] = await Promise.all([
    intake.store.read(ref.run),
    channel && root ? intake.directory.pointer(channel, root) : undefined,
  ]);
  if (!snapshot) throw new Refusal(RUN.expired);

  const { run } = snapshot;
  const isElsewhere = channel && ![run.channel, run.companion].includes(channel) && pointer?.run !== run.id;
  if (isElsewhere || (pointer && pointer.run !== run.id)) {
    const outcome = isElsewhere
      ? `pressed in another channel (${channel})`
      : "pressed in another run's thread";
    await refuse(intake, run, user, outcome, endedReason(run) ?? ACCESS.otherRunsButton);
  }
  // Home and forms are outside any channel, and the person may have left since they were drawn.
  if (!channel) {
    const canSee = intake.people.user(user).then((who) => intake.people.canSee(who, run.channel));
    if (!(await lookUp(intake, run, user, canSee)))
      await refuse(intake, run, user, "not in the run's channel", ACCESS.notInChannel);
  }
  return { actor: personActor(user), ref, snapshot, answers: answersOf(payload) };
}

export function answersOf({ view }: Payload): Record<string, string> {
  return Object.fromEntries(
    Object.entries(view?.state.values ?? {}).map(([name, { value }]) => [name, value]),
  );
}

export const senderOf = (payload: Payload): Parameters<typeof isGenuine>[1] => ({
  user: payload.user.id,
  triggerId: payload.trigger_id,
});
