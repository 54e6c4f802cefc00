import type { APIError } from "@anthropic-ai/sdk";
import { explain, isSpendLimit } from "../../agents/errors.js";
import { UnconfirmedError } from "../../agents/once.js";
import { toldOfFailure } from "../../policy/unattended.js";
import { withoutUpdates } from "../../run/alert.js";
import { PRIORITY } from "../../run/delivery.js";
import { ASIDE, CLAIMED } from "../../run/echoes.js";
import { isAlertTurn, takeUpdates } from "../../run/messages/alert-turn.js";
import { asTyped, type HoldCause, type MessageCommand } from "../../run/messages/message.js";
import { eventOf } from "../../run/messages/message-event.js";
import {
  type MessageFacts,
  maySend,
  nextForMessages,
  obstacleOf,
  restage,
} from "../../run/messages/message-steps.js";
import { channelOf, hasEnded } from "../../run/run.js";
import { isWake } from "../../run/waiting/wait-steps.js";
import { goalStanding } from "../../session/goals.js";
import { budgetCents, isAtBudget, openWorkflows, threadStatus } from "../../session/progress.js";
import { MAIN } from "../../session/state.js";
import { unlessFinal } from "../../slack/errors.js";
import { backoffMs } from "../../support/async.js";
import { unsentUpdateNote } from "../../view/alert.js";
import { HELD, refusedMessageNote, undeliverableNote } from "../../view/notes.js";
import { refusedWakeNote } from "../../view/progress/waiting.js";
import { failureNotes, refusedPromptNote } from "../../view/unattended.js";
import { type Loop, noteOnce, type Owner, type Pass } from "../runtime/context.js";
import type { CoverageCheck } from "../session/coverage.js";
import type { SessionReader } from "../session/reader.js";
import type { Sender } from "../session/sender.js";
import { prepareMessage } from "./prepare.js";
import { tellAuthor, tellClient } from "./tell-author.js";

/** Just after a call is settled or a turn is interrupted, the session may still refuse for a moment. */
const REFUSALS = 4;

