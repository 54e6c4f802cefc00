import type { Button, KnownBlock } from "@slack/types";
import {
  type CallRecord,
  cancelledBy,
  type Decision,
  decisionOf,
  isOpen,
  settledAs,
} from "../../run/calls/call.js";
import type { Needs } from "../../run/calls/ruling.js";
import type { Run } from "../../run/run.js";
import { ACTION, type Ref } from "../actions.js";
import { alertLine } from "../alert.js";
import { actions, button, buttonRows, code, dotted, footnote, label, safe, section } from "../blocks.js";
import { escapeText } from "../text/escape.js";
import type { Content } from "../text/limits.js";
import { codeBlocks } from "../text/tool-input.js";
import { mentions, quorums, stopWord } from "../words.js";
import { agentGoneLine } from "./config-changes.js";
import type { HeldOffer } from "./held.js";
import { askingLine } from "./pieces.js";
import { choiceButtons, questionBlocks } from "./question.js";

const REASON_CHARS = 200;
/** Slack folds a longer row into a menu. */
const ROW = { buttons: 5, chars: Infinity };

/** The card on which a person decides one call. Its blocks are few, so that ten fit in a message. */
export function requestCard(run: Run, record: CallRecord, needs: Needs, held?: HeldOffer): Content {
  const open = isOpen(record);
  const called = open && mentions(record.notifies);
  const reason = reasonOf(record);
  const lines = open
    ? [alertLine(run) ?? [], openLines(run, record, needs), forwardingLines(record)].flat()
    : [settledLine(record) + (reason ? ":" : "")];
  const target = record.question ? safe(record.question.text, REASON_CHARS) : escapeText(record.target);
  return {
    text: dotted(
      `${headline(record).replaceAll("*", "")}: ${target}`,
      called,
      !open && `${lines[0]} ${escapeText(reason ?? "")}`.trim(),
    ),
    blocks: [
      section(dotted(headline(record), called)),
      ...inputBlocks(record),
      ...footnote(lines.join("\n"), open ? held?.text : reason),
      ...buttonRows(open ? requestButtons(run, record, needs, held) : [], ROW).flatMap((row) =>
        actions(...row),
      ),
    ],
  };
}

export function headline({ label: agent, tool, server, step, question }: CallRecord): string {
  const what = code(tool) + (server ? ` on ${code(server)}` : "");
  const verb = question ? "asks" : step === "respond" ? `needs a result for ${what}` : `wants to run ${what}`;
  return `*${safe(agent)}* ${verb}`;
}

export function inputBlocks({ question, preview }: CallRecord): KnownBlock[] {
  return question ? questionBlocks(question) : codeBlocks(preview.text);
}

/** Those that it has while it is open. */
export function requestButtons(run: Run, record: CallRecord, needs: Needs, held?: HeldOffer): Button[] {
  const ref = { run: run.id, id: record.id };
  const {
    question,
    preview: { cut, masked },
  } = record;
  const viewInput =
    cut || masked ? [button("View full input", ACTION.viewInput, ref, cut ? "primary" : undefined)] : [];
  const deny = button("Deny", ACTION.deny, ref, "danger");
  if (needs.agentGone) return [deny, ...viewInput];

  const sendHeld = held?.ids.length ? heldButtons(record, { ...ref, extra: held.ids.join(",") }) : [];
  if (record.step === "respond") {
    const choices = question ? choiceButtons(question, ref) : [];
    const respond = button("Respond", ACTION.respond, ref, choices.length > 0 ? undefined : "primary");
    return [...choices, respond, ...viewInput, ...sendHeld];
  }
  const denials = [deny, button("Deny with reason", ACTION.denyWithReason, ref)];
  if (cut) return [...viewInput, ...denials, ...sendHeld];
  const always = needs.allowance ? [button("Allow for this run", ACTION.allowAlways, ref)] : [];
  return [button("Allow", ACTION.allow, ref, "primary"), ...denials, ...viewInput, ...always, ...sendHeld];
}

function heldButtons({ question, step }: CallRecord, ref: Ref): Button[] {
  if (question) return [button("Answer with this", ACTION.sendHeld, ref)];
  const asResult = step === "respond" ? [button("Send as the result", ACTION.sendHeldAsResult, ref)] : [];
  return [...asResult, button("Deny and send this", ACTION.sendHeld, ref)];
}

