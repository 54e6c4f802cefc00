import type { Services } from "../../operations/services.js";
import { Refusal } from "../../support/errors.js";
import {
  type Arrival,
  countRepeat,
  type Obstacle,
  startAlertRun,
  tellOfResolution,
  tellOnce,
  tellRun,
} from "./effects.js";
import { type Alert, surplus, turnsWithinHour } from "./model/alert.js";
import {
  afterStep,
  inThreadOf,
  needsTurn,
  nextForAlert,
  type Outcome,
  withSighting,
} from "./model/alert-steps.js";
import { alertsOf } from "./model/sameness.js";
import { alertRunIn, standingOf } from "./runs.js";
import { alertStore, type TriggerStore } from "./store.js";

/**
 * Takes one message for one trigger, as the alert's lifecycle says. Safe to do again.
 * Returns whether it was about an alert that the trigger knew.
 */
export async function takeAlert(services: Services, arrival: Arrival): Promise<boolean> {
  const { channel, trigger, sighting } = arrival;
  const store = alertStore(services).ofTrigger(channel, trigger.name);
  let isKnown = false;
  let obstacle: Obstacle | undefined;
  await store.locked(async () => {
    const alerts = await knownAlerts(services, store);
    const [first, ...others] = alertsOf(alerts, sighting);
    isKnown = !!first;
    for (const alert of [await withThreadsRun(services, arrival, first), ...others])
      obstacle = await advance(services, store, arrival, alert, alerts);
  });
  if (obstacle) await tellOnce(services, arrival, obstacle);
  return isKnown;
}

/** An intent that was left behind holds if its commit landed. */
async function knownAlerts({ directory }: Services, store: TriggerStore): Promise<Alert[]> {
  const { alerts, intent } = await store.read();
  if (!intent || !(await directory.taken(intent.once))) return alerts;
  await store.save(intent.alert);
  return [...alerts.filter(({ id }) => id !== intent.alert.id), intent.alert];
}

/** A thread has one run, which may be another trigger's, or that of an alert that has been forgotten. */
async function withThreadsRun(
  services: Services,
  { channel, sighting }: Arrival,
  alert: Alert | undefined,
): Promise<Alert | undefined> {
  if (sighting.kind === "post" || alert?.heardAt) return alert;
  const snapshot = await alertRunIn(services, channel, sighting.threadTs);
  return snapshot ? inThreadOf(alert, sighting, snapshot.run.createdAt) : alert;
}

async function advance(
  services: Services,
  store: TriggerStore,
  arrival: Arrival,
  before: Alert | undefined,
  all: Alert[],
): Promise<Obstacle | undefined> {
  const { channel, trigger, sighting, misfit, once } = arrival;
  const seen = withSighting(before, sighting);
  if (!seen) return undefined;
  const now = services.sharedNow();
  const snapshot = await alertRunIn(services, channel, before?.threads.at(-1));
  const isCapped = turnsWithinHour(all, now) >= trigger.max_per_hour;
  const step = nextForAlert(before, sighting, {
    misfit,
    isCapped,
    run: standingOf(snapshot),
    awaitsNews: !!snapshot?.run.wait,
    cooldownMs: trigger.cooldown_ms,
  });
  const others = all.filter(({ id }) => id !== seen.id);
  const after = (outcome: Outcome): Alert => afterStep(seen, sighting, step, outcome, now);
  const save = (outcome: Outcome): Promise<void> =>
    store.save(after(outcome), surplus(others, trigger.cooldown_ms, now));

  async function carryOut(mayStartTurn: boolean): Promise<Outcome> {
    if (step.do === "start")
      return mayStartTurn && (await startAlertRun(services, arrival)) ? "turn" : "no-turn";
    if (step.do === "update") return tellRun(services, arrival, snapshot, step, mayStartTurn);
    if (step.do === "count" && snapshot) await countRepeat(services, arrival, snapshot.run.id);
    if (step.do === "resolve") await tellOfResolution(services, arrival, before?.threads ?? []);
    return "no-turn";
  }

  if (step.do !== "resolve" && (arrival.isTaken || arrival.bearsOurReaction)) {
    const isListed = before?.messages.includes(sighting.ts) || before?.threads.includes(sighting.ts);
    // Redis has lost a turn that an agent has had, so only the record is made again.
    if (!isListed && needsTurn(step)) return void (await save("turn"));
    if (!isListed || arrival.isTaken) return undefined;
  }
  // These commit the message's idempotency key, so it will not be offered again if this process then dies.
  if (step.do === "count" || (needsTurn(step) && !isCapped))
    await store.intend({ once, alert: after("turn") });
  try {
    const outcome = await carryOut(!isCapped);
    await save(outcome);
    return needsTurn(step) && isCapped && outcome === "no-turn" ? "capped" : undefined;
  } catch (error) {
    // Nobody is there to try again after a failed lookup, so the message must be offered again.
    if (!(error instanceof Refusal) || error.category === "unavailable") throw error;
    await save(await carryOut(false));
    return { refusal: error, isUpdate: step.do === "update" };
  }
}
