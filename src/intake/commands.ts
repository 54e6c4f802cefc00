import type { App } from "@slack/bolt";
import { explain, isRefusal } from "../agents/errors.js";
import { loadRoster } from "../agents/roster.js";
import { channelPolicy } from "../policy/channel.js";
import { admitted } from "../policy/people.js";
import type { Snapshot } from "../run/change.js";
import { PRIORITY } from "../run/delivery.js";
import { awaitsPerson } from "../run/records.js";
import { decodeSlackText } from "../slack/incoming-text.js";
import { handBack, tellPrivately } from "../slack/privately.js";
import { PlainError } from "../support/errors.js";
import { code, dotted, safe } from "../view/blocks.js";
import { HELP, lines, runLine } from "../view/overview.js";
import { headline } from "../view/request.js";
import { notAdmitted, personFor } from "./access.js";
import { parseCommand, parseRunArguments } from "./command-line.js";
import { type Intake, sentenceFor } from "./context.js";
import { closeRun, stopRun, takeOver } from "./controls.js";
import { isGenuine } from "./interactions.js";
import { openRunForm } from "./run-form.js";
import { startRun } from "./start.js";

const LISTED = { runs: 10, requests: 10, searched: 50 };

interface Invocation {
  user: string;
  channel: string;
  rest: string;
  triggerId: string;
  responseUrl: string;
}

/** Lines for the person's eyes only; or a function that gives them, if the ack should not wait for it. */
type Answer = string[] | (() => Promise<string[]>);
type Verb = (intake: Intake, invocation: Invocation) => Promise<Answer>;

const run: Verb = async (intake, { user, channel, rest, triggerId, responseUrl }) => {
  const parsed = parseRunArguments(rest);
  if ("problem" in parsed) throw new PlainError(parsed.problem);
  if (parsed.prompt.trim()) await startRun(intake, { ...parsed, user, channel, responseUrl, once: [] });
  else await openRunForm(intake, { ...parsed, user, channel, responseUrl }, triggerId);
  return [];
};

async function admit(intake: Intake, { user, channel }: Invocation): Promise<void> {
  const person = await personFor(intake, { channel }, user, []);
  if (!admitted(channelPolicy(intake.config, channel), person)) throw new PlainError(notAdmitted(person));
}

async function runsHere({ store, directory }: Intake, channel: string): Promise<Snapshot[]> {
  return store.readAll(await directory.ofChannel(channel, LISTED.searched));
}

/** The run with the given id, or the only one here that could be meant. */
async function chosenRun(intake: Intake, { user, channel, rest }: Invocation): Promise<Snapshot> {
  const id = rest.replace(/[`*\s]/g, "").toLowerCase();
  if (id) {
    const found = await intake.store.read(id);
    const person = await personFor(intake, { channel }, user, intake.config.admins);
    const isAdmin = [user, ...person.groups].some((each) => intake.config.admins.includes(each));
    if (found && (found.run.channel === channel || found.run.requester === user || isAdmin)) return found;
    throw new PlainError(`There is no run ${code(id)} here. \`/agent list\` shows the ids.`);
  }
  const open = (await runsHere(intake, channel)).filter(({ run }) => !run.ended);
  const busy = open.filter(({ run }) => run.summary.status !== "done");
  const [only, ...others] = busy.length > 0 ? busy : open;
  if (!only) throw new PlainError("There is no open run in this channel.");
  if (others.length === 0) return only;
  const choices = [only, ...others].slice(0, LISTED.runs / 2).map(({ run }) => runLine(run));
  throw new PlainError(
    ["There are several runs here. Add the id of the one you mean:", ...choices].join("\n"),
  );
}

const list: Verb = async (intake, invocation) => {
  await admit(intake, invocation);
  const runs = (await runsHere(intake, invocation.channel)).slice(0, LISTED.runs);
  return runs.length > 0
    ? runs.map(({ run }) => runLine(run))
    : ["No runs here yet. Start one with `/agent run <prompt>`."];
};

