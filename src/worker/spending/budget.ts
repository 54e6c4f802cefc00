import { isDeepStrictEqual } from "node:util";
import { isAccessProblem, isRefusal } from "../../agents/errors.js";
import { budgetParam } from "../../agents/sessions.js";
import { type Grant, reserveWhatIsLeft } from "../../operations/reserving.js";
import { budgetToReserve, capsOn } from "../../policy/caps.js";
import { PRIORITY } from "../../run/delivery.js";
import { hasEnded, requireSession } from "../../run/run.js";
import { wantedBudgetCents } from "../../run/spending/reservation.js";
import { noteBudget } from "../../session/fold.js";
import { budgetCents, isWorking } from "../../session/progress.js";
import { createMutex } from "../../support/async.js";
import { cappedNote, stoppedAtCapNote } from "../../view/spending.js";
import { type Loop, noteOnce, type Owner } from "../runtime/context.js";
import type { SessionReader } from "../session/reader.js";
import type { Sender } from "../session/sender.js";
import { createStopper } from "../session/stopper.js";

/** The cost can pass a new budget while that is on its way. This many refusals in a row have another cause. */
const REFUSALS = 3;

export interface BudgetKeeper {
  /** Resolves once the session can spend no more than the run has reserved. */
  cover(): Promise<void>;
  /** A sender that covers the run before it sends anything that sets the agent going. */
  covering(sender: Sender): Sender;
  loop: Loop;
}

/**
 * Keeps a session within the caps, however it comes to work: a decision after a long wait, a turn from the Console,
 * a new requester or a lower cap. Its budget is lowered to what is left. One that has none is stopped instead.
 */
export function createBudgetKeeper(owner: Owner, reader: SessionReader): BudgetKeeper {
  const { agents, cache, deliveries, state } = owner;
  const oneAtATime = createMutex();
  const stopper = createStopper(owner);
  /** The caps that the reservation was last held against. */
  let checkedCaps = "[]";
  let refusals = 0;

  const sessionBudget = (): number =>
    reader.ready ? budgetCents(state) : cache.snapshot.run.summary.budgetCents;
  const canBeLowered = (): boolean => Number.isFinite(sessionBudget()) && refusals < REFUSALS;

  function capsInForce(): string {
    return JSON.stringify(capsOn(owner.inForce().config, cache.snapshot.run));
  }

  function isCovered(): boolean {
    const { reservedToCents, summary } = cache.snapshot.run;
    if (reservedToCents === undefined || checkedCaps !== capsInForce()) return false;
    if (wantedBudgetCents(cache.snapshot, sessionBudget()) <= reservedToCents) return true;
    return !canBeLowered() && summary.costCents + 1 < reservedToCents;
  }

  async function reserve(): Promise<Grant> {
    for (;;) {
      const { snapshot } = cache;
      const pass = owner.inForce();
      const wanted = budgetToReserve(pass.config, snapshot.run, wantedBudgetCents(snapshot, sessionBudget()));
      const grant = await reserveWhatIsLeft(pass, snapshot.run, wanted);
      if (isDeepStrictEqual({ ...snapshot.run, ...grant.change.run }, snapshot.run)) return grant;
      if (await cache.tryChange(snapshot, grant.change)) return grant;
    }
  }

  async function lower(reservedToCents: number): Promise<void> {
    const session = await reader.retrieve(PRIORITY.request);
    const budget = session.budgetCents ?? Infinity;
    const cents = Math.min(budget, Math.max(reservedToCents, session.costCents + 1));
    if (cents < budget) {
      await owner.lease.check();
      await agents.client.beta.sessions.update(requireSession(cache.snapshot.run), {
        budget: budgetParam(cents),
      });
    }
    refusals = 0;
    noteBudget(state, cents, state.latestAt + 1);
    await cache.change(({ run: { capped, summary } }) => ({
      run: {
        reservedToCents: cents,
        capped: capped && { ...capped, budgetCents: cents },
        summary: { ...summary, budgetCents: cents },
      },
    }));
  }

  async function fitToCaps(): Promise<Grant | undefined> {
    if (isCovered() || hasEnded(cache.snapshot.run)) return undefined;
    const caps = capsInForce();
    const grant = await reserve();
    if (grant.cap && grant.budgetCents < sessionBudget() && canBeLowered()) {
      try {
        await lower(grant.budgetCents);
      } catch (error) {
        if (!isRefusal(error) || isAccessProblem(error)) throw error;
        refusals++;
        return fitToCaps();
      }
    }
    checkedCaps = caps;
    return grant;
  }

  async function holdToCaps(): Promise<void> {
    if (!isWorking(state) || !(canBeLowered() || stopper.isDue())) return;
    const { cap, isEmpty } = (await oneAtATime(fitToCaps)) ?? {};
    if (!cap || !isEmpty || canBeLowered()) return;
    await stopper.stop({ text: stoppedAtCapNote(cap), outcome: "a cap has nothing left" });
  }

  const cover = async (): Promise<void> => void (await oneAtATime(fitToCaps));

  return {
    cover,

    covering: (sender) => ({
      ...sender,
      async send(id, event, options) {
        try {
          if (event.type !== "user.interrupt") await cover();
        } catch (err) {
          owner.signal.throwIfAborted();
          owner.log.warn({ err }, "could not hold a session to its caps");
          return { kind: "later", atMs: deliveries.failed(id, err) };
        }
        return sender.send(id, event, options);
      },
    }),

    async loop() {
      if (!reader.ready || hasEnded(cache.snapshot.run)) return undefined;
      await holdToCaps();
      const { capped } = cache.snapshot.run;
      if (capped?.budgetCents === budgetCents(state))
        await noteOnce(owner, `capped:${capped.budgetCents}`, cappedNote(capped));
      return undefined;
    },
  };
}
