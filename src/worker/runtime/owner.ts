import { once, setMaxListeners } from "node:events";
import { createState } from "../../session/state.js";
import { createReconciler } from "../../slack/reconcile/reconciler.js";
import type { Lease } from "../../store/lease.js";
import { createMutex, within } from "../../support/async.js";
import { backendsDuty } from "../approvals/backends.js";
import { callsDuty } from "../approvals/calls.js";
import { deadlinesDuty } from "../approvals/deadlines.js";
import { decisionsDuty } from "../approvals/decisions.js";
import { messagesDuty, reactionsDuty } from "../messages/messages.js";
import { outputsDuty } from "../output/files.js";
import { projectionDuty, summaryDuty } from "../output/projection.js";
import { afterRefusal } from "../output/unreachable.js";
import { controlsDuty } from "../session/controls.js";
import { createReading } from "../session/reader.js";
import { createSender } from "../session/sender.js";
import { startDuty } from "../session/start.js";
import { subagentsDuty } from "../session/subagents.js";
import type { Owner, Services } from "./context.js";
import { createDuties } from "./loops.js";
import { restDuty } from "./rest.js";
import { openDesk } from "./run-cache.js";

/** Writes under way get this long to be recorded, so that the next owner need not look them up. */
const HANDOVER_MS = 1_500;
/** A wake is a publish, which is lost if Redis drops the connection just then. */
const INBOX_EVERY_MS = 30_000;

export interface Ownership {
  /** Aborting it ends the ownership. */
  stop: AbortController;
  /** Set by the owner: call it when intake has changed the run. */
  wake?: () => void;
}

/**
 * Owns a run until it is at rest, and then returns true. There is no recovery path: every owner starts from
 * the store and the session's history, and does whatever is still to do.
 */
export async function ownRun(
  services: Services,
  runId: string,
  lease: Lease,
  ownership: Ownership,
): Promise<boolean> {
  const { stop } = ownership;
  const { signal } = stop;
  setMaxListeners(0, signal);
  const stopped = signal.aborted || once(signal, "abort");
  let log = services.log.child({ run: runId });
  const duties = createDuties(stop, () => log);
  let woken = true;
  let rested = false;
  ownership.wake = () => {
    woken = true;
    duties.tick();
  };

  const desk = await openDesk(services.store, lease, runId, () => {
    const { session } = desk.snapshot.run;
    if (session && !log.bindings().session) log = log.child({ session });
    duties.tick();
  });
  if (desk.snapshot.run.session) log = log.child({ session: desk.snapshot.run.session });
  const reconciler = await createReconciler({
    ...{ runId, signal, slack: services.slack, timing: services.timing, ledger: lease.ledger },
    persist: duties.persist,
    onProgress: duties.tick,
    onDoubt: (err) => log.warn({ err }, "a write to Slack failed"),
    onRefused(item, err) {
      log.warn({ err, item: item.key }, "Slack refused an item");
      void duties.persist(() => afterRefusal(owner, item, err));
    },
  });
  const owner: Owner = {
    ...services,
    ...{ lease, desk, reconciler, duties, signal },
    get log() {
      return log;
    },
    state: createState(desk.snapshot.run.budgetCents),
    sending: createMutex(),
  };
  const reading = createReading(owner);
  const sender = createSender(owner, reading);

  duties.add("inbox", async () => {
    if (!woken) return undefined;
    woken = false;
    await desk.refresh();
  });
  duties.add("controls", controlsDuty(owner, reading, sender));
  duties.add("decisions", decisionsDuty(owner, reading, sender));
  duties.add("calls", callsDuty(owner, reading));
  duties.add("projection", projectionDuty(owner, reading));
  duties.add("start", startDuty(owner));
  duties.add("reading", reading.duty);
  duties.add("subagents", subagentsDuty(owner, reading));
  duties.add("messages", messagesDuty(owner, reading, sender));
  duties.add("echoes", sender.duty);
  duties.add("backends", backendsDuty(owner, reading));
  duties.add("reactions", reactionsDuty(owner));
  duties.add("outputs", outputsDuty(owner, reading));
  duties.add("summary", summaryDuty(owner, reading, sender));
  duties.add(
    "deadlines",
    deadlinesDuty(owner, () => reading.ready),
    { background: true },
  );
  const onRest = (): void => {
    rested = true;
    stop.abort();
  };
  duties.add("rest", restDuty(owner, reading, onRest), { background: true });

  const inboxTimer = setInterval(ownership.wake, INBOX_EVERY_MS);
  duties.tick();
  await stopped;
  clearInterval(inboxTimer);
  await within(HANDOVER_MS, duties.finished()).catch(() => {});
  log.info({ rested }, "run let go");
  return rested;
}
