import type { App } from "@slack/bolt";
import { z } from "zod";
import { authorise } from "../../operations/access.js";
import { type PersonActor, personActor } from "../../operations/actor.js";
import { rubricFor } from "../../operations/starting/rubric.js";
import { agentFor, reposFor, typedBudgetFor } from "../../operations/starting/run-options.js";
import { freeThreadClaim, type StartRequest, startRun } from "../../operations/starting/start-run.js";
import { channelPolicy } from "../../policy/channel.js";
import { tellPrivately } from "../../slack/privately.js";
import { Refusal } from "../../support/errors.js";
import { SHORTCUT } from "../../view/actions.js";
import { runForm } from "../../view/forms/forms.js";
import { handBack } from "../../view/hand-back.js";
import { START } from "../../view/refusals/refusals.js";
import { RUBRIC } from "../../view/refusals/rubrics.js";
import { LIMITS } from "../../view/text/limits.js";
import { type Intake, sentenceFor } from "../context.js";
import { alongWith } from "../messages/incoming.js";
import { openForm } from "./form-opener.js";
import { isGenuine } from "./request.js";
import { type Submission, under } from "./submissions.js";

const metadataSchema = z.object({
  channel: z.string(),
  threadTs: z.string().optional(),
  /** The ts of the message that the shortcut was used on. */
  subject: z.string().optional(),
  responseUrl: z.string().optional(),
  repos: z.array(z.string()),
});

const shortcutSchema = z.object({
  user: z.object({ id: z.string() }),
  channel: z.object({ id: z.string() }),
  message: z.object({ ts: z.string(), thread_ts: z.string().optional() }),
  trigger_id: z.string(),
  response_url: z.string(),
});

export async function openRunForm(
  intake: Intake,
  actor: PersonActor,
  request: Omit<StartRequest, "prompt" | "once"> & { subject?: string },
  triggerId: string,
): Promise<void> {
  const { channel } = request;
  const policy = channelPolicy(intake.config, channel);
  await authorise(intake, { channel, requester: actor.id }, actor, "start");
  // The form can change the agent, but not the repositories.
  const offered = policy.agents.flatMap((name) =>
    Object.keys(intake.config.agents[name]?.repositories ?? {}),
  );
  reposFor([...new Set(offered)], request.repos ?? []);
  rubricFor(intake.config, request);
  const { rubric, attempts } = request;
  if (rubric && rubric.length > LIMITS.inputChars) throw new Refusal(RUBRIC.tooLong(LIMITS.inputChars));
  const form = runForm({
    rubrics: Object.keys(intake.config.rubrics),
    rubric,
    attempts,
    agents: policy.agents,
    agent: agentFor(policy, request.agent ?? policy.agent ?? policy.agents[0]),
    budgetCents: typedBudgetFor(policy, request.budget),
    metadata: JSON.stringify(metadataSchema.parse(request)),
    onMessage: !!request.threadTs,
  });
  await openForm(intake, triggerId, form);
}

export const submitRunForm: Submission = async (intake, { actor, triggerId, metadata, answers }) => {
  const { subject, ...target } = metadataSchema.parse(JSON.parse(metadata));
  const { agent, prompt = "", budget = "", rubric, attempts } = answers;
  if (!prompt.trim()) throw new Refusal(START.noPrompt);
  under("budget", () => typedBudgetFor(channelPolicy(intake.config, target.channel), budget));
  under("rubric", () => rubricFor(intake.config, { rubric }));
  under("attempts", () => rubricFor(intake.config, { rubric, attempts }));
  const once = target.threadTs
    ? [await freeThreadClaim(intake, target.channel, target.threadTs)]
    : [`start:${triggerId}`];
  const along = await alongWith(intake, prompt, { subject });
  const run = await startRun(intake, actor, {
    ...target,
    agent,
    prompt,
    budget,
    rubric,
    attempts,
    along,
    once,
  });
  if (!run && target.threadTs) throw new Refusal(START.threadHasRun);
  return undefined;
};

export function handleShortcut(app: App, intake: Intake): void {
  app.shortcut(SHORTCUT, async ({ body, ack }) => {
    const { trigger_id: triggerId, response_url: responseUrl, message, ...from } = shortcutSchema.parse(body);
    const [user, channel, threadTs] = [from.user.id, from.channel.id, message.thread_ts ?? message.ts];
    await ack();
    try {
      if (!(await isGenuine(intake, { user, triggerId }, body))) return;
      await freeThreadClaim(intake, channel, threadTs);
      await openRunForm(
        intake,
        personActor(user),
        { channel, threadTs, subject: message.ts, responseUrl, repos: [] },
        triggerId,
      );
    } catch (error) {
      await tellPrivately(intake.slack, { user, channel, responseUrl }, handBack(sentenceFor(intake, error)));
    }
  });
}