/** Sends prompts and replies in the order typed, and holds them while the session cannot take them. */
export function messagesLoop(
  owner: Owner,
  reader: SessionReader,
  sender: Sender,
  coverage: CoverageCheck,
): Loop {
  const { cache, state } = owner;
  let refusal: { id: string; count: number; retryAt: number; circumstances: string } | undefined;

  /** When this differs, a message that was refused is worth another try. */
  const circumstances = (): string =>
    [threadStatus(state, MAIN)?.id, budgetCents(state), ...cache.snapshot.calls.keys()].join();

  const facts = (): MessageFacts => ({
    ready: reader.ready && coverage.isCurrent(),
    noWork: coverage.noWork(),
    atBudget: isAtBudget(state),
    hasOpenWorkflow: openWorkflows(state).length > 0,
    refusedNow: refusal?.circumstances === circumstances(),
    goal: goalStanding(state),
    record: cache.record,
  });

  async function handBack(message: MessageCommand, why: string): Promise<undefined> {
    if (!message.automatic) await tellAuthor(owner, message, why, asTyped(message));
    await cache.change(({ run }) => ({ done: [message.id], ...tellClient(run, message, why) }));
  }

  /** A prompt from the config has no author to hand it back to. */
  async function giveUp(message: MessageCommand, cause: string): Promise<undefined> {
    if (message.automatic && isWake(message)) await noteOnce(owner, message.id, refusedWakeNote(cause));
    if (["person", "client"].includes(message.author.kind) || message.automatic)
      return handBack(message, refusedMessageNote(cause));
    await cache.change(({ run }) => ({
      ...tellClient(run, message, refusedPromptNote(cause)),
      done: [message.id],
      put: failureNotes(
        message.id,
        refusedPromptNote(cause, isAlertTurn(message)),
        toldOfFailure(owner.inForce().config, run),
      ),
    }));
  }

  async function hold(message: MessageCommand, by: HoldCause): Promise<undefined> {
    const isHeld = await cache.change((snapshot) => restage(snapshot, message, { kind: "held", by }));
    owner.deliveries.done(message.id);
    if (isHeld && !message.automatic) await tellAuthor(owner, message, HELD[by]);
  }

  async function refused(message: MessageCommand, error: APIError): Promise<number | undefined> {
    // Our own word to the agent, such as to end a workflow, has nobody to go back to, and so waits.
    if (isSpendLimit(error))
      return message.automatic ? Promise.reject(error) : giveUp(message, explain(error));
    const count = (refusal?.id === message.id ? refusal.count : 0) + 1;
    const isAboutTiming = error.status === 400 || error.status === 409 || error.status === 404;
    if (isAboutTiming) await reader.catchUp();
    refusal = {
      id: message.id,
      count,
      retryAt: owner.sharedNow() + backoffMs(count),
      circumstances: circumstances(),
    };
    if (obstacleOf(cache.snapshot, facts()) || hasEnded(cache.snapshot.run))
      refusal = { ...refusal, count: 0, retryAt: 0 };
    else if (!isAboutTiming || count >= REFUSALS) return giveUp(message, explain(error));
    return refusal.retryAt;
  }

  async function recordAttempt(message: MessageCommand, attemptAt: number | undefined): Promise<boolean> {
    let wanted = false;
    const changed = await cache.change((snapshot) => {
      wanted = maySend(snapshot, message, facts());
      return restage(
        snapshot,
        message,
        wanted && attemptAt ? { kind: "sending", attemptAt } : { kind: "queued" },
      );
    });
    return changed && wanted;
  }

  async function send(pass: Pass, message: MessageCommand): Promise<number | undefined> {
    const { stage, content } = message;
    const attemptAt = stage.kind === "sending" ? stage.attemptAt : undefined;
    if (!attemptAt && refusal?.id === message.id && owner.sharedNow() < refusal.retryAt)
      return refusal.retryAt;
    // A loss has taken the record that the first prompt was sent, and it might not be put in the same words again.
    const { briefing, createdAt } = cache.snapshot.run;
    if (briefing && message.at === createdAt && !attemptAt && state.promptedAt > 0) {
      await cache.change((now) => ({
        run: { briefing: undefined },
        ...restage(now, message, { kind: "sent" }),
      }));
      return undefined;
    }
    if (!content) {
      const hasTaken = await cache.change((snapshot) => takeUpdates(snapshot, message.id));
      return hasTaken ? undefined : prepareMessage(pass, message);
    }

    const attempt = await sender.send(message.id, eventOf(state, message, content), {
      attemptAt,
      writtenAt: message.automatic && !cache.snapshot.run.recalledAt ? undefined : message.at,
      mark: message.automatic ? ASIDE : CLAIMED,
      record: (at) => recordAttempt(message, at),
    });
    if (attempt.kind === "later") return attempt.atMs;
    if (attempt.kind === "refused") return refused(message, attempt.error);
    refusal = undefined;
    await cache.change((snapshot) => ({
      run: { briefing: undefined, alert: withoutUpdates(snapshot.run.alert, message.updates) },
      ...attempt.value.claim,
      ...restage(snapshot, message, { kind: "sent" }),
    }));
    return undefined;
  }

  return async (pass) => {
    const step = nextForMessages(cache.snapshot, facts());
    switch (step?.do) {
      case undefined:
        return undefined;
      case "send":
        return send(pass, step.message).catch((error) => {
          if (!(error instanceof UnconfirmedError)) throw error;
          return giveUp(step.message, error.message);
        });
      case "hold":
        return hold(step.message, step.by);
      case "hand-back":
        if (isAlertTurn(step.message) && step.why === coverage.noWork())
          await noteOnce(
            owner,
            `unsent:${step.message.id}`,
            unsentUpdateNote(step.why, toldOfFailure(pass.config, cache.snapshot.run)),
          );
        return handBack(step.message, undeliverableNote(cache.snapshot.run, step.why));
      case "restage":
        await cache.change((snapshot) => restage(snapshot, step.message, step.stage));
        return undefined;
    }
  };
}

/** Marks each message that the agent has been given, and lets go of it. */
export function reactionsLoop({ cache, slack, lease, signal }: Owner): Loop {
  return async () => {
    const { run, inbox } = cache.snapshot;
    const message = inbox.find(
      (each): each is MessageCommand => each.type === "message" && each.stage.kind === "sent",
    );
    if (!message) return undefined;
    if (message.ts) {
      const channel = channelOf(run, message.about);
      const args = { channel, timestamp: message.ts, name: "eyes" };
      await slack
        .call("reactions.add", (web) => lease.check().then(() => web.reactions.add(args)), {
          priority: PRIORITY.result,
          signal,
        })
        .catch(unlessFinal);
    }
    await cache.change(() => ({ done: [message.id] }));
    return undefined;
  };
}
