import { z } from "zod";
import { timeZoneProblem } from "../../config/time-zone.js";
import { parseRunArguments, typedText } from "../../intake/commands/command-line.js";
import type { Intake } from "../../intake/context.js";
import type { Button, Handler, Invocation, Reply } from "../../intake/interactions/interaction.js";
import { recipientOf, under } from "../../intake/interactions/interaction.js";
import { checkFlags, pickedRunbook, prefill, readAnswers } from "../../intake/interactions/prefill.js";
import { admit, lookUp } from "../../operations/access.js";
import { settingsIn } from "../../operations/place.js";
import { findName, typedBudgetFor } from "../../operations/starting/run-options.js";
import { type Asked, withRunbook } from "../../operations/starting/runbook.js";
import { type Recipient, tryToTell } from "../../slack/privately.js";
import { Refusal } from "../../support/errors.js";
import { COMMAND } from "../../view/refusals/refusals.js";
import { LIMITS } from "../../view/text/limits.js";
import type { Schedule } from "./model/schedule.js";
import {
  authoriseScheduling,
  checkCron,
  listSchedules,
  manageSchedule,
  ownSchedule,
  saveSchedule,
} from "./operations.js";
import { answersFor, cronOf } from "./presets.js";
import { PICK_RUNBOOK, scheduledForm, scheduleForm } from "./view/form.js";
import { actionOf, managedLine, redrawnList, type ScheduleVerb, scheduleList } from "./view/messages.js";
import { SCHEDULE } from "./view/refusals.js";

const metadataSchema = z.object({
  channel: z.string(),
  timezone: z.string(),
  repos: z.array(z.string()).optional(),
  runbook: z.string().optional(),
  /** The schedule that is being edited, and how to reach the list in which Edit was pressed. */
  edits: z.string().optional(),
  responseUrl: z.string().optional(),
});

type Metadata = z.output<typeof metadataSchema>;

async function formFor(
  intake: Intake,
  metadata: Metadata,
  asked: Asked,
  times?: Record<string, string>,
): Promise<Reply> {
  const settings = await settingsIn(intake, metadata.channel);
  const form = scheduleForm({
    ...prefill(intake.config, settings, asked, PICK_RUNBOOK),
    metadata: JSON.stringify({ ...metadata, repos: asked.repos, runbook: asked.runbook }),
    timezone: metadata.timezone,
    isEdit: !!metadata.edits,
    times,
  });
  return { form };
}

/** `/agent schedule`. What follows the word fills the form, as it would start a run after `/agent run`. */
export const openScheduleForm: Handler<Invocation> = async (intake, { actor, channel, value }) => {
  await authoriseScheduling(intake, actor, channel);
  const typed = parseRunArguments(value, intake.people.knownName);
  if ("problem" in typed) throw new Refusal(COMMAND.badFlag(typed.problem));
  if (typedText(typed).trim().length > LIMITS.inputChars)
    throw new Refusal(SCHEDULE.tooLong(LIMITS.inputChars));
  const settings = await settingsIn(intake, channel);
  checkFlags(intake.config, settings, typed);
  if (typed.params || typed.prompt.trim()) withRunbook(settings, typed);
  const budgetCents = typed.budget === undefined ? undefined : typedBudgetFor(settings, typed.budget);
  const { timezone: own } = await lookUp(intake, { channel }, actor.id, intake.people.user(actor.id));
  const timezone = own && !timeZoneProblem(own) ? own : "UTC";
  return formFor(intake, { channel, timezone }, { ...typed, budgetCents });
};

const openEditForm: Handler = async (intake, { actor, channel: pressedIn, value: edits, responseUrl }) => {
  const { channel, cron, timezone, prompt, options } = await ownSchedule(intake, actor, edits, pressedIn);
  const settings = await settingsIn(intake, channel);
  // What it names may have gone, which is a reason to edit it.
  const agent = findName(settings.agents, options.agent ?? "");
  const runbook = findName(Object.keys(settings.runbooks), options.runbook ?? "");
  const known = Object.keys(intake.config.agents[agent ?? ""]?.repositories ?? {});
  const repos = options.repos?.filter((repo) => findName(known, repo));
  const asked = { ...options, prompt, agent, runbook, repos };
  return formFor(intake, { channel, timezone, edits, responseUrl }, asked, answersFor(cron));
};

const pickRunbook: Handler = async (intake, press) => {
  const metadata = metadataSchema.parse(JSON.parse(press.view?.metadata ?? ""));
  await admit(intake, metadata.channel, press.actor.id);
  return formFor(intake, metadata, { repos: metadata.repos, runbook: pickedRunbook(press) }, press.answers);
};

export const showSchedules: Handler<Invocation> = async (intake, { actor, channel }) => ({
  say: scheduleList(await listSchedules(intake, actor.id, channel)),
});

export const submitScheduleForm: Handler = async (intake, { actor, triggerId, value, answers }) => {
  const { channel, timezone, repos, runbook, edits, responseUrl } = metadataSchema.parse(JSON.parse(value));
  const cron = cronOf(answers);
  under(answers.repeat === "cron" ? "cron" : "repeat", () => checkCron(intake, cron));
  const settings = await settingsIn(intake, channel);
  const { prompt, ...options } = readAnswers(intake.config, settings, runbook, answers);
  const request = { channel, cron, timezone, prompt, options: { ...options, repos } };
  const saved = await saveSchedule(intake, actor, request, edits ? { edits } : { once: triggerId });
  const to = { user: actor.id, channel, responseUrl };
  return {
    form: scheduledForm(saved),
    after: edits ? () => redraw(intake, to, saved, managedLine(saved, "edit")) : undefined,
  };
};

/** Replaces the list that was pressed, so that it does not go on showing what is no longer so. */
async function redraw(
  intake: Intake,
  to: Recipient,
  pressed: Schedule | undefined,
  outcome: string,
): Promise<undefined> {
  const all = await listSchedules(intake, to.user, to.channel ?? "");
  await tryToTell(intake, { ...to, replaces: true }, [redrawnList(all, pressed, outcome)]);
}

function managing(verb: ScheduleVerb): Handler {
  return async (intake, press) => {
    const { actor, value: id, channel } = press;
    const schedule = await manageSchedule(intake, actor, { verb, id, channel });
    const outcome = schedule ? managedLine(schedule, verb) : SCHEDULE.gone.sentence;
    return { after: () => redraw(intake, recipientOf(press), schedule, outcome) };
  };
}

export const scheduleButtons: Record<string, Button> = {
  [actionOf("run")]: { handle: managing("run") },
  [actionOf("pause")]: { handle: managing("pause") },
  [actionOf("resume")]: { handle: managing("resume") },
  [actionOf("delete")]: { handle: managing("delete") },
  [actionOf("edit")]: { handle: openEditForm, opensForm: true },
  [PICK_RUNBOOK]: { handle: pickRunbook },
};
