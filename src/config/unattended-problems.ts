/** What a person would be told at `/agent run` must be said at load of a run that starts at night. */
import { channelSections } from "./channels.js";
import { type Problem, suggestion } from "./problems.js";
import { isRubricName } from "./rubrics.js";
import type { RunOptions } from "./run-options.js";
import { findRunbook, withOptionsOf } from "./runbook.js";
import { taskProblems } from "./runbook-problems.js";
import { type Config, DEFAULT_MAX_BUDGET_CENTS, type Rule } from "./schema.js";
import { type RunSource, runSources } from "./unattended.js";

export function unattendedProblems(config: Config): Problem[] {
  const under = (owner: Problem["path"], problems: Problem[]): Problem[] =>
    problems.map(({ path, message }) => ({ path: [...owner, ...path], message }));
  return [
    ...runSources(config).flatMap((source) =>
      under(["channels", source.channel, ...source.path], problemsOf(config, source)),
    ),
    ...Object.entries(config.runbooks).flatMap(([name, runbook]) =>
      under(["runbooks", name], [...rubricProblems(config, runbook), ...repoProblems(config, runbook)]),
    ),
  ];
}

function problemsOf(config: Config, source: RunSource): Problem[] {
  const { task } = source;
  const wrong = task ? taskProblems(config, task) : [];
  if (wrong.length > 0) return wrong;
  const runbook = findRunbook(config.runbooks, task?.runbook ?? "");
  const options = withOptionsOf(runbook, source.options);
  const policy = { ...config.defaults, ...config.channels[source.channel] };
  const allowed = policy.agents ?? Object.keys(config.agents);
  const usual = allowed.length === 1 ? allowed[0] : allowed.find((name) => name === policy.agent);
  const { agent = usual } = options;
  const { budget_cents: budgetCents = 0 } = source.options;
  if (!agent) return [{ path: [], message: "needs an agent, since the channel has no default one" }];
  if (runbook?.agent && !allowed.includes(runbook.agent))
    return [{ path: ["runbook"], message: `is for the agent ${runbook.agent}, which may not run here` }];
  if (!allowed.includes(agent))
    return [{ path: ["agent"], message: "is not among the agents that may run here" }];

  const problems = [...rubricProblems(config, options), ...repoProblems(config, { ...options, agent })];
  const maxCents = policy.max_budget_cents ?? Math.max(DEFAULT_MAX_BUDGET_CENTS, policy.budget_cents);
  if (budgetCents > maxCents)
    problems.push({
      path: ["budget_usd"],
      message: `is above the channel's max_budget_usd (${maxCents / 100})`,
    });
  const undecided = source.hasRequester ? undefined : whyNobodyDecides(config, source.channel, agent);
  if (undecided) problems.push({ path: [], message: `starts runs without a requester, so ${undecided}` });
  return problems;
}

function repoProblems({ agents }: Config, { agent, repos = [] }: RunOptions): Problem[] {
  const holders = Object.entries(agents).filter(([name]) => !agent || name === agent);
  const known = holders.flatMap(([, { repositories }]) => Object.keys(repositories));
  return repos
    .filter((repo) => !known.some((name) => name.toLowerCase() === repo.toLowerCase()))
    .map((repo) => ({
      path: ["repos"],
      message: `names ${repo}, which is not among ${agent ?? "any agent"}'s repositories.${suggestion(repo, known)}`,
    }));
}

function rubricProblems({ rubrics, limits }: Config, { rubric, attempts }: RunOptions): Problem[] {
  if (!rubric) return attempts ? [{ path: ["attempts"], message: "goes only with rubric" }] : [];
  if (rubric.length > limits.message_chars)
    return [
      { path: ["rubric"], message: "is longer than limits.message_chars. Put it in a file, under rubrics." },
    ];
  const names = Object.keys(rubrics);
  if (!isRubricName(rubric) || names.some((name) => name.toLowerCase() === rubric.toLowerCase())) return [];
  return [
    { path: ["rubric"], message: `names ${rubric}, which is not under rubrics.${suggestion(rubric, names)}` },
  ];
}

export function whyNobodyDecides(config: Config, channel: string, agent: string): string | undefined {
  const own = channelSections(config)[channel];
  const approvers = own?.approvers ?? config.defaults.approvers;
  if (!namesEnough(approvers, 1))
    return "nobody could decide their calls. Add a user or a user group to the channel's approvers.";
  const lists = [
    labelled(config.agents[agent]?.rules, `agents.${agent}`),
    [...labelled(own?.rules, `channels.${channel}`), ...labelled(config.defaults.rules, "defaults")],
  ];
  const stuck = lists
    .flatMap((rules) =>
      rules.filter((rule, index) => !rules.slice(0, index).some((first) => hides(first, rule))),
    )
    .find((rule) => !namesEnough(rule.approvers ?? approvers, rule.approvals ?? 1));
  return (
    stuck && `nobody could allow the calls under ${stuck.label}. Give it more approvers than the requester.`
  );
}

function labelled(rules: Rule[] | undefined, owner: string): (Rule & { label: string })[] {
  return (rules ?? []).map((rule, index) => ({ ...rule, label: `${owner}.rules[${index}]` }));
}

/** Whether an earlier rule that asks takes every call of a later one, as a channel's may do to a default. */
function hides(first: Rule, later: Rule): boolean {
  const isNarrow = ["server", "agent", "commands", "read_only", "input"].some((key) => key in first);
  return !isNarrow && !first.allow && (first.tool === "*" || first.tool === later.tool);
}

/** A group's size is not known at load, so it is taken to be large enough. `doctor` counts it. */
function namesEnough(people: string[], needed: number): boolean {
  const others = new Set(people.filter((entry) => entry !== "requester"));
  return others.size >= needed || [...others].some((entry) => entry === "members" || entry.startsWith("S"));
}
