import type { Button, KnownBlock } from "@slack/types";
import { type CallRecord, type Decision, decisionOf, isOpen, settledAs } from "../run/call.js";
import type { MessageCommand } from "../run/message.js";
import type { Needs } from "../run/ruling.js";
import type { Run } from "../run/run.js";
import { ACTION } from "./actions.js";
import { agentGoneLine } from "./agent-gone.js";
import { actions, button, code, context, dotted, label, quote, safe, section } from "./blocks.js";
import { askingLine } from "./pieces.js";
import { escapeText } from "./text/escape.js";
import type { Content } from "./text/limits.js";
import { codeBlocks } from "./text/tool-input.js";
import { mentions, quorums } from "./words.js";

const REASON_CHARS = 200;

/** The card on which a person decides one call. At most four blocks, so that ten fit in a message. */
export function requestCard(run: Run, record: CallRecord, needs: Needs, held?: MessageCommand): Content {
  const open = isOpen(record);
  const called = open && mentions(record.notifies);
  const lines = open ? openLines(run, record, needs, held) : [settledLine(record)];
  const target = record.question ? safe(record.question.text, REASON_CHARS) : escapeText(record.target);
  return {
    text: dotted(`${headline(record).replaceAll("*", "")}: ${target}`, called, !open && lines[0]),
    blocks: [
      section(dotted(headline(record), called)),
      ...inputBlocks(record),
      ...(lines.length > 0 ? [context(lines.join("\n"))] : []),
      ...(open ? actions(...buttons(run, record, needs, held)) : []),
    ],
  };
}

export function headline({ label: agent, tool, server, step, question }: CallRecord): string {
  const what = code(tool) + (server ? ` on ${code(server)}` : "");
  const verb = question ? "asks" : step === "respond" ? `needs a result for ${what}` : `wants to run ${what}`;
  return `*${safe(agent)}* ${verb}`;
}

export function inputBlocks({ question, preview }: CallRecord): KnownBlock[] {
  return question ? quote(question.text) : codeBlocks(preview.text);
}

function buttons(
  run: Run,
  record: CallRecord,
  needs: Needs,
  held?: MessageCommand,
): (Button | false | undefined)[] {
  const ref = { run: run.id, id: record.id };
  const { cut, masked } = record.preview;
  const { question } = record;
  const viewInput =
    (cut || masked) && button("View full input", ACTION.viewInput, ref, cut ? "primary" : undefined);
  const sendHeld =
    held &&
    button(question ? "Answer with this" : "Deny and send this", ACTION.sendHeld, { ...ref, extra: held.id });
  if (needs.agentGone) return [button("Deny", ACTION.deny, ref, "danger"), viewInput];
  if (record.step === "respond") {
    const choices = (question?.choices ?? []).map((choice, index) =>
      button(label(choice, 75), ACTION.choose, { ...ref, extra: String(index) }),
    );
    return [
      ...choices,
      button("Respond", ACTION.respond, ref, choices.length > 0 ? undefined : "primary"),
      viewInput,
      sendHeld,
    ];
  }
  return [
    cut ? viewInput : button("Allow", ACTION.allow, ref, "primary"),
    button("Deny", ACTION.deny, ref, "danger"),
    button("Deny with reason", ACTION.denyWithReason, ref),
    !cut && viewInput,
    !cut && needs.allowance && button("Allow for this run", ACTION.allowAlways, ref),
    sendHeld,
  ];
}

function openLines(
  run: Run,
  record: CallRecord,
  { missing, agentGone, asking }: Needs,
  held?: MessageCommand,
): string[] {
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
      lines.push(`Approved by ${voters} · still needs ${quorums(missing, run.requester)}`);
    } else if (approvals > 1 || missing.length > 1) {
      // Naming people in a new post notifies them, which only the first card of a burst may do.
      const names =
        record.notifies.length > 0 &&
        missing.every(({ approvers }) => approvers.every((entry) => record.notifies.includes(entry)));
      lines.push(
        `Needs ${names ? quorums(missing, run.requester) : approvals > 1 ? `${approvals} approvals` : "approval under two rules"}`,
      );
    }
  }
  if (held) lines.push(`A reply from ${safe(held.author.name)} is held: “${safe(held.text, REASON_CHARS)}”`);
  return lines;
}

/** What became of a call. The session's events have the last word over our own decision. */
export function settledLine(record: CallRecord): string {
  const { stage, step, votes } = record;
  const [decision, outcome] = [decisionOf(record), settledAs(record)];
  const overtaken = stage.kind === "settled" && stage.overtaken;
  if (!decision || (decision.via === "stop" && outcome && outcome !== "denied" && votes.length === 0)) {
    if (outcome === "allowed") return "✅ Allowed outside Slack";
    if (outcome === "denied") return "🚫 Denied outside Slack";
    return outcome === "answered"
      ? "✅ Answered outside Slack"
      : "⏹️ Closed by the session before anyone decided";
  }
  const expected = decision.result === "allow" ? "allowed" : step === "confirm" ? "denied" : "answered";
  if (!outcome || (outcome === expected && !overtaken) || decision.via === "stop")
    return decisionLine(decision);
  const instead = outcome === "closed" ? "Closed by the session" : `Already ${outcome} outside Slack`;
  return `⏹️ ${instead}, so the decision${decision.by.length > 0 ? ` of ${mentions(decision.by)}` : ""} had no effect`;
}

function decisionLine({ result, via, by, text }: Decision): string {
  const reason = text ? `: ${safe(text, REASON_CHARS)}` : "";
  if (via === "stop") return "⏹️ Cancelled by Stop before it was sent";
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
