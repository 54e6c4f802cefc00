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
import { actions, button, buttonRows, code, dotted, mrkdwnText, plain, safe, section } from "../blocks.js";
import { escapeText } from "../text/escape.js";
import { type Content, LIMITS } from "../text/limits.js";
import { codeBlocks } from "../text/tool-input.js";
import { mentions, quorums } from "../words.js";
import { agentGoneLine } from "./agent-gone.js";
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
  const lines = open ? openLines(run, record, needs) : [settledLine(record)];
  const target = record.question ? safe(record.question.text, REASON_CHARS) : escapeText(record.target);
  return {
    text: dotted(`${headline(record).replaceAll("*", "")}: ${target}`, called, !open && lines[0]),
    blocks: [
      section(dotted(headline(record), called)),
      ...inputBlocks(record),
      ...footnotes(lines, open ? held : undefined),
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

/** The held replies are plain text, since mrkdwn would show other words than the button sends. */
function footnotes(lines: string[], held: HeldOffer | undefined): KnownBlock[] {
  const elements = [
    ...(lines.length > 0 ? [mrkdwnText(lines.join("\n"))] : []),
    ...(held ? [{ ...plain(held.text, LIMITS.sectionChars), emoji: false }] : []),
  ];
  return elements.length > 0 ? [{ type: "context", elements }] : [];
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
  const lines: string[] = [];
  if (record.step !== "respond") {
    const approvals = Math.max(0, ...missing.map((quorum) => quorum.approvals));
    const cause = askingLine(asking.pieces, asking.fields);
    if (cause) lines.push(cause);
    if (record.preview.cut)
      lines.push("The input is cut. To allow it, read it to the end in View full input.");
    if (record.votes.length > 0) {
      const voters = mentions(record.votes.map((vote) => vote.user));
      // Where consent is asked for, a vote may be no approval.
      const verb = run.actingAs ? "Agreed to" : "Approved";
      lines.push(`${verb} by ${voters} · still needs ${quorums(missing, run.requester)}`);
    } else if (approvals > 1 || missing.length > 1) {
      // Naming people in a new post notifies them, which only the first card of a burst may do.
      const names =
        record.notifies.length > 0 &&
        missing.every(({ approvers }) => approvers.every((entry) => record.notifies.includes(entry)));
      lines.push(`Needs ${names ? quorums(missing, run.requester) : unnamed(missing, approvals)}`);
    }
  }
  return lines;
}

function unnamed(missing: Needs["missing"], approvals: number): string {
  const rules = missing.filter(({ isConsent }) => !isConsent).length;
  const approval =
    approvals > 1 ? `${approvals} approvals` : rules > 1 ? "approval under two rules" : "an approval";
  return rules < missing.length ? `${approval}, and the requester's consent` : approval;
}

/** What became of a call. The session's events have the last word over our own decision. */
export function settledLine(record: CallRecord): string {
  const { stage, step } = record;
  const stopper = cancelledBy(record);
  if (stopper) return `⏹️ Not run: cancelled by ${safe(stopper.name)}'s Stop`;
  const [decision, outcome] = [decisionOf(record), settledAs(record)];
  const overtaken = stage.kind === "settled" && stage.overtaken;
  if (!decision || decision.via === "stop") {
    if (outcome === "allowed") return "✅ Allowed outside Slack";
    if (outcome === "denied") return "🚫 Denied outside Slack";
    return outcome === "answered"
      ? "✅ Answered outside Slack"
      : "⏹️ Closed by the session before anyone decided";
  }
  const expected = decision.result === "allow" ? "allowed" : step === "confirm" ? "denied" : "answered";
  if (!outcome || (outcome === expected && !overtaken)) return decisionLine(decision);
  const instead = outcome === "closed" ? "Closed by the session" : `Already ${outcome} outside Slack`;
  return `⏹️ ${instead}, so the decision${decision.by.length > 0 ? ` of ${mentions(decision.by)}` : ""} had no effect`;
}

function decisionLine({ result, via, by, text }: Decision): string {
  const reason = text ? `: ${safe(text, REASON_CHARS)}` : "";
  if (via === "expiry") return "⌛ Expired and denied: nobody decided in time";
  const who =
    via === "rule"
      ? "a rule"
      : via === "allowance"
        ? `a standing allowance from ${mentions(by)}`
        : mentions(by);
  return {
    allow: `✅ Allowed by ${who}`,
    deny: `🚫 Denied by ${who}${reason}`,
    answer: `✅ Answered by ${who}${reason}`,
    error: `⚠️ Answered with an error by ${who}${reason}`,
  }[result];
}
