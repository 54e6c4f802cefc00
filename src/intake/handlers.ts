import { authorise } from "../operations/access.js";
import type { PersonActor } from "../operations/actor.js";
import { revokeAllowance } from "../operations/deciding/revoke.js";
import { authoriseRaise, raiseBudget } from "../operations/steering/raise.js";
import { controlSubagent, stopWorkflow } from "../operations/steering/stop.js";
import { tryAgain } from "../operations/steering/try-again.js";
import { wakeNow } from "../operations/waiting/wake-now.js";
import { channelPolicy } from "../policy/channel.js";
import type { Run } from "../run/run.js";
import { ACTION, type Action, FORM, SHORTCUT } from "../view/actions.js";
import { archiveForm, raiseForm } from "../view/forms/controls.js";
import { VERBS } from "./commands/commands.js";
import { HELP } from "./commands/help.js";
import type { Intake } from "./context.js";
import { pressClose, submitClose } from "./interactions/close.js";
import * as calls from "./interactions/decisions.js";
import { openDetails } from "./interactions/details.js";
import { pressStop, singly } from "./interactions/double-press.js";
import { submitReason, voteDown, voteUp } from "./interactions/feedback.js";
import type { Button } from "./interactions/interaction.js";
import { letIn } from "./interactions/let-in.js";
import { runOnMessage, submitRunForm } from "./interactions/run-form.js";
import { ofCall, ofRun, type RunHandler } from "./interactions/run-press.js";
import { chooseRun } from "./interactions/which-run.js";
import type { IntakeParts } from "./parts.js";

function acting(handle: RunHandler, of = ofRun): Button {
  return { handle: of(handle) };
}

function opening(handle: RunHandler, of = ofRun): Button {
  return { handle: of(handle), opensForm: true };
}

/** A button that names one thing in its run. It shows nothing, since the run's own messages will. */
function calling(
  operation: (intake: Intake, run: Run, actor: PersonActor, id: string) => Promise<void>,
): Button {
  return acting(
    async (intake, { snapshot, actor, ref }) => void (await operation(intake, snapshot.run, actor, ref.id)),
  );
}

const revoke: RunHandler = async (intake, { snapshot, actor, ref }) =>
  void (await revokeAllowance(intake, snapshot, actor, ref.id));

const submitRaise: RunHandler = async (intake, { snapshot, actor, answers }) =>
  void (await raiseBudget(intake, snapshot.run, actor, answers.budget ?? ""));

const openArchiveForm: RunHandler = async (intake, { actor, ref, snapshot: { run } }) => {
  await authorise(intake, run, actor, "stop");
  return { form: archiveForm(run, ref.id) };
};

const openRaiseForm: RunHandler = async (intake, { actor, snapshot: { run } }) => {
  await authoriseRaise(intake, run, actor);
  return { form: raiseForm(run, channelPolicy(intake.config, run).max_budget_cents) };
};

function onSubagent(type: "stop-thread" | "archive-thread", confirmed?: boolean): RunHandler {
  return async (intake, { snapshot, actor, ref }) =>
    void (await controlSubagent(intake, snapshot.run, actor, { type, thread: ref.id, confirmed }));
}

/** A run's card has a Transcript button too, which the feature of that name answers. */
const BUTTONS: Record<Exclude<Action, typeof ACTION.transcript>, Button> = {
  [ACTION.allow]: acting(calls.allow, ofCall),
  [ACTION.allowAlways]: acting(calls.allowAlways),
  [ACTION.deny]: acting(calls.deny, ofCall),
  [ACTION.denyWithReason]: opening(calls.openDenyForm, ofCall),
  [ACTION.sendHeld]: acting(calls.sendHeld),
  [ACTION.sendHeldAsResult]: acting(calls.sendHeldAsResult),
  [ACTION.respond]: opening(calls.openRespondForm, ofCall),
  [ACTION.choose]: acting(calls.choose, ofCall),
  [ACTION.viewInput]: opening(calls.viewInput, ofCall),
  [ACTION.turnPage]: acting(calls.viewInput, ofCall),
  [ACTION.review]: opening(calls.openReview),
  [ACTION.details]: opening(openDetails),
  [ACTION.raise]: opening(openRaiseForm),
  [ACTION.letIn]: acting(letIn),
  [ACTION.whichRun]: { handle: chooseRun },
  [ACTION.voteUp]: acting(voteUp),
  [ACTION.voteDown]: opening(voteDown),
  [ACTION.revoke]: acting(revoke),
  [ACTION.stop]: acting(pressStop),
  [ACTION.close]: opening(pressClose),
  [ACTION.wake]: calling(wakeNow),
  [ACTION.tryAgain]: calling(tryAgain),
  [ACTION.stopThread]: acting(singly(ACTION.stopThread, onSubagent("stop-thread"))),
  [ACTION.archiveThread]: acting(singly(ACTION.archiveThread, onSubagent("archive-thread"))),
  [ACTION.confirmArchive]: opening(openArchiveForm),
  [ACTION.stopWorkflow]: calling(stopWorkflow),
};

/** The engine's own commands, buttons and forms, in the shape in which a feature gives its own. */
export const RUN_HANDLERS: IntakeParts = {
  verbs: VERBS,
  help: HELP,
  shortcuts: { [SHORTCUT]: runOnMessage },
  buttons: BUTTONS,
  forms: {
    [FORM.run]: submitRunForm,
    [FORM.close]: submitClose,
    [FORM.feedback]: ofRun(submitReason),
    [FORM.deny]: ofCall(calls.deny),
    [FORM.respond]: ofCall(calls.respond),
    [FORM.fullInput]: ofCall(calls.allowFullInput),
    [FORM.allowResolved]: ofRun(calls.allowResolved),
    [FORM.review]: ofRun(calls.submitReview),
    [FORM.archive]: ofRun(onSubagent("archive-thread", true)),
    [FORM.raise]: ofRun(submitRaise),
  },
};