function openLines(run: Run, record: CallRecord, { missing, agentGone, asking }: Needs): string[] {
  if (agentGone) return [agentGoneLine(run.agent)];
  const { step, question, preview, notifies } = record;
  if (step === "respond")
    return question && preview.cut ? ["This is cut. View full input has all of it."] : [];
  // Naming people in a new post notifies them, which only the first card of a burst may do.
  const mayName =
    notifies.length > 0 &&
    missing.every(({ approvers }) => approvers.every((each) => notifies.includes(each)));
  return [
    askingLine(asking),
    preview.cut && "The input is cut. To allow it, read it to the end in View full input.",
    votesLine(run, record, missing, mayName),
  ].flatMap((line) => line || []);
}

function forwardingLines({ forwardedTo }: CallRecord): string[] {
  if (!forwardedTo) return [];
  const where =
    forwardedTo.length > 0 ? `goes to ${mentions(forwardedTo)} by DM` : "is in its approvers' Home tab";
  return [`This request ${where}, with nothing else of this conversation.`];
}

/** Who has allowed an open call and who else must. Undefined if one person's Allow is all that it takes. */
export function votesLine(
  run: Run,
  { votes }: CallRecord,
  missing: Needs["missing"],
  mayName: boolean,
): string | undefined {
  if (votes.length > 0) {
    // Where consent is asked for, a vote may be no approval.
    const verb = run.actingAs ? "Agreed to" : "Approved";
    return `${verb} by ${mentions(votes.map(({ user }) => user))} · still needs ${quorums(missing, run.requester)}`;
  }
  const approvals = Math.max(0, ...missing.map((quorum) => quorum.approvals));
  if (approvals <= 1 && missing.length <= 1) return undefined;
  return `Needs ${mayName ? quorums(missing, run.requester) : unnamed(missing, approvals)}`;
}

function unnamed(missing: Needs["missing"], approvals: number): string {
  const rules = missing.filter(({ isConsent }) => !isConsent).length;
  const approval =
    approvals > 1 ? `${approvals} approvals` : rules > 1 ? "approval under two rules" : "an approval";
  return rules < missing.length ? `${approval}, and the requester's consent` : approval;
}

/** What became of a call. The session's events have the last word over our own decision. */
export function settledLine(record: CallRecord): string {
  const stopper = cancelledBy(record);
  if (stopper) return `⏹️ Not run: cancelled by ${safe(stopper.name)}'s ${stopWord(stopper)}`;
  const [decision, outcome] = [decisionOf(record), settledAs(record)];
  if (!decision || decision.via === "stop") {
    const where = record.isRecalled ? "by someone; Switchboard has lost the record of whom" : "outside Slack";
    if (outcome === "allowed") return `✅ Allowed ${where}`;
    if (outcome === "denied") return `🚫 Denied ${where}`;
    return outcome === "answered" ? `✅ Answered ${where}` : "⏹️ Closed by the session before anyone decided";
  }
  if (tookEffect(record)) return decisionLine(decision);
  const instead = outcome === "closed" ? "Closed by the session" : `Already ${outcome} outside Slack`;
  return `⏹️ ${instead}, so the decision${decision.by.length > 0 ? ` of ${mentions(decision.by)}` : ""} had no effect`;
}

/** Whether it has a decision of ours, which the session's events do not contradict. */
export function tookEffect({ stage, step }: CallRecord): boolean {
  if (stage.kind === "open" || !stage.decision) return false;
  const expected = stage.decision.result === "allow" ? "allowed" : step === "confirm" ? "denied" : "answered";
  return stage.kind !== "settled" || (stage.outcome === expected && !stage.overtaken);
}

/** The reason or the answer that the agent gets. Literal text. */
function reasonOf(record: CallRecord): string | undefined {
  const decision = decisionOf(record);
  const isOurs = decision?.via === "stop" || decision?.via === "expiry";
  return decision?.text && !isOurs && tookEffect(record) ? label(decision.text, REASON_CHARS) : undefined;
}

function decisionLine({ result, via, by }: Decision): string {
  if (via === "expiry") return "⌛ Expired and denied: nobody decided in time";
  const who =
    via === "rule"
      ? "a rule"
      : via === "allowance"
        ? `a standing allowance from ${mentions(by)}`
        : mentions(by);
  return {
    allow: `✅ Allowed by ${who}`,
    deny: `🚫 Denied by ${who}`,
    answer: `✅ Answered by ${who}`,
    error: `⚠️ Answered with an error by ${who}`,
  }[result];
}
