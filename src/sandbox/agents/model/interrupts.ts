import { newId } from "../support.js";
import type { WireEvent } from "./feed.js";
import type { Queued, Session } from "./session.js";
import type { UserEventOf } from "./session-schemas.js";
import type { Thread } from "./thread.js";

type Interrupt = Extract<Queued, { type: "user.interrupt" }>;

function targetsOf(session: Session, { session_thread_id: id }: Interrupt): Thread[] {
  return [...session.threads.values()].filter(
    (thread) => (!id || thread.id === id) && thread.status !== "terminated" && !thread.outlastsInterrupts,
  );
}

function record(session: Session, interrupt: Interrupt): WireEvent {
  const { messagesAtInterrupt } = session.service.settings;
  const targets = targetsOf(session, interrupt);
  if (messagesAtInterrupt === "read-before" && targets.includes(session.primary)) session.readQueued();
  const echo = session.primary.emit(interrupt);
  const child = interrupt.session_thread_id && targets.find((thread) => !thread.isPrimary);
  if (child) child.emit({ ...interrupt, id: undefined });
  return echo;
}

function stopThreads(session: Session, interrupt: Interrupt): void {
  const { messagesAtInterrupt } = session.service.settings;
  const targets = targetsOf(session, interrupt);
  for (const thread of targets) {
    if (thread.isPrimary && messagesAtInterrupt !== "start-turn") session.readQueued();
    thread.interrupt();
  }
  session.settle();
  if (targets.includes(session.primary)) session.startQueuedTurn();
}

/** Returns the echo, which has no time if the interrupt has to wait. */
export function acceptInterrupt(session: Session, event: UserEventOf<"user.interrupt">): WireEvent {
  const interrupt = { ...event, id: newId("sevt") };
  if (session.holdsInterrupts) return session.enqueue(interrupt);
  const echo = record(session, interrupt);
  const { interruptLagMs } = session.service.settings;
  if (interruptLagMs > 0) setTimeout(stopThreads, interruptLagMs, session, interrupt).unref();
  else stopThreads(session, interrupt);
  return echo;
}

/** Processes the interrupts that waited, in order. A message sent after one starts a new turn. */
export function releaseInterrupts(session: Session): void {
  session.holdsInterrupts = false;
  if (session.hasEnded) return;
  for (const interrupt of session.queued.filter((event) => event.type === "user.interrupt")) {
    const [, ...behind] = session.queued.splice(session.queued.indexOf(interrupt));
    record(session, interrupt);
    if (!session.isAtCap) stopThreads(session, interrupt);
    session.queued.push(...behind);
    if (!session.isAtCap && session.primary.waitingCalls.length === 0) session.startQueuedTurn();
  }
}
