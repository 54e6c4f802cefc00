import { channelPolicy } from "../policy/channel.js";
import { type Choice, decide, type Objection, objectionTo } from "../policy/decide.js";
import type { Person } from "../policy/people.js";
import { peopleIn, stillNeeded, type Terms, termsOf } from "../policy/terms.js";
import type { Change, Snapshot } from "../run/change.js";
import { awaitsPerson, type CallRecord, heldReplies, type Run } from "../run/records.js";
import { MAIN } from "../session/state.js";
import { PlainError } from "../support/errors.js";
import { agentGoneLine } from "../view/agent-gone.js";
import {
  denyForm,
  fullInputForm,
  noticeForm,
  REVIEW_CALLS,
  type ReviewRow,
  respondForm,
  reviewForm,
} from "../view/forms.js";
import { headline, settledLine } from "../view/request.js";
import { codeBlocks, describeInput, inputPages } from "../view/text/tool-input.js";
import { people as listed, quorums } from "../view/words.js";
import { authoriseAmong, notAdmitted, personFor, refuse } from "./access.js";
import { EXPIRED, type Intake } from "./context.js";
import type { Handler, Press } from "./interactions.js";

interface Case {
  run: Run;
  record: CallRecord;
  terms: Terms;
  person: Person;
}

/** Finds the stored call that a press names, and the person, with the groups that its rule asks about. */
async function caseOf(intake: Intake, { user, snapshot }: Press, id: string): Promise<Case> {
  const { run } = snapshot;
  const record = await intake.store.record(snapshot, id);
  if (!record)
    return refuse(
      intake,
      run,
      user,
      `a call that is not this run's (${id})`,
      "That request is not part of this run, so nothing was done.",
    );
  const terms = termsOf(intake.config, run, record);
  return { run, record, terms, person: await personFor(intake, run, user, peopleIn(terms), record) };
}

function sentence(objection: Objection, { run, record, terms, person }: Case): string {
  const needed = `It needs ${quorums(stillNeeded(terms, record.votes, run), run.requester)}.`;
  const only = `Only ${listed(peopleIn(terms), run.requester)} can decide this.`;
  return {
    settled: `This is already settled. ${settledLine(record)}`,
    "not-admitted": `${notAdmitted(person)} ${only}`,
    "not-approver": only,
    "own-run": `You cannot approve this in your own run. ${needed}`,
    voted: `You have already approved this, and one person counts once. ${needed}`,
    unread: "The input is cut, so it can be allowed only from the last page of View full input.",
    "agent-gone": agentGoneLine(run.agent),
    "not-offered": "This call's rule does not let it be decided that way.",
  }[objection];
}

/** Records one person's choice in a single step with its audit entries. Returns the objection, if there is one. */
async function cast(
  intake: Intake,
  found: Case,
  choice: Choice,
  also?: (snapshot: Snapshot) => Change,
): Promise<string | undefined> {
  const result = await intake.transactions.update(found.run.id, async (snapshot) => {
    const { run } = snapshot;
    const record = (await intake.store.record(snapshot, found.record.id)) ?? found.record;
    const { change, terms, objection } = decide(intake.config, run, record, found.person, choice, Date.now());
    if (!objection) return { change: { ...also?.(snapshot), ...change } };
    // A refusal changes nothing, so it need not wake the run.
    await Promise.all((change.audit ?? []).map((entry) => intake.store.audit(run, entry)));
    return { tell: sentence(objection, { ...found, run, record, terms }) };
  });
  return result ? result.tell : EXPIRED;
}

function choosing(choose: (press: Press, record: CallRecord) => Choice): Handler {
  return async (intake, press) => {
    const found = await caseOf(intake, press, press.ref.id);
    const objection = await cast(intake, found, choose(press, found.record));
    if (objection) throw new PlainError(objection);
    return undefined;
  };
}

/** Opens a form, unless submitting it could only be refused. */
function opening(form: typeof denyForm, choice: Choice): Handler {
  return async (intake, press) => {
    const found = await caseOf(intake, press, press.ref.id);
    const { run, record, terms, person } = found;
    const objection = objectionTo(intake.config, run, record, terms, person, choice);
    if (!objection) return { form: form(run, record) };
    await intake.store.audit(run, {
      action: "refusal",
      who: person.id,
      outcome: `${choice.result}: ${objection}`,
      rule: terms.rule,
      record,
    });
    throw new PlainError(sentence(objection, found));
  };
}

export const allow = choosing(() => ({ result: "allow", from: "card" }));
export const allowAlways = choosing(() => ({ result: "allow", from: "allowance" }));
export const deny = choosing(({ answers }) => ({ result: "deny", text: answers.text }));
export const respond = choosing(({ answers }) => ({
  result: answers.error ? "error" : "answer",
  text: answers.text,
}));
export const openDenyForm = opening(denyForm, { result: "deny" });
export const openRespondForm = opening(respondForm, { result: "answer" });

