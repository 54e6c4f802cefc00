import type { App } from "@slack/bolt";
import type { ModalView } from "@slack/types";
import { z } from "zod";
import { lookUp, refuse } from "../../operations/access.js";
import { type PersonActor, personActor } from "../../operations/actor.js";
import { endedReason } from "../../operations/change-run.js";
import type { Snapshot } from "../../run/change.js";
import { installationOf } from "../../slack/directory/installation.js";
import type { Recipient } from "../../slack/privately.js";
import { tellPrivately, tryToTell } from "../../slack/privately.js";
import { decodeSlackText } from "../../slack/reading/incoming-text.js";
import type { Place } from "../../store/homes.js";
import { onceName } from "../../store/keys.js";
import { type Reason, Refusal } from "../../support/errors.js";
import { ACTION, type Action, decodeRef, type Ref } from "../../view/actions.js";
import { handBack } from "../../view/hand-back.js";
import { ACCESS, RUN } from "../../view/refusals/refusals.js";
import { notDoneForm } from "../../view/replies.js";
import type { Content } from "../../view/text/limits.js";
import { type Intake, sentenceFor } from "../context.js";
import { redrawAfterPress } from "../home/publish.js";
import { createFormOpener, type FormOpener } from "./form-opener.js";

const SHOWN_IN_PLACE = ["settled", "voted"];

const id = z.object({ id: z.string() });
const option = z.object({ value: z.string() });
const answerSchema = z
  .object({
    value: z.string().nullish(),
    selected_option: option.nullish(),
    selected_options: z.array(option).nullish(),
  })
  .transform((each) => each.value ?? each.selected_option?.value ?? each.selected_options?.[0]?.value ?? "");

