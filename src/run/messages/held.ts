/** Replies that go to the agent inside a decision: as a denial's reason, an answer or a tool's result. */

import { userOf } from "../author.js";
import { awaitsPerson, type CallRecord } from "../calls/call.js";
import type { Change, Snapshot } from "../change.js";
import { type Command, isUnsent } from "../inbox.js";
import { type MessageCommand, setsGoal } from "./message.js";

/** A button names them all, and its id has room for this many. */
const MOST_AT_ONCE = 5;
const REMAINDER = ":remainder";

/** What was left of a reply once a decision had taken its words. */
export function isRemainder({ id }: MessageCommand): boolean {
  return id.endsWith(REMAINDER);
}

function unsentReplies(inbox: Command[]): MessageCommand[] {
  return inbox.filter(isUnsent).filter(({ author, automatic }) => author.kind !== "origin" && !automatic);
}

export function heldReplies(inbox: Command[]): MessageCommand[] {
  return unsentReplies(inbox).filter(({ stage }) => stage.kind === "held");
}

/** Replies whose words have yet to leave, in the order typed. */
export function waitingReplies(inbox: Command[]): MessageCommand[] {
  return unsentReplies(inbox).filter(
    (each) => ["queued", "held"].includes(each.stage.kind) && !isRemainder(each),
  );
}

/**
 * The oldest held replies, as far as one person typed them. Any other would overtake what was typed before it.
 * A decision cannot carry a goal.
 */
export function nextHeld(inbox: Command[]): MessageCommand[] {
  const replies = waitingReplies(inbox).slice(0, MOST_AT_ONCE);
  const end = replies.findIndex(
    (each) =>
      each.stage.kind !== "held" ||
      userOf(each.author) !== (replies[0] && userOf(replies[0].author)) ||
      setsGoal(each),
  );
  return end < 0 ? replies : replies.slice(0, end);
}

/** The open question, if nothing else waits for a person. */
export function onlyQuestion({ calls }: Snapshot): CallRecord | undefined {
  const [only, ...others] = [...calls.values()].filter(awaitsPerson);
  return only?.question && others.length === 0 ? only : undefined;
}

/** A decision takes only words. Files and quoted material follow as a message that does not repeat them. */
export function takeIntoDecision(replies: MessageCommand[], recordId: string): Change {
  const put = replies.flatMap((reply): MessageCommand[] => {
    const { type, id, at, author, text, ts, threadTs, about } = reply;
    const stage = { kind: "carried", by: recordId } as const;
    const words: MessageCommand = { type, id, at, author, text, ts, threadTs, about, files: [], stage };
    if (!hasMoreThanWords(reply)) return [words];
    const remainder = { id: id + REMAINDER, at: at + 0.001, text: "", content: undefined };
    return [words, { ...reply, ...remainder, stage: { kind: "queued" } }];
  });
  // A person has spoken, so the count of wakes starts anew.
  return { put, run: { wakes: undefined } };
}

function hasMoreThanWords({ files, contextAfter, quoted }: MessageCommand): boolean {
  return files.length > 0 || contextAfter !== undefined || !!quoted;
}