export const choose = choosing(({ ref }, { question }) => {
  const text = question?.choices[Number(ref.extra)];
  if (text === undefined) throw new PlainError("That is not one of this question's choices.");
  return { result: "answer", text };
});

/** The held reply goes as the denial's reason, so the agent reads it before it does anything else. */
export const sendHeld: Handler = async (intake, press) => {
  const found = await caseOf(intake, press, press.ref.id);
  const isTheirs = ({ author }: { author: { id: string } }): boolean => author.id === press.user;
  const all = heldReplies(press.snapshot.inbox);
  const reply = all.filter(isTheirs).find(({ id }) => id === press.ref.extra) ?? all.findLast(isTheirs);
  if (!reply)
    throw new PlainError(
      all.length > 0
        ? "Only the author of the held reply can send it this way."
        : "That reply is no longer held.",
    );

  // A reason cannot carry files or context, and a subagent's does not reach the coordinator. Those are sent as well.
  const isWhole =
    found.record.thread === MAIN &&
    reply.files.length === 0 &&
    reply.contextAfter === undefined &&
    !reply.about;
  const choice: Choice = { result: found.record.question ? "answer" : "deny", text: reply.text };
  const objection = await cast(intake, found, choice, ({ inbox }) => {
    const now = heldReplies(inbox).find(({ id }) => id === reply.id);
    if (!now) throw new PlainError("That reply is no longer held.");
    return isWhole ? { put: [{ ...now, carriedBy: found.record.id }] } : {};
  });
  if (objection) throw new PlainError(objection);
  return undefined;
};

async function pagesOf({ store }: Intake, { run, record }: Case): Promise<string[]> {
  return inputPages(record.tool, await store.input(run.id, record.call));
}

export const viewInput: Handler = async (intake, press) => {
  const found = await caseOf(intake, press, press.ref.id);
  const { run, record, terms, person } = found;
  const readers = new Set([
    "requester",
    ...channelPolicy(intake.config, run.channel).approvers,
    ...peopleIn(terms),
  ]);
  await authoriseAmong(intake, run, press.user, [...readers], "see the full input");
  const pages = await pagesOf(intake, found);
  const page = Math.min(Math.max(0, Number(press.ref.extra) || 0), pages.length - 1);
  const mayAllow = !objectionTo(intake.config, run, record, terms, person, {
    result: "allow",
    from: "full-input",
  });
  return { form: fullInputForm(run, record, pages, page, mayAllow) };
};

export const allowFullInput: Handler = async (intake, press) => {
  const found = await caseOf(intake, press, press.ref.id);
  const isLastPage = Number(press.ref.extra) === (await pagesOf(intake, found)).length - 1;
  const objection = await cast(intake, found, { result: "allow", from: isLastPage ? "full-input" : "card" });
  if (objection) throw new PlainError(objection);
  return undefined;
};

export const openReview: Handler = async (intake, press) => {
  const { run, calls } = press.snapshot;
  const waiting = [...calls.values()].filter(awaitsPerson);
  if (waiting.length === 0) throw new PlainError("Nothing is waiting any more.");
  const deciders = new Set(waiting.flatMap((record) => peopleIn(termsOf(intake.config, run, record))));
  const person = await authoriseAmong(intake, run, press.user, [...deciders], "review these");

  const rows = waiting.slice(0, REVIEW_CALLS).map(async (record): Promise<ReviewRow> => {
    const terms = termsOf(intake.config, run, record);
    const objection = objectionTo(intake.config, run, record, terms, person, {
      result: "allow",
      from: "review",
    });
    if (!objection) {
      const whole = describeInput(record.tool, await intake.store.input(run.id, record.call));
      // A mask can make a long input short. The form has one block for it, which must show its end.
      return { record, input: codeBlocks(whole).length > 1 ? record.preview.text : whole };
    }
    const unavailable =
      objection === "not-offered"
        ? "Decide this one on its own card."
        : sentence(objection, { run, record, terms, person });
    return { record, input: record.preview.text, unavailable };
  });
  return { form: reviewForm(run, await Promise.all(rows), waiting.length - rows.length) };
};

/** Settles the ticked calls and no others: one that arrived after the form opened has no box in it. */
export const submitReview: Handler = async (intake, press) => {
  const { verdict, ...boxes } = press.answers;
  const ticked = Object.keys(boxes).filter((id) => boxes[id]);
  if (ticked.length === 0) throw new PlainError("Tick at least one call.");
  const choice: Choice = verdict === "allow" ? { result: "allow", from: "review" } : { result: "deny" };

  const cases = await Promise.all(ticked.map((id) => caseOf(intake, press, id)));
  const objections: string[] = [];
  for (const found of cases) {
    const objection = await cast(intake, found, choice);
    if (objection) objections.push(`${headline(found.record)}: ${objection}`);
  }
  if (objections.length === 0) return undefined;
  const done = `${cases.length - objections.length} of ${cases.length} were recorded. The rest were not:`;
  return { form: noticeForm("Review", [done, ...objections].join("\n")) };
};
