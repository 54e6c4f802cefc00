import type { APIError } from "@anthropic-ai/sdk";
import { explain } from "../../agents/errors.js";
import type { Snapshot } from "../../run/change.js";
import { PRIORITY } from "../../run/delivery.js";
import { awaitsPerson, isUnsent, type MessageCommand } from "../../run/records.js";
import { budgetCents, isAtBudget, statusOf } from "../../session/progress.js";
import { MAIN } from "../../session/state.js";
import { isFinal } from "../../slack/errors.js";
import { backoffMs } from "../../support/async.js";
import { safe } from "../../view/blocks.js";
import { isStopping } from "../approvals/decisions.js";
import { type Owner, tell } from "../runtime/context.js";
import type { Loop } from "../runtime/loops.js";
import type { SessionReader } from "../session/reader.js";
import type { Sender } from "../session/sender.js";
import { prepareMessage } from "./prepare.js";

/** Just after a call is settled or a turn is interrupted, the session may still refuse for a moment. */
const REFUSALS = 4;

const HELD = {
  call: "Your reply is held: the agent is waiting on a request. It will be sent once that is settled.",
  budget: "Your reply is held: the run is paused at its budget. It will be sent once the budget is raised.",
};

/** Sends prompts and replies in the order typed, and holds them while the session cannot take them. */
export function messagesLoop(owner: Owner, reader: SessionReader, sender: Sender): Loop {
  const { cache, state } = owner;
  let refusal: { id: string; count: number; retryAt: number; circumstances: string } | undefined;

  /** When this differs, a message that was refused is worth another try. */
  const circumstances = (): string =>
    [statusOf(state, MAIN)?.id, budgetCents(state), ...cache.snapshot.calls.keys()].join();

  function obstacle({ calls }: Snapshot): MessageCommand["held"] {
    if (isAtBudget(state)) return "budget";
    // Whether a session takes a message while only a subagent waits is for the session to say.
    const refusedNow = refusal?.circumstances === circumstances();
    return [...calls.values()].some(({ thread }) => thread === MAIN || refusedNow) ? "call" : undefined;
  }

  function isOver({ at }: MessageCommand, { run }: Snapshot): string | undefined {
    if (run.ended) return run.session ? `Your message was not sent. ${run.ended}` : run.ended;
    return at <= (run.stoppedAt ?? 0) ? "The run was stopped, so your message was not sent." : undefined;
  }

  function tellAuthor(message: MessageCommand, mrkdwn: string, handedBack?: string): Promise<void> {
    const { run } = cache.snapshot;
    const channel = message.about ? (run.companion ?? run.channel) : run.channel;
    const responseUrl = message.ts ? undefined : run.responseUrl;
    // A private message in a thread shows only once the thread has replies.
    const threadTs = message.threadTs === message.ts || !message.ts ? undefined : message.threadTs;
    return tell(owner, { user: message.author.id, channel, threadTs, responseUrl }, mrkdwn, handedBack);
  }

  async function handBack(message: MessageCommand, why: string): Promise<undefined> {
    if (!message.automatic) await tellAuthor(message, why, message.text);
    await cache.change(() => ({ done: [message.id] }));
  }

  async function hold(held: NonNullable<MessageCommand["held"]>): Promise<undefined> {
    // A call that is already decided, or that a backend answers, is over too soon to be worth a word.
    if (held === "call" && ![...cache.snapshot.calls.values()].some(awaitsPerson)) return;
    for (const message of cache.snapshot.inbox.filter(isUnsent)) {
      if (message.held === held) continue;
      await cache.amend(message, { held });
      if (!message.automatic) await tellAuthor(message, HELD[held]);
    }
  }

  async function refused(message: MessageCommand, error: APIError): Promise<number | undefined> {
    const count = (refusal?.id === message.id ? refusal.count : 0) + 1;
    const isAboutTiming = error.status === 400 || error.status === 409 || error.status === 404;
    if (isAboutTiming) await reader.catchUp();
    refusal = {
      id: message.id,
      count,
      retryAt: Date.now() + backoffMs(count),
      circumstances: circumstances(),
    };
    if (obstacle(cache.snapshot) || cache.snapshot.run.ended) refusal = { ...refusal, count: 0, retryAt: 0 };
    else if (!isAboutTiming || count >= REFUSALS)
      return handBack(message, `Your message was not sent. ${safe(explain(error), 500)}`);
    return refusal.retryAt;
  }

  async function recordAttempt(message: MessageCommand, attemptAt: number | undefined): Promise<boolean> {
    let wanted = false;
    await cache.change((snapshot) => {
      const now = snapshot.inbox.filter(isUnsent).find(({ id }) => id === message.id);
      wanted =
        !!now && !now.carriedBy && !isStopping(snapshot) && !isOver(now, snapshot) && !obstacle(snapshot);
      return (
        now && {
          put: [
            wanted
              ? { ...now, attemptAt, held: attemptAt ? undefined : now.held }
              : { ...now, attemptAt: undefined },
          ],
        }
      );
    });
    return wanted;
  }

  /** A reply that went as a denial's reason has arrived if that denial did. Otherwise it is a reply again. */
  async function followCarrier(message: MessageCommand, carrier: string): Promise<undefined> {
    const { outcome, overtaken, decision } = cache.record(carrier) ?? {};
    if (!outcome && decision) return;
    const arrived = !overtaken && (outcome === "denied" || outcome === "answered");
    await cache.amend(message, arrived ? { sent: true } : { carriedBy: undefined });
  }

  return async () => {
    const { snapshot } = cache;
    const message = snapshot.inbox.find(isUnsent);
    if (!message || isStopping(snapshot)) return undefined;
    if (message.carriedBy) return followCarrier(message, message.carriedBy);
    if (!message.attemptAt) {
      const over = isOver(message, snapshot);
      if (over) return handBack(message, over);
      if (!reader.ready) return undefined;
      const held = obstacle(snapshot);
      if (held) return hold(held);
      if (refusal?.id === message.id && Date.now() < refusal.retryAt) return refusal.retryAt;
    }
    if (!message.content) return prepareMessage(owner, message);

    const attempt = await sender.send(
      { type: "user.message", content: message.content },
      { attemptAt: message.attemptAt, record: (at) => recordAttempt(message, at) },
    );
    if (attempt.kind === "later") return attempt.atMs;
    if (attempt.kind === "refused") return refused(message, attempt.error);
    refusal = undefined;
    await cache.change(() => ({
      ...attempt.value,
      put: [{ ...message, sent: true, held: undefined, attemptAt: undefined }],
    }));
    return undefined;
  };
}

/** Marks each message that the agent has been given, and lets go of it. */
export function reactionsLoop({ cache, slack, lease, signal }: Owner): Loop {
  return async () => {
    const { run, inbox } = cache.snapshot;
    const message = inbox.find((each): each is MessageCommand => each.type === "message" && !!each.sent);
    if (!message) return undefined;
    if (message.ts) {
      const channel = message.about ? (run.companion ?? run.channel) : run.channel;
      const args = { channel, timestamp: message.ts, name: "eyes" };
      await slack
        .call("reactions.add", (web) => lease.check().then(() => web.reactions.add(args)), {
          priority: PRIORITY.result,
          signal,
        })
        .catch((error) => {
          if (!isFinal(error)) throw error;
        });
    }
    await cache.change(() => ({ done: [message.id] }));
    return undefined;
  };
}
