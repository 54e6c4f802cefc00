import { explain, isRefusal } from "../../agents/errors.js";
import { loadRoster } from "../../agents/roster.js";
import { admit } from "../../operations/access.js";
import { endedReason } from "../../operations/change-run.js";
import { settingsIn } from "../../operations/place.js";
import { recheckRun } from "../../operations/recheck.js";
import { startRun } from "../../operations/starting/start-run.js";
import { closeRun, stopRun } from "../../operations/steering/stop.js";
import { takeOver } from "../../operations/steering/take-over.js";
import { awaitsPerson } from "../../run/calls/call.js";
import { hasLiveWork } from "../../run/choose-run.js";
import { PRIORITY } from "../../run/delivery.js";
import { withNames } from "../../slack/reading/names.js";
import { Refusal } from "../../support/errors.js";
import { strayFlagHint } from "../../view/message-notices.js";
import { type Line, lines, runEntry, runLine } from "../../view/overview.js";
import { COMMAND } from "../../view/refusals/refusals.js";
import {
  acceptedLine,
  agentLines,
  discreetRunLine,
  NO_AGENTS,
  NO_RUNS,
  statusLines,
  unreadAgentLine,
} from "../../view/replies.js";
import type { Intake } from "../context.js";
import { confirmClose } from "../interactions/close.js";
import type { Handler, Invocation, Reply, Verb } from "../interactions/interaction.js";
import { openRunForm } from "../interactions/run-form.js";
import { withTypedLinks } from "../messages/incoming.js";
import { parseRunArguments, strayFlag, typedText } from "./command-line.js";
import { chosenRun, runsHere } from "./named-run.js";
import { searchRuns } from "./search.js";

const LISTED = { runs: 10, requests: 10 };
/** A command has three seconds in all, and the lookup of permissions comes after this. */
const NAMES_WAIT_MS = 500;

type Command = Handler<Invocation>;

function saying(all: Line[]): Reply {
  return { say: [lines(all)] };
}

const run: Command = async (intake, { actor, channel, value, triggerId, messageTs, responseUrl }) => {
  const parsed = await withNames(intake.people, (names) => parseRunArguments(value, names), NAMES_WAIT_MS);
  if ("problem" in parsed) throw new Refusal(COMMAND.badFlag(parsed.problem));
  const request = { ...parsed, channel, responseUrl };
  if (!parsed.prompt.trim() && !parsed.params) return openRunForm(intake, actor, request);
  await startRun(intake, actor, {
    ...request,
    quoted: await withTypedLinks(intake, typedText(parsed)),
    // However often an offer to run some words is pressed, they run once.
    once: [messageTs ? `start:${channel}:${messageTs}` : `start:${triggerId}`],
  });
  const flag = strayFlag(parsed.prompt);
  return flag ? saying([strayFlagHint(flag)]) : undefined;
};

const list: Command = async (intake, invocation) => {
  await admit(intake, invocation.channel, invocation.actor.id);
  if (invocation.value.trim()) return { after: () => searchRuns(intake, invocation).then(saying) };
  const runs = (await runsHere(intake, invocation.channel)).slice(0, LISTED.runs);
  return saying(runs.length > 0 ? runs.map(runEntry) : [NO_RUNS]);
};

const status: Command = async (intake, invocation) => {
  await admit(intake, invocation.channel, invocation.actor.id);
  const chosen = await chosenRun(intake, "status", invocation);
  async function describe(): Promise<Line[]> {
    const snapshot = await recheckRun(intake, chosen.snapshot);
    const { run, calls } = snapshot;
    if (!chosen.isVisible) return [discreetRunLine(snapshot)];
    const waiting = [...calls.values()].filter(awaitsPerson).slice(0, LISTED.requests);
    const line = run.channel === invocation.channel ? runEntry(snapshot) : runLine(snapshot);
    return statusLines(line, endedReason(run)?.sentence, waiting);
  }
  return { after: () => describe().then(saying) };
};

const CONTROLS = { stop: stopRun, close: closeRun, takeover: takeOver };

function control(verb: keyof typeof CONTROLS): Command {
  return async (intake, invocation) => {
    const chosen = await chosenRun(intake, verb, invocation);
    if (verb === "close" && hasLiveWork(chosen.snapshot)) return confirmClose(intake, chosen, invocation);
    const { run } = chosen.snapshot;
    await CONTROLS[verb](intake, run, invocation.actor);
    return saying([acceptedLine(verb, run)]);
  };
}

async function describeAgent(
  { agents, config }: Intake,
  name: string,
  isDefault: boolean,
): Promise<string[]> {
  const agent = config.agents[name];
  if (!agent) return [];
  const listed = { name, isDefault, isPinned: !!agent.version, repos: Object.keys(agent.repositories) };
  try {
    const { summary, description } = await agents.read({ priority: PRIORITY.answer }, () =>
      loadRoster(agents.client, agent),
    );
    return agentLines(listed, summary, description);
  } catch (error) {
    return [unreadAgentLine(listed, isRefusal(error) ? explain(error) : undefined)];
  }
}

const agents: Command = async (intake, invocation) => {
  await admit(intake, invocation.channel, invocation.actor.id);
  const policy = await settingsIn(intake, invocation.channel);
  if (policy.agents.length === 0) return saying([NO_AGENTS]);
  const describe = (name: string): Promise<string[]> => describeAgent(intake, name, name === policy.agent);
  return { after: async () => saying((await Promise.all(policy.agents.map(describe))).flat()) };
};

export const VERBS: Record<string, Verb> = {
  run: { handle: run, handsBack: true },
  list: { handle: list },
  status: { handle: status },
  agents: { handle: agents },
  stop: { handle: control("stop") },
  close: { handle: control("close") },
  takeover: { handle: control("takeover") },
};
