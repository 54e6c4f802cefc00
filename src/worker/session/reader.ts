import { explain, isAccessProblem, isBadKey, isSpendLimit, missing } from "../../agents/errors.js";
import { listEvents, streamThread } from "../../agents/events.js";
import { retrieveSession, type Session } from "../../agents/sessions.js";
import { PRIORITY, type Priority } from "../../run/delivery.js";
import { end, hasEnded, requireSession, SESSION_ENDINGS, sessionOf } from "../../run/run.js";
import type { SharedMs } from "../../run/time.js";
import type { RunEvent } from "../../session/events.js";
import { fold, noteBudget } from "../../session/fold.js";
import { budgetCents, isWorking, threadStatus } from "../../session/progress.js";
import { MAIN } from "../../session/state.js";
import { latestTokens } from "../../session/tokens.js";
import { badKeyNote } from "../../view/notes.js";
import { type Loop, noteFailureOnce, type Owner } from "../runtime/context.js";
import { createSkim, type ListEvents } from "./skim.js";

const COST_PATIENCE_MS = 1_000;

/** How far the session has been read. */
interface Seen {
  /** Whether the state holds all that it needs of the session's history. Until then it must not be acted on. */
  ready: boolean;
  /** When the last new event arrived, and when the last complete look at the session began. */
  newsAt: number;
  checkedAt: number;
  /** When the session was created. Infinity until it has been read. */
  createdAt: number;
  /** How the session stood when that look began. */
  fingerprint?: string;
}

/** Feeds the run's state from the session's streams and history. */
export interface SessionReader extends Readonly<Seen> {
  /** Throws if the session cannot be had, having ended the run if it was deleted. */
  retrieve(priority: Priority): Promise<Session>;
  /** Reads the session and all of its history again, to settle a doubt. */
  catchUp(priority?: Priority): Promise<void>;
  /** The same as a matter of routine, and so only from the bookmark. */
  lookAgain(priority: Priority): Promise<void>;
  list(thread: string, priority: Priority): Promise<void>;
  /** Streams a thread until the returned function is called. */
  stream(thread: string): () => void;
  loop: Loop;
}

interface Look {
  startedAt: SharedMs;
  finding: Promise<Session | undefined>;
}

