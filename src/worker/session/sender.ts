import { type Attempt, writeOnce } from "../../agents/once.js";
import { CLOCK_SKEW_MS, sendEvent } from "../../agents/sessions.js";
import type { Change } from "../../run/change.js";
import { CLAIMED, echoMark, FOREIGN } from "../../run/echoes.js";
import { requireSession } from "../../run/run.js";
import { markOfEcho } from "../../run/sealing.js";
import { fingerprint, type UserEvent } from "../../session/events.js";
import type { Loop, Owner } from "../runtime/context.js";
import { doubtsAbout } from "./doubts.js";
import type { SessionReader } from "./reader.js";

/** The session takes one answer to each call, and a second interrupt finds nothing more to stop. */
const SAFE_TO_REPEAT: UserEvent["type"][] = [
  "user.tool_confirmation",
  "user.custom_tool_result",
  "user.interrupt",
];

export interface SendOptions {
  /** How to mark the echo. Default: `CLAIMED`. */
  mark?: string;
  attemptAt: number | undefined;
  /** When a person wrote it. A Redis restored from a snapshot may have forgotten that it was sent since. */
  writtenAt?: number;
  /** Stores or clears `attemptAt`. False if the send is no longer wanted. */
  record(attemptAt: number | undefined): Promise<boolean>;
}

/** Sends events to the session exactly once. */
export interface Sender {
  /** `id` is that of the command or call record. Store `claim` with whatever marks the send as done. */
  send(id: string, event: UserEvent, options: SendOptions): Promise<Attempt<{ echo: string; claim: Change }>>;
  /** Whether something that was sent has yet to show in the session's events. */
  isAwaiting(): boolean;
  loop: Loop;
}

export function createSender(owner: Owner, reader: SessionReader): Sender {
  const { agents, cache, deliveries, state, timing, signal } = owner;
  const awaited = new Map<string, number>();
  const ownedSince = owner.sharedNow();
  let throttledUntil = 0;

  /** A message can be matched only by its text, so an echo that an earlier send has claimed does not count. */
  function echoOf(event: UserEvent, fromMs: number, untilMs = Infinity): string | undefined {
    const wanted = fingerprint(event);
    for (const [id, echo] of state.echoes) {
      const atMs = (echo.at ?? Infinity) / 1000;
      if (echo.fingerprint !== wanted || atMs < fromMs || atMs > untilMs) continue;
      const mark = markOfEcho(cache.snapshot.run, cache.marks, id, echo.at ?? Infinity);
      // What an earlier owner sent looks foreign until the message is found again in Slack.
      if (!mark || (mark === FOREIGN && untilMs < Infinity)) return id;
    }
    return undefined;
  }

  return {
    isAwaiting: () => [...awaited.keys()].some((id) => !state.echoes.has(id)),

    async send(id, event, { attemptAt, writtenAt, record, mark = CLAIMED }) {
      deliveries.begin(id);
      if (owner.sharedNow() < throttledUntil) return { kind: "later", atMs: throttledUntil };
      const attempt = await writeOnce(agents, {
        attemptAt,
        log: owner.log,
        oneAtATime: owner.sending,
        doubts: SAFE_TO_REPEAT.includes(event.type) ? undefined : doubtsAbout(cache, id),
        record: async (at) => !(at && signal.aborted) && record(at),
        write: async () =>
          (writtenAt && echoOf(event, writtenAt, ownedSince)) ||
          sendEvent(agents, requireSession(cache.snapshot.run), event),
        known: (at) => echoOf(event, at - CLOCK_SKEW_MS),
        lookUp: (at) => reader.catchUp().then(() => echoOf(event, at - CLOCK_SKEW_MS)),
      });
      if (attempt.kind === "later" && attempt.throttled) throttledUntil = attempt.atMs;
      if ("error" in attempt) deliveries.failed(id, attempt.error);
      if (attempt.kind !== "done") return attempt;
      deliveries.done(id);
      const echo = attempt.value;
      awaited.set(echo, owner.sharedNow() + timing.settleMs);
      return {
        kind: "done",
        value: { echo, claim: { marks: echo ? { [echoMark(echo)]: mark } : {} } },
      };
    },

    /** A send that leaves no echo on the stream was dropped, or the stream is dead. History says which. */
    async loop() {
      for (const [id, dueAt] of awaited) {
        if (!state.echoes.has(id) && owner.sharedNow() < dueAt) return dueAt;
        if (!state.echoes.has(id) && reader.checkedAt < dueAt) await reader.catchUp();
        awaited.delete(id);
      }
      return undefined;
    },
  };
}
