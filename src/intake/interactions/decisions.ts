import { authoriseAmong } from "../../operations/access.js";
import {
  type CallToDecide,
  checkChoice,
  decideCall,
  decideWithHeldReplies,
  explainObjection,
  findCall,
} from "../../operations/deciding/decide.js";
import { whoMayDecide, whoMaySeeInput } from "../../policy/access.js";
import {
  type AllowedFrom,
  type Choice,
  needsConfirming,
  objectionTo,
  WAYS_TO_ALLOW,
} from "../../policy/decide.js";
import type { Person } from "../../policy/people.js";
import { termsOf } from "../../policy/terms.js";
import { awaitsPerson, type CallRecord } from "../../run/calls/call.js";
import type { Run } from "../../run/run.js";
import { Refusal } from "../../support/errors.js";
import {
  denyForm,
  fullInputForm,
  REVIEW_CALLS,
  type ReviewRow,
  resolvedForm,
  respondForm,
  reviewForm,
} from "../../view/forms/decisions.js";
import { DECISION } from "../../view/refusals/objections.js";
import { DECIDE_ON_CARD, partialReviewForm } from "../../view/replies.js";
import { inputAsMessages } from "../../view/slow-slack.js";
import { codeBlocks, describeInput, inputPages, type Pages } from "../../view/text/tool-input.js";
import type { Intake } from "../context.js";
import type { Reply } from "./interaction.js";
import type { RunHandler, RunPress } from "./run-press.js";

function pressedCall(intake: Intake, { snapshot, actor, ref }: RunPress): Promise<CallToDecide> {
  return findCall(intake, snapshot, actor, ref.id);
}

function choosing(choose: (press: RunPress, record: CallRecord) => Choice): RunHandler {
  return async (intake, press) => {
    const call = await pressedCall(intake, press);
    await decideCall(intake, call, choose(press, call.record));
    return undefined;
  };
}

/** Opens a form, unless submitting it could only be refused. */
function opening(form: typeof denyForm, choice: Choice): RunHandler {
  return async (intake, press) => {
    const call = await pressedCall(intake, press);
    await checkChoice(intake, call, choice);
    return { form: form(call.run, call.record) };
  };
}

/** Asks first if the run's alert has resolved, unless the answer could only be refused. */
async function allowOrConfirm(intake: Intake, call: CallToDecide, from: AllowedFrom): Promise<Reply> {
  const choice: Choice = { result: "allow", from };
  if (!needsConfirming(call.run, choice)) return void (await decideCall(intake, call, choice));
  await checkChoice(intake, call, choice);
  return { form: resolvedForm(call.run, call.record, from) };
}

function allowing(from: AllowedFrom): RunHandler {
  return async (intake, press) => allowOrConfirm(intake, await pressedCall(intake, press), from);
}

export const allow = allowing("card");
export const allowAlways = allowing("allowance");
export const allowResolved = choosing(({ ref }) => ({
  result: "allow",
  from: WAYS_TO_ALLOW.find((way) => way === ref.extra) ?? "card",
  knowsResolved: true,
}));
export const deny = choosing(({ answers }) => ({ result: "deny", text: answers.text }));
export const respond = choosing(({ answers }) => ({
  result: answers.error ? "error" : "answer",
  text: answers.text,
}));
export const openDenyForm = opening(denyForm, { result: "deny", text: "a reason" });
export const openRespondForm = opening(respondForm, { result: "answer" });

export const choose = choosing(({ ref }, { question }) => {
  const text = question?.choices[Number(ref.extra)];
  if (text === undefined) throw new Refusal(DECISION.unknownChoice);
  return { result: "answer", text };
});

function sendingHeld(resultOf: (record: CallRecord) => "deny" | "answer"): RunHandler {
  return async (intake, press) => {
    const call = await pressedCall(intake, press);
    const ids = press.ref.extra.split(",");
    await decideWithHeldReplies(intake, call, { ids, result: resultOf(call.record) });
    return undefined;
  };
}

export const sendHeld = sendingHeld(({ question }) => (question ? "answer" : "deny"));
export const sendHeldAsResult = sendingHeld(() => "answer");

async function pagesOf({ store }: Intake, { run, record }: CallToDecide): Promise<Pages> {
  const input = await store.input(run.id, record.call);
  if (input === undefined) throw new Refusal(DECISION.inputGone);
  return inputPages(record.tool, input);
}

export const viewInput: RunHandler = async (intake, press) => {
  const call = await pressedCall(intake, press);
  const { run, record, terms, person } = call;
  await authoriseAmong(intake, run, person.id, whoMaySeeInput(intake.config, run, record), "seeInput");
  const pages = await pagesOf(intake, call);
  const page = Math.min(Math.max(0, Number(press.ref.extra) || 0), pages.length - 1);
  const choice: Choice = { result: "allow", from: "full-input" };
  const mayAllow = !objectionTo(intake.config, run, record, terms, person, choice);
  return {
    form: fullInputForm(run, record, pages, page, mayAllow),
    instead: () => inputAsMessages(record.tool, pages),
  };
};

export const allowFullInput: RunHandler = async (intake, press) => {
  const call = await pressedCall(intake, press);
  const isLastPage = Number(press.ref.extra) === (await pagesOf(intake, call)).length - 1;
  return allowOrConfirm(intake, call, isLastPage ? "full-input" : "card");
};

async function reviewRow(
  { config, store }: Intake,
  run: Run,
  record: CallRecord,
  person: Person,
): Promise<ReviewRow> {
  const terms = termsOf(config, run, record);
  const objection = objectionTo(config, run, record, terms, person, { result: "allow", from: "review" });
  if (!objection) {
    const whole = describeInput(record.tool, await store.input(run.id, record.call));
    // A mask can make a long input short. The form has one block for it, which must show its end.
    return { record, input: codeBlocks(whole).length > 1 ? record.preview.text : whole };
  }
  const unavailable =
    objection === "not-offered"
      ? DECIDE_ON_CARD
      : explainObjection(objection, { run, record, terms, person }).sentence;
  return { record, input: record.preview.text, unavailable };
}

export const openReview: RunHandler = async (intake, { actor, snapshot: { run, calls } }) => {
  const waiting = [...calls.values()].filter(awaitsPerson);
  if (waiting.length === 0) throw new Refusal(DECISION.nothingWaiting);
  const person = await authoriseAmong(
    intake,
    run,
    actor.id,
    whoMayDecide(intake.config, run, waiting),
    "review",
  );
  const rows = waiting.slice(0, REVIEW_CALLS).map((record) => reviewRow(intake, run, record, person));
  return { form: reviewForm(run, await Promise.all(rows), waiting.length - rows.length) };
};

/** Settles the ticked calls and no others: one that arrived after the form opened has no box in it. */
export const submitReview: RunHandler = async (intake, { actor, snapshot, answers }) => {
  const { verdict, ...boxes } = answers;
  const ticked = Object.keys(boxes).filter((id) => boxes[id]);
  if (ticked.length === 0) throw new Refusal(DECISION.nothingTicked);
  const choice: Choice = verdict === "allow" ? { result: "allow", from: "review" } : { result: "deny" };

  const refused: { record: CallRecord; sentence: string }[] = [];
  for (const call of await Promise.all(ticked.map((id) => findCall(intake, snapshot, actor, id)))) {
    await decideCall(intake, call, choice).catch((error) => {
      if (!(error instanceof Refusal)) throw error;
      refused.push({ record: call.record, sentence: error.sentence });
    });
  }
  return refused.length > 0 ? { form: partialReviewForm(ticked.length, refused) } : undefined;
};