export function createSessionReader(owner: Owner): SessionReader {
  const { agents, cache, loops, state, timing } = owner;
  const source = (thread: string): { session: string; thread: string } => ({
    session: requireSession(cache.snapshot.run),
    thread,
  });
  /** After a restart, runs with something to decide are read first. */
  const urgency = (thread: string): Priority =>
    thread === MAIN && cache.snapshot.calls.size + cache.snapshot.inbox.length > 0
      ? PRIORITY.answer
      : PRIORITY.result;
  const { phase } = cache.snapshot.run;
  /** This owner will create the session, and sends it nothing before its stream is open. */
  let hasNoHistory = phase.kind === "starting" && phase.attemptAt === undefined;
  const seen: Seen = { ready: false, newsAt: owner.sharedNow(), checkedAt: 0, createdAt: Infinity };
  let costAskedAt = owner.sharedNow();
  let costKnownAt = costAskedAt;
  let stopStreaming: (() => void) | undefined;
  const skim = createSkim(owner.lease.bookmark);

  function take(thread: string, event: RunEvent): void {
    if (fold(state, thread, event)) seen.newsAt = owner.sharedNow();
  }

  async function list(
    thread: string,
    priority: Priority,
    { signal = owner.signal, whole = false } = {},
  ): Promise<void> {
    const read: ListEvents = (filter) => listEvents(agents, source(thread), { priority, signal }, filter);
    const events = (await (thread === MAIN && !whole ? skim(read) : read()).catch(missing)) ?? [];
    const calls = events.flatMap((event) => ("input" in event ? event.id : []));
    await cache.loadSealed(calls.filter((id) => !state.calls.has(id)));
    // All at once: half a history would show calls as open that the other half closes.
    for (const event of events) take(thread, event);
    loops.tick();
  }

  function absorb(session: Session | undefined): void {
    state.costCents = Math.max(state.costCents, session?.costCents ?? 0);
    state.tokens = latestTokens(state.tokens, session?.tokens);
    seen.createdAt = session?.createdAt ?? seen.createdAt;
    const cap = session?.budgetCents ?? 0;
    if (cap > budgetCents(state)) noteBudget(state, cap, state.latestAt + 1);
  }

  async function endIf(status: string | undefined): Promise<void> {
    const code = SESSION_ENDINGS.find((each) => each === status);
    if (code)
      await cache.change(({ run }) =>
        hasEnded(run) ? undefined : { run: { phase: end(run.phase, { code }) } },
      );
  }

  /** Undefined once it has been deleted. A key of another workspace gets the same 404, but for the agent too. */
  async function find(priority: Priority): Promise<Session | undefined> {
    const how = { priority, signal: owner.signal };
    const { run } = cache.snapshot;
    const session = await retrieveSession(agents, requireSession(run), how);
    if (session || state.deleted || hasEnded(run)) return session;
    const { config } = owner.inForce();
    const agent = config.agents[run.agent] ?? Object.values(config.agents)[0];
    await agents.read(how, () => agents.client.beta.agents.retrieve(agent?.id ?? ""));
    return retrieveSession(agents, requireSession(run), how);
  }

  /** Archiving leaves no event, so only the session itself shows it. */
  function beginLook(priority: Priority): Look {
    const finding = find(priority);
    finding.catch(() => {});
    return { startedAt: owner.sharedNow(), finding };
  }

  async function look(
    priority: Priority,
    { whole = false, begun = beginLook(priority) } = {},
  ): Promise<void> {
    const { startedAt, finding } = begun;
    const session = await finding;
    await list(MAIN, priority, { whole });
    absorb(session);
    seen.ready = true;
    seen.checkedAt = startedAt;
    seen.fingerprint = session?.fingerprint;
    await endIf(session?.status ?? "deleted");
    loops.tick();
  }

  async function catchUpOnOpen(begun: Look | undefined): Promise<void> {
    if (!hasNoHistory) return look(urgency(MAIN), { begun });
    hasNoHistory = false;
    seen.ready = true;
    seen.createdAt = seen.checkedAt = owner.sharedNow();
    loops.tick();
  }

  function startStreaming(thread: string): () => void {
    const stop = new AbortController();
    const signal = AbortSignal.any([stop.signal, owner.signal]);
    let second: NodeJS.Timeout | undefined;
    // Node never frees a combined signal that keeps a listener, and this one would hold the whole run.
    signal.addEventListener("abort", () => clearTimeout(second), { once: true });
    const listAgain = (): void =>
      loops.spawn(async () => {
        if (!signal.aborted) await list(thread, PRIORITY.progress);
      });
    // Only the history must wait for the stream to open.
    let begun = thread === MAIN && !hasNoHistory ? beginLook(urgency(MAIN)) : undefined;
    void streamThread(
      agents,
      source(thread),
      {
        priority: () => urgency(thread),
        async catchUp() {
          const early = begun;
          begun = undefined;
          await (thread === MAIN ? catchUpOnOpen(early) : list(thread, urgency(thread), { signal }));
          // An event from just before the stream opened may not have been listable yet.
          clearTimeout(second);
          if (!signal.aborted) second = setTimeout(listAgain, timing.settleMs);
        },
        onEvent(event) {
          take(thread, event);
          loops.tick();
        },
        async onFailure(err) {
          begun = undefined;
          loops.stopIfFatal(err);
          owner.log.info({ err, thread }, "stream broke");
          if (isSpendLimit(err)) return owner.waitOutSpendLimit(err);
          // A subagent's thread can be unknown for a moment, and a deleted session ends the run.
          if (!isAccessProblem(err) || (thread !== MAIN && !isBadKey(err)) || hasEnded(cache.snapshot.run))
            return;
          loops.spawn(() => noteFailureOnce(owner, "bad-key", badKeyNote(explain(err))));
        },
      },
      signal,
    );
    return () => stop.abort();
  }

  async function refreshCost(): Promise<void> {
    costAskedAt = owner.sharedNow();
    const how = { priority: PRIORITY.progress, signal: AbortSignal.timeout(COST_PATIENCE_MS) };
    try {
      absorb(await retrieveSession(agents, source(MAIN).session, how));
      costKnownAt = costAskedAt;
    } catch {
      // Not worth a quick retry: the next look or the next idle brings it.
    }
    loops.tick();
  }

  return Object.assign(seen, {
    async retrieve(priority: Priority) {
      const session = await find(priority);
      if (session) return session;
      await endIf("deleted");
      throw new Error("The session has been deleted");
    },
    catchUp: (priority: Priority = PRIORITY.answer) => look(priority, { whole: true }),
    lookAgain: look,
    list,
    stream: startStreaming,
    async loop() {
      const { run } = cache.snapshot;
      if (!sessionOf(run)) return;
      if (hasEnded(run)) {
        stopStreaming?.();
        if (!seen.ready) await look(PRIORITY.result);
        return;
      }
      stopStreaming ??= startStreaming(MAIN);
      await endIf(state.deleted ? "deleted" : threadStatus(state, MAIN)?.status);
      if (!isWorking(state) || seen.newsAt <= costKnownAt) return;
      if (owner.sharedNow() < costAskedAt + timing.costMs) return costAskedAt + timing.costMs;
      await refreshCost();
    },
  });
}
