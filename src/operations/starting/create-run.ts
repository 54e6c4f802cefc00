import { randomBytes } from "node:crypto";
import type { OutsideSession } from "../../config/outside-session.js";
import type { Values } from "../../config/runbook.js";
import { budgetToReserve } from "../../policy/caps.js";
import { type ChannelPolicy, isBarredAsShared, type Place } from "../../policy/channel.js";
import type { ChannelSettings } from "../../policy/channel-settings.js";
import { fileToolsOf } from "../../policy/file-tools.js";
import type { Adoption } from "../../run/adoption.js";
import type { Author, PersonAuthor } from "../../run/author.js";
import { type MessageCommand, queuedMessage, type SlackFile } from "../../run/messages/message.js";
import type { QuotedContext } from "../../run/messages/quoted-context.js";
import { type Origin, originName, type Provenance, type Run } from "../../run/run.js";
import type { Channel } from "../../slack/directory/people.js";
import { msOf, tsOf } from "../../slack/history.js";
import { Refusal } from "../../support/errors.js";
import { dotted, label } from "../../view/blocks.js";
import { START } from "../../view/refusals/refusals.js";
import { usd } from "../../view/words.js";
import { audited, lookUp, refuse } from "../access.js";
import { actingAsFor, authoriseAgent } from "../acting-as.js";
import { settingsIn } from "../place.js";
import { requireWholeStore } from "../recovery/after-loss.js";
import { admitWork } from "../reserving.js";
import type { Services } from "../services.js";
import { checkRunbooksAuthor, ownersInstructions, withTask } from "./owners-words.js";
import { type RubricOptions, rubricFor } from "./rubric.js";
import { agentFor, budgetFor, reposFor, tooLongReason } from "./run-options.js";

/** The run card needs no more of the prompt. */
const PROMPT_CHARS = 10_000;
const TOPIC_CHARS = 100;

export interface RunSpec extends RubricOptions {
  channel: string;
  /** Empty with a runbook. */
  prompt: string;
  runbook?: string;
  params?: Values;
  /** Shown before a prompt that is the same for many runs, to tell them apart. The agent is not sent it. */
  topic?: string;
  /** The person behind the run, if there is one. The caller has authorised them. */
  requester?: PersonAuthor;
  /** Default: the requester's. */
  timezone?: string;
  /** Default: the channel's. */
  agent?: string;
  budgetCents?: number;
  repos?: string[];
  files?: SlackFile[];
  /** What is quoted with the prompt. */
  quoted?: QuotedContext;
  /** The thread that the run is to live in, and the message that asked for it. */
  threadTs?: string;
  ts?: string;
  /** When that message was edited, if it is the edit that asks. */
  editedTs?: string;
  responseUrl?: string;
  /** A session that exists. It keeps its own budget, and is not sent the prompt. */
  adopts?: { session: OutsideSession; adoption: Adoption };
  /** Names that only one run may start under. */
  once: string[];
}

type Options = Pick<Run, "actingAs" | "agent" | "budgetCents" | "repos" | "overrides">;
type Placement = Place & Pick<Run, "workspaceUrl" | "companion">;

/**
 * The one way to start a run, so the channel's settings, the limits, the halt and the audit hold for every origin.
 * Returns the run, or undefined if one of the `once` names was taken.
 */
export async function createRun(
  services: Services,
  origin: Origin,
  asked: RunSpec,
): Promise<Run | undefined> {
  const settings = await settingsIn(services, asked.channel);
  const spec = await withTask(services, settings, origin, asked);
  const tooLong = tooLongReason(services, spec.prompt);
  if (tooLong) throw new Refusal(tooLong);
  const rubric = rubricFor(services.config, spec);
  const who = spec.requester?.id ?? originName(origin);
  const placement = await placementFor(services, settings, who);
  const options = await optionsFor(services, settings, spec, who);
  const actingAs = await accessFor(services, origin, spec, options.agent);
  await checkRunbooksAuthor(services, settings, spec.runbook, { ...options, actingAs });
  const message = firstMessage(
    spec,
    spec.requester ?? { kind: "origin", name: originName(origin) },
    services.clock.now(),
  );
  const fresh = newRun(origin, spec, message, { ...placement, ...options, actingAs });
  const run = spec.adopts
    ? adopting(fresh, spec.adopts)
    : {
        ...fresh,
        briefing: {
          ...(await briefingFor(services, spec)),
          ownersInstructions: await ownersInstructions(services, settings, fresh),
        },
      };
  return commitRun(services, run, who, spec.adopts ? [] : [{ ...message, rubric }], spec.once);
}

/** Reserves its budget in the commit that creates it, and looks for room again if another run took it first. */
async function commitRun(
  services: Services,
  draft: Run,
  who: string,
  put: MessageCommand[],
  once: string[],
): Promise<Run | undefined> {
  const { config, directory, transactions } = services;
  const { id: _, ...unborn } = draft;
  for (;;) {
    if (draft.origin.kind !== "person" && draft.adoption?.via !== "attach") await requireWholeStore(services);
    const grant = await admitWork(services, unborn, budgetToReserve(config, draft, draft.budgetCents));
    if ("refusal" in grant) {
      // The same request may have come twice, and have taken the last of the room itself.
      if ((await Promise.all(once.map(directory.taken))).includes(true)) return undefined;
      const { channel, agent } = draft;
      return refuse(services, { channel, agent }, who, `start: ${grant.refusal.sentence}`, grant.refusal);
    }
    // An adopted session has its budget already, and its owner lowers that.
    const budgetCents = draft.adoption ? draft.budgetCents : grant.budgetCents;
    const run = { ...draft, ...grant.change.run, budgetCents, summary: { ...draft.summary, budgetCents } };
    const budget = Number.isFinite(budgetCents) ? `budget ${usd(budgetCents)}` : "no budget";
    const outcome = `${budget}${run.origin.kind === "person" ? "" : ` (${originName(run.origin)})`}`;
    const audit = [{ action: "start" as const, who, outcome }];
    const result = await transactions.create(run, { ...grant.change, put, audit }, once);
    if (result !== "stale") return result === "done" ? run : undefined;
  }
}

