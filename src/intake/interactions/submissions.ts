import type { App } from "@slack/bolt";
import { type PersonActor, personActor } from "../../operations/actor.js";
import { decodeSlackText } from "../../slack/reading/incoming-text.js";
import { type Reason, Refusal } from "../../support/errors.js";
import { notDoneForm } from "../../view/replies.js";
import { type Intake, sentenceFor } from "../context.js";

import {
  answersOf,
  type FormReply,
  type Handler,
  isGenuine,
  type Press,
  payloadSchema,
  pressOf,
  senderOf,
} from "./request.js";

/** A refusal that belongs under one field of a form. */
export class FieldRefusal extends Refusal {
  constructor(
    readonly field: string,
    reason: Reason,
  ) {
    super(reason);
  }
}

/** Shows any refusal of `read` under this field. */
export function under<T>(field: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof Refusal ? new FieldRefusal(field, error) : error;
  }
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
) => Promise<FormReply>;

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
