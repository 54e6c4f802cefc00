import { z } from "zod";
import { authorise } from "../../operations/access.js";
import type { PersonActor } from "../../operations/actor.js";
import { settingsIn } from "../../operations/place.js";
import { typedBudgetFor } from "../../operations/starting/run-options.js";
import { freeThreadClaim, type StartRequest, startRun } from "../../operations/starting/start-run.js";
import { Refusal } from "../../support/errors.js";
import { PICK_RUNBOOK, runForm } from "../../view/forms/run-form.js";
import { START } from "../../view/refusals/refusals.js";
import { typedText } from "../commands/command-line.js";
import type { Intake } from "../context.js";
import { withTypedLinks } from "../messages/incoming.js";
import type { Handler, Invocation, Reply } from "./interaction.js";
import { checkFlags, pickedRunbook, prefill, readAnswers } from "./prefill.js";

const metadataSchema = z.object({
  channel: z.string(),
  threadTs: z.string().optional(),
  /** The ts of the message that the shortcut was used on. */
  subject: z.string().optional(),
  responseUrl: z.string().optional(),
  repos: z.array(z.string()).default([]),
  runbook: z.string().optional(),
});

export async function openRunForm(
  intake: Intake,
  actor: PersonActor,
  request: Omit<StartRequest, "prompt" | "once"> & { prompt?: string; subject?: string },
): Promise<Reply> {
  const { channel, budget } = request;
  const [settings] = await Promise.all([
    settingsIn(intake, channel),
    authorise(intake, { channel, requester: actor.id }, actor, "start"),
  ]);
  checkFlags(intake.config, settings, request);
  const budgetCents = budget === undefined ? undefined : typedBudgetFor(settings, budget);
  const form = runForm({
    ...prefill(intake.config, settings, { ...request, budgetCents }, PICK_RUNBOOK),
    metadata: JSON.stringify(metadataSchema.parse(request)),
    onMessage: !!request.threadTs,
  });
  return { form };
}

export const pickRunbook: Handler = (intake, press) =>
  openRunForm(intake, press.actor, {
    ...metadataSchema.parse(JSON.parse(press.view?.metadata ?? "")),
    runbook: pickedRunbook(press),
  });

export const submitRunForm: Handler = async (intake, { actor, view, value, answers }) => {
  const { subject, ...target } = metadataSchema.parse(JSON.parse(value));
  const asked = readAnswers(intake.config, await settingsIn(intake, target.channel), target.runbook, answers);
  // A form stays open if its answer is lost, and may then be submitted again.
  const once = target.threadTs
    ? [await freeThreadClaim(intake, target.channel, target.threadTs)]
    : [`start:${view?.id}`];
  const quoted = await withTypedLinks(intake, typedText(asked), { subject });
  const run = await startRun(intake, actor, { ...target, ...asked, budget: answers.budget, quoted, once });
  if (!run && target.threadTs) throw new Refusal(START.threadHasRun);
  return undefined;
};

export const runOnMessage: Handler<Invocation> = async (intake, from) => {
  const { actor, channel, responseUrl, messageTs: subject = "", threadTs = subject } = from;
  await freeThreadClaim(intake, channel, threadTs);
  return openRunForm(intake, actor, { channel, threadTs, subject, responseUrl, repos: [] });
};