/** Refuses a channel in which no run can start. */
export async function placementFor(
  services: Services,
  policy: ChannelSettings,
  who: string,
): Promise<Placement> {
  const { people } = services;
  const { channel } = policy.place;
  const subject = { channel };
  const lookups = Promise.all([people.channel(channel), people.identity()]);
  const [found, identity] = await lookUp(services, subject, who, lookups);
  if (!found) throw new Refusal(START.cannotPost(identity.user_id));
  if (isBarredAsShared(policy, found))
    await refuse(services, subject, who, "start: shared channel", START.sharedChannel);
  const companion = await lookUp(services, subject, who, companionFor(services, policy, found));
  return { workspaceUrl: identity.url, channelName: found.name, ...policy.place, companion };
}

/** A run is never copied to a wider audience, so only a public channel's subagents move, and never outside. */
async function companionFor(
  { people }: Services,
  policy: ChannelPolicy,
  channel: Channel,
): Promise<string | undefined> {
  const id = policy.subagent_threads;
  if (id === "here" || !channel.isPublic) return undefined;
  const companion = await people.channel(id);
  return companion?.hasBot && !companion.isShared ? id : undefined;
}

async function optionsFor(
  services: Services,
  policy: ChannelPolicy,
  spec: RunSpec,
  who: string,
): Promise<Options> {
  const { agent, budgetCents } = await audited(services, { channel: spec.channel }, who, "start", () => ({
    agent: agentFor(policy, spec.agent),
    budgetCents: budgetFor(policy, spec.budgetCents),
  }));
  const { repositories = {}, overrides = {} } = services.config.agents[agent] ?? {};
  const repos = reposFor(Object.keys(repositories), spec.repos ?? []);
  return { agent, budgetCents, repos, overrides: Object.keys(overrides) };
}

/** The agent's `starters` hold for every origin, but only a run that is started by hand acts as its requester. */
async function accessFor(
  services: Services,
  origin: Origin,
  { channel, requester }: RunSpec,
  agent: string,
): Promise<Run["actingAs"]> {
  if (!requester) return undefined;
  await authoriseAgent(services, { channel, agent }, requester.id);
  return origin.kind === "person" ? actingAsFor(services, { channel, agent }, requester.id) : undefined;
}

async function briefingFor(
  services: Services,
  { channel, requester, timezone }: RunSpec,
): Promise<Run["briefing"]> {
  if (timezone || !requester) return { timezone };
  const user = await lookUp(services, { channel }, requester.id, services.people.user(requester.id));
  return { timezone: user.timezone };
}

function firstMessage(
  { prompt, files = [], quoted, ts, editedTs = ts, threadTs }: RunSpec,
  author: Author,
  now: number,
): MessageCommand {
  return {
    ...queuedMessage(author, prompt, editedTs ? msOf(editedTs) : now),
    files,
    quoted,
    ts,
    threadTs,
    contextAfter: threadTs && threadTs !== editedTs ? "0" : undefined,
  };
}

function newRun(origin: Origin, spec: RunSpec, message: MessageCommand, settings: Placement & Options): Run {
  const { channel, requester, threadTs, ts, editedTs = ts } = spec;
  if (origin.kind === "person" && !requester) throw new Error("A person's run needs a requester");
  const provenance = { origin, requester: requester?.id } as Provenance;
  return {
    ...settings,
    id: randomBytes(5).toString("hex"),
    ...provenance,
    phase: { kind: "starting" },
    once: spec.once,
    createdAt: message.at,
    channel,
    startedIn: threadTs,
    startedBy: requester?.id,
    requesterName: requester?.name,
    prompt: dotted(spec.topic && label(spec.topic, TOPIC_CHARS), spec.prompt).slice(0, PROMPT_CHARS),
    runbook: spec.runbook,
    responseUrl: spec.responseUrl,
    summary: { status: "starting", costCents: 0, budgetCents: settings.budgetCents, workflows: [] },
    heard: threadTs ? { [threadTs]: editedTs ?? tsOf(message.at) } : {},
    allowances: [],
    subagents: {},
  };
}

/** The config's repositories and overrides go only into sessions that are created here. */
function adopting(run: Run, { session, adoption }: NonNullable<RunSpec["adopts"]>): Run {
  const { agentName, agentVersion, budgetCents, costCents } = session;
  return {
    ...run,
    adoption,
    phase: { kind: "open", session: session.id },
    agentName,
    agentVersion,
    budgetCents,
    repos: [],
    overrides: [],
    fileTools: session.lineup && fileToolsOf(session.lineup),
    writableStores: session.memoryStores.filter(({ isWritable }) => isWritable).map(({ id }) => id),
    summary: { ...run.summary, budgetCents, costCents },
  };
}
