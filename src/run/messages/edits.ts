/** A reply follows its Slack message, through edits and deletion, for as long as its words have not left. */
import { MAIN } from "../../session/state.js";
import type { Change, Snapshot } from "../change.js";
import { stamp } from "../command.js";
import { isUnsent } from "../inbox.js";
import { waitingReplies } from "./held.js";
import type { MessageCommand } from "./message.js";
import { unlessEmpty } from "./quoted-context.js";

export type Edit = Pick<MessageCommand, "text" | "files" | "quoted" | "rubric"> & { editedTs: string };

/** The prompt is not among them, since the run was made from its words and flags. */
export function editableReplies({ run, inbox }: Snapshot): MessageCommand[] {
  return waitingReplies(inbox).filter(({ ts, at }) => ts && at !== run.createdAt);
}

export function editableReply(snapshot: Snapshot, ts: string): MessageCommand | undefined {
  return editableReplies(snapshot).find((reply) => reply.ts === ts);
}

/**
 * The new words keep the reply's place, under a new id. So a send that is being prepared comes to nothing, and so
 * does a button that was offered for the old words. Slack can deliver edits out of order.
 */
export function rewrite(snapshot: Snapshot, reply: MessageCommand, edit: Edit): Change {
  if (Number(edit.editedTs) < Math.floor(Number(reply.editedTs))) return {};
  const { type, at, author, ts, threadTs, about, contextAfter, stage } = reply;
  const quoted = unlessEmpty({ ...edit.quoted, otherThreads: reply.quoted?.otherThreads });
  return {
    done: partsOf(snapshot, reply),
    put: [{ type, ...stamp(at), author, ts, threadTs, about, contextAfter, stage, ...edit, quoted }],
  };
}

/** The talk that it would have taken along goes with the next reply instead. */
export function withdraw(snapshot: Snapshot, reply: MessageCommand): Change {
  const { threadTs, contextAfter: after, about, quoted } = reply;
  const talk = [...(threadTs && after ? [{ threadTs, after, about }] : []), ...(quoted?.otherThreads ?? [])];
  const [heard, skipped] = [{ ...snapshot.run.heard }, { ...snapshot.run.skipped }];
  for (const each of talk) {
    heard[each.threadTs] = each.after;
    skipped[each.threadTs] = each.about ?? MAIN;
  }
  return { done: partsOf(snapshot, reply), run: { heard, skipped } };
}

/** A reply that a decision has given back may have left its files in a message of their own. */
function partsOf({ inbox }: Snapshot, { ts }: MessageCommand): string[] {
  return inbox.filter(isUnsent).flatMap((each) => (each.ts === ts ? each.id : []));
}
