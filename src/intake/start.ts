import { randomBytes } from "node:crypto";
import { parseUsd } from "../config/money.js";
import { type ChannelPolicy, channelPolicy } from "../policy/channel.js";
import { stamp } from "../run/commands.js";
import type { MessageCommand, Run, SlackFile } from "../run/records.js";
import { msOf, tsOf } from "../slack/history.js";
import type { Channel } from "../slack/people.js";
import { PlainError } from "../support/errors.js";
import { code } from "../view/blocks.js";
import { mention, plural, usd } from "../view/words.js";
import {
  authorise,
  dailyCapReason,
  haltedReason,
  lookUp,
  recorded,
  refuse,
  tooLongReason,
} from "./access.js";
import type { Intake } from "./context.js";

/** The run card needs no more of the prompt. */
const PROMPT_CHARS = 10_000;

export interface StartRequest {
  user: string;
  channel: string;
  agent?: string;
  budget?: string;
  repos: string[];
  prompt: string;
  files?: SlackFile[];
  /** The thread that the run is to live in, and the message that asked for it. */
  threadTs?: string;
  ts?: string;
  responseUrl?: string;
  /** Names that only one run may start under. */
  once: string[];
}

export function agentFor(policy: ChannelPolicy, asked: string | undefined): string {
  const name = asked
    ? policy.agents.find((each) => each.toLowerCase() === asked.toLowerCase())
    : policy.agent;
  if (name) return name;
  if (policy.agents.length === 0)
    throw new PlainError("No agent may run here. Ask the operator to list one for this channel.");
  const choices = `Choose with \`--agent\`: ${policy.agents.map((each) => code(each)).join(", ")}.`;
  throw new PlainError(
    asked ? `There is no agent ${code(asked)} here. ${choices}` : `Several agents can run here. ${choices}`,
  );
}

export function budgetFor(policy: ChannelPolicy, typed: string): number {
  const cents = parseUsd(typed);
  if (cents === undefined)
    throw new PlainError(`${code(typed)} is not an amount. Give dollars, such as \`25\` or \`12.50\`.`);
  if (cents > policy.max_budget_cents)
    throw new PlainError(`The most that a run may have here is ${usd(policy.max_budget_cents)}.`);
  return cents;
}

function reposFor(known: string[], asked: string[]): string[] {
  return asked.map((name) => {
    const found = known.find((each) => each.toLowerCase() === name.toLowerCase());
    if (found) return found;
    const choices =
      known.length > 0
        ? `Choose from ${known.map((each) => code(each)).join(", ")}.`
        : "The operator has listed none.";
    throw new PlainError(`This agent has no repository ${code(name)}. ${choices}`);
  });
}

async function crowdedReason(
  { config: { limits }, directory }: Intake,
  user: string,
): Promise<string | undefined> {
  const [own, all] = await Promise.all([directory.liveCount(user), directory.liveCount()]);
  if (own >= limits.runs_per_person) {
    return `You have ${plural(own, "live run")}, which is the limit (\`limits.runs_per_person\`). Stop one from my Home tab, or wait for one to finish.`;
  }
  return all >= limits.live_runs
    ? `The workspace has ${plural(all, "live run")}, which is the limit (\`limits.live_runs\`). Try again later.`
    : undefined;
}

/** A run is never copied to a wider audience, so only a public channel's subagents move, and never outside. */
async function companionFor(
  { people }: Intake,
  policy: ChannelPolicy,
  origin: Channel,
): Promise<string | undefined> {
  const id = policy.subagent_threads;
  if (id === "here" || !origin.isPublic) return undefined;
  const companion = await people.channel(id);
  return companion?.hasBot && !companion.isShared ? id : undefined;
}

/** Records a new run, or throws the reason why not. False if it had already been started. */
export async function startRun(intake: Intake, request: StartRequest): Promise<boolean> {
  const { config, people } = intake;
  const { user, channel, prompt, threadTs, ts } = request;
  const policy = channelPolicy(config, channel);
  const subject = { channel, requester: user };
  const tooLong = tooLongReason(intake, prompt);
  if (tooLong) throw new PlainError(tooLong);

  const [person, [origin, identity]] = await Promise.all([
    authorise(intake, subject, user, "start"),
    lookUp(intake, subject, user, Promise.all([people.channel(channel), people.identity()])),
  ]);
  if (!origin) {
    throw new PlainError(
      `I cannot post here. Type \`/invite\` and ${mention(identity.user_id)} in this channel and try again, or DM me.`,
    );
  }
  if (origin.isShared && !policy.allow_shared_channels) {
    const why =
      "This channel is shared with another organisation, so runs are off here unless the operator sets `allow_shared_channels`.";
    await refuse(intake, subject, user, "start: shared channel", why);
  }

  const { agent, budgetCents } = await recorded(intake, subject, user, "start", () => ({
    agent: agentFor(policy, request.agent),
    budgetCents: request.budget === undefined ? policy.budget_cents : budgetFor(policy, request.budget),
  }));
  const { repositories = {}, overrides = {} } = config.agents[agent] ?? {};
  const repos = reposFor(Object.keys(repositories), request.repos);
  const reasons = await Promise.all([
    haltedReason(intake),
    dailyCapReason(intake),
    crowdedReason(intake, user),
  ]);
  const reason = reasons.find(Boolean);
  if (reason) await refuse(intake, { ...subject, agent }, user, `start: ${reason}`, reason);

  const message: MessageCommand = {
    ...stamp(),
    ...(ts && { at: msOf(ts) }),
    type: "message",
    author: { id: user, name: person.name },
    text: prompt,
    files: request.files ?? [],
    ts,
    threadTs,
    contextAfter: threadTs && threadTs !== ts ? "0" : undefined,
  };
  const run: Run = {
    id: randomBytes(5).toString("hex"),
    createdAt: message.at,
    workspaceUrl: identity.url,
    channel,
    startedIn: threadTs,
    companion: await lookUp(intake, subject, user, companionFor(intake, policy, origin)),
    startedBy: user,
    requester: user,
    requesterName: person.name,
    agent,
    prompt: prompt.slice(0, PROMPT_CHARS),
    budgetCents,
    repos,
    overrides: Object.keys(overrides),
    responseUrl: request.responseUrl,
    summary: { status: "starting", costCents: 0, budgetCents, workflows: [] },
    heard: threadTs ? { [threadTs]: ts ?? tsOf(message.at) } : {},
    allowances: [],
    subagents: {},
  };
  const audit = [{ action: "start" as const, who: user, outcome: `budget ${usd(budgetCents)}` }];
  return intake.transactions.create(run, { put: [message], audit }, request.once);
}

/** Lets only one run follow another in a thread, however many people ask at once. */
export function threadClaim(channel: string, threadTs: string, previousRun = ""): string {
  return `thread:${channel}:${threadTs}:${previousRun}`;
}