const payloadSchema = z.object({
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
type Payload = z.infer<typeof payloadSchema>;

/** A press or a submission whose run exists and is the one that it claims to be from. */
export interface Press {
  actor: PersonActor;
  ref: Ref;
  snapshot: Snapshot;
  /** A form's answers by field; empty for a field that was left blank. */
  answers: Record<string, string>;
}

/** A form to show. `fill` gives one to replace it with, and `instead` what to say if Slack will not open it. */
export type Reply =
  { form: ModalView; fill?: () => Promise<ModalView>; instead?: () => Content[] } | undefined;
export type Handler = (intake: Intake, press: Press) => Promise<Reply>;

/** A sentence for the person alone, and slow work to do once it is said. If that throws, they are told too. */
interface Word {
  say: string;
  after?: () => Promise<void>;
}
export type ButtonHandler = (intake: Intake, press: Press) => Promise<Reply | Word>;

/** A refusal that belongs under one field of a form. */
export class FieldRefusal extends Refusal {
  constructor(
    readonly field: string,
    reason: Reason,
  ) {
    super(reason);
  }
}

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
function threadOf({ message, container }: Payload): string | undefined {
  const threadTs = message?.thread_ts ?? container?.thread_ts;
  return threadTs === container?.message_ts ? undefined : threadTs;
}

/** The payload only names a run. Whether it may be acted on from there is checked against the store. */
async function pressOf(intake: Intake, payload: Payload, value: string): Promise<Press> {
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

function answersOf({ view }: Payload): Record<string, string> {
  return Object.fromEntries(
    Object.entries(view?.state.values ?? {}).map(([name, { value }]) => [name, value]),
  );
}

/** The call records that a view has buttons for, from the top. */
function cardsIn({ blocks }: NonNullable<Payload["view"]>): Place[] {
  const refs = blocks.flatMap(({ elements }) => elements.map(({ value }) => decodeRef(value)));
  return [...new Map(refs.filter(({ id }) => id).map(({ run, id }) => [run + id, { run, id }])).values()];
}

const senderOf = (payload: Payload): Parameters<typeof isGenuine>[1] => ({
  user: payload.user.id,
  triggerId: payload.trigger_id,
});

const OPENS_FORM: Action[] = [
  ACTION.denyWithReason,
  ACTION.respond,
  ACTION.viewInput,
  ACTION.review,
  ACTION.details,
  ACTION.raise,
  ACTION.confirmArchive,
  ACTION.voteDown,
];

async function showReply(
  intake: Intake,
  form: FormOpener,
  reply: NonNullable<Reply> | Word,
  to: Recipient,
): Promise<void> {
  if ("say" in reply) {
    await tryToTell(intake, to, handBack(reply.say));
    return reply.after?.();
  }
  try {
    await form.show(reply.form);
  } catch (error) {
    if (!reply.instead || !to.channel) throw error;
    return tellPrivately(intake.slack, { ...to, isSecret: true }, reply.instead());
  }
  if (reply.fill) await form.show(await reply.fill());
}

export function handleButtons(app: App, intake: Intake, handlers: Record<Action, ButtonHandler>): void {
  app.action(new RegExp(`^(${Object.keys(handlers).join("|")})(:|$)`), async ({ body, context, ack }) => {
    const payload = payloadSchema.parse(body);
    const { view } = payload;
    const action = context.actionIdMatches[1] as Action;
    const form = createFormOpener(intake, payload.trigger_id, view?.type === "modal" ? view.id : undefined);
    const to: Recipient = {
      user: payload.user.id,
      channel: payload.channel?.id,
      threadTs: threadOf(payload),
      responseUrl: payload.response_url,
    };
    const act = async (): Promise<Reply | Word> => {
      if (!(await isGenuine(intake, senderOf(payload), body))) return undefined;
      return handlers[action](intake, await pressOf(intake, payload, payload.actions?.[0]?.value ?? ""));
    };

    let refusal: string | undefined;
    try {
      const reply = await (OPENS_FORM.includes(action) ? form.during(act()) : act()).finally(ack);
      if (reply) await showReply(intake, form, reply, to);
    } catch (error) {
      // In Home the card itself will say so, and the second click of a double click deserves no form.
      const showsInPlace =
        view?.type === "home" && error instanceof Refusal && SHOWN_IN_PLACE.includes(error.code);
      if (!showsInPlace) refusal = sentenceFor(intake, error);
    }

    const say = (text: string): Promise<void> => tellPrivately(intake.slack, to, handBack(text));
    if (refusal && (view || form.isUsed)) await form.show(notDoneForm(refusal)).catch(() => say(refusal));
    else if (refusal) await say(refusal);
    if (view?.type === "home") await redrawAfterPress(intake, to.user, cardsIn(view));
  });
}

export type Submission = (
  intake: Intake,
  form: {
    actor: PersonActor;
    triggerId: string;
    metadata: string;
    answers: Press["answers"];
    press(): Promise<Press>;
  },
) => Promise<Reply>;

/** A submission of a form that points at a run. */
export function ofRun(handle: Handler): Submission {
  return async (intake, form) => handle(intake, await form.press());
}

export function handleForms(app: App, intake: Intake, handlers: Record<string, Submission>): void {
  for (const [callbackId, handle] of Object.entries(handlers)) {
    app.view(callbackId, async ({ body, ack }) => {
      const payload = payloadSchema.parse(body);
      const metadata = payload.view?.private_metadata ?? "";
      const answers = answersOf(payload);
      try {
        const form = {
          actor: personActor(payload.user.id),
          triggerId: payload.trigger_id,
          metadata,
          answers,
          press: () => pressOf(intake, payload, metadata),
        };
        const reply = (await isGenuine(intake, senderOf(payload), body))
          ? await handle(intake, form)
          : undefined;
        await (reply ? ack({ response_action: "update", view: reply.form }) : ack());
      } catch (error) {
        const sentence = sentenceFor(intake, error);
        // An error under a field leaves the form open with everything that was typed.
        const field =
          error instanceof FieldRefusal
            ? error.field
            : ["text", "prompt", "budget", "verdict"].find((name) => name in answers);
        if (!field) return ack({ response_action: "update", view: notDoneForm(sentence) });
        await ack({
          response_action: "errors",
          errors: { [field]: decodeSlackText(sentence, intake.people.knownName).replaceAll("`", "") },
        });
      }
    });
  }
}