const status: Verb = async (intake, invocation) => {
  await admit(intake, invocation);
  const { run, calls } = await chosenRun(intake, invocation);
  const waiting = [...calls.values()].filter(awaitsPerson).slice(0, LISTED.requests);
  return [
    runLine(run),
    ...(run.ended ? [run.ended] : []),
    ...waiting.map((record) => `✋ ${headline(record)}`),
  ];
};

function onRun(act: typeof stopRun, said: string): Verb {
  return async (intake, invocation) => {
    const { run } = await chosenRun(intake, invocation);
    await act(intake, run, invocation.user);
    return [`${said} ${code(run.id)}. Its thread will say what happened.`];
  };
}

async function describeAgent(
  { agents, config }: Intake,
  name: string,
  isDefault: boolean,
): Promise<string[]> {
  const title = `${code(name)}${isDefault ? " (default)" : ""}`;
  const agent = config.agents[name];
  if (!agent) return [];
  try {
    const { summary } = await agents.read({ priority: PRIORITY.answer }, () =>
      loadRoster(agents.client, agent),
    );
    const version = `version ${summary.version}${agent.version ? ", pinned" : ""}`;
    const repos = Object.keys(agent.repositories).map((repo) => code(repo));
    return [
      dotted(
        `${title}  *${safe(summary.name)}*`,
        safe(summary.model),
        version,
        repos.length > 0 && `repositories ${repos.join(", ")}`,
      ),
      ...summary.members.map(({ name, model, version, kind }) =>
        dotted(
          `    • ${safe(name)}${kind === "self" ? " (self)" : ""}`,
          safe(model),
          version !== undefined && `version ${version}`,
        ),
      ),
    ];
  } catch (error) {
    return [
      `${title}  ${isRefusal(error) ? safe(explain(error), 300) : "Anthropic did not answer. Try again."}`,
    ];
  }
}

const agents: Verb = async (intake, invocation) => {
  await admit(intake, invocation);
  const policy = channelPolicy(intake.config, invocation.channel);
  if (policy.agents.length === 0) return ["No agent may run here."];
  return async () =>
    (
      await Promise.all(policy.agents.map((name) => describeAgent(intake, name, name === policy.agent)))
    ).flat();
};

const VERBS = new Map<string, Verb>(
  Object.entries({
    run,
    list,
    status,
    agents,
    stop: onRun(stopRun, "Stopping run"),
    close: onRun(closeRun, "Closing run"),
    takeover: onRun(takeOver, "You have taken over run"),
  }),
);

export function handleCommands(app: App, intake: Intake): void {
  // Any name, so that a workspace where `/agent` is taken can choose another in the manifest.
  app.command(/^\//, async ({ command, ack }) => {
    const { user_id: user, channel_id: channel, trigger_id: triggerId, response_url: responseUrl } = command;
    const { verb, rest } = parseCommand(command.text);
    const to = { user, channel, responseUrl };
    if (verb === "" || verb === "help") return ack(lines([HELP]));

    let answer: Answer = [];
    try {
      const handle = VERBS.get(verb);
      if (!handle)
        throw new PlainError(
          `There is no ${code(verb)} command. To start a run, begin with \`/agent run\`.\n\n${HELP}`,
        );
      if (await isGenuine(intake, { user, triggerId }, command)) {
        answer = await handle(intake, { user, channel, rest, triggerId, responseUrl });
      }
    } catch (error) {
      await ack();
      const typed = verb === "run" ? rest : VERBS.has(verb) ? "" : command.text;
      return tellPrivately(intake.slack, to, handBack(sentenceFor(intake, error), decodeSlackText(typed)));
    }
    await ack();
    const said = typeof answer === "function" ? await answer() : answer;
    if (said.length > 0) await tellPrivately(intake.slack, to, [lines(said)]);
  });
}
