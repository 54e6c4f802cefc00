import type { App } from "@slack/bolt";
import { z } from "zod";
import { channelPolicy } from "../policy/channel.js";
import { handBack, tellPrivately } from "../slack/privately.js";
import { PlainError } from "../support/errors.js";
import { SHORTCUT } from "../view/actions.js";
import { runForm } from "../view/forms.js";
import { authorise } from "./access.js";
import { type Intake, sentenceFor } from "./context.js";
import { FieldError, isGenuine, openForm, type Submission } from "./interactions.js";
import { agentFor, budgetFor, type StartRequest, startRun, threadClaim } from "./start.js";

const originSchema = z.object({
  channel: z.string(),
  threadTs: z.string().optional(),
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
  request: Omit<StartRequest, "prompt" | "once">,
  triggerId: string,
): Promise<void> {
  const { user, channel } = request;
  const policy = channelPolicy(intake.config, channel);
  await authorise(intake, { channel, requester: user }, user, "start");
  const form = runForm({
    agents: policy.agents,
    agent: agentFor(policy, request.agent ?? policy.agent ?? policy.agents[0]),
    budgetCents: request.budget === undefined ? policy.budget_cents : budgetFor(policy, request.budget),
    metadata: JSON.stringify(originSchema.parse(request)),
    onMessage: !!request.threadTs,
  });
  await openForm(intake, triggerId, form);
}

/** The claim for a new run in this thread, if no open run lives there. */
async function vacancy({ directory, store }: Intake, channel: string, threadTs: string): Promise<string> {
  const pointer = await directory.pointer(channel, threadTs);
  const resident = pointer && (await store.read(pointer.run));
  if (resident && !resident.run.ended) throw new PlainError(OCCUPIED);
  return threadClaim(channel, threadTs, pointer?.run);
}

const OCCUPIED = "This thread already has a run. Mention me in the thread to go on with it.";

export const submitRunForm: Submission = async (intake, { user, metadata, answers }) => {
  const origin = originSchema.parse(JSON.parse(metadata));
  const { agent, prompt = "", budget = "" } = answers;
  if (!prompt.trim()) throw new PlainError("Say what the agent should do.");
  try {
    budgetFor(channelPolicy(intake.config, origin.channel), budget);
  } catch (error) {
    throw new FieldError("budget", error as PlainError);
  }
  const once = origin.threadTs ? [await vacancy(intake, origin.channel, origin.threadTs)] : [];
  if (!(await startRun(intake, { ...origin, user, agent, prompt, budget, once })))
    throw new PlainError(OCCUPIED);
  return undefined;
};

export function handleShortcut(app: App, intake: Intake): void {
  app.shortcut(SHORTCUT, async ({ body, ack }) => {
    const { trigger_id: triggerId, response_url: responseUrl, message, ...from } = shortcutSchema.parse(body);
    const [user, channel, threadTs] = [from.user.id, from.channel.id, message.thread_ts ?? message.ts];
    await ack();
    try {
      if (!(await isGenuine(intake, { user, triggerId }, body))) return;
      await vacancy(intake, channel, threadTs);
      await openRunForm(intake, { user, channel, threadTs, responseUrl, repos: [] }, triggerId);
    } catch (error) {
      await tellPrivately(intake.slack, { user, channel, responseUrl }, handBack(sentenceFor(intake, error)));
    }
  });
}
