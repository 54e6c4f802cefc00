import { once, setMaxListeners } from "node:events";
import { isSpendLimit } from "../../agents/errors.js";
import type { InForce } from "../../operations/services.js";
import { sessionOf } from "../../run/run.js";
import { createState } from "../../session/state.js";
import { createReconciler } from "../../slack/reconcile/reconciler.js";
import type { Renderer } from "../../slack/render/renderer.js";
import type { Lease } from "../../store/lease.js";
import { UnreadableRunError } from "../../store/parse.js";
import { createMutex, within } from "../../support/async.js";
import { derived } from "../../support/derived.js";
import { backendsLoop } from "../approvals/backends.js";
import { callsLoop } from "../approvals/calls.js";
import { deadlinesLoop } from "../approvals/deadlines.js";
import { afterDecisions, decisionsLoop } from "../approvals/decisions.js";
import { forwardLoop } from "../approvals/forward.js";
import { newTermsLoop } from "../approvals/new-terms.js";
import { outdatedAllowancesLoop } from "../approvals/outdated-allowances.js";
import { messagesLoop, reactionsLoop } from "../messages/messages.js";
import { outputsLoop } from "../output/files.js";
import { noticesLoop } from "../output/notices.js";
import { projectionLoop } from "../output/projection.js";
import { summaryLoop } from "../output/summary.js";
import { afterRefusedItem } from "../output/unreachable.js";
import { createWholeTexts } from "../output/whole-texts.js";
import { readBack, recallPlace } from "../recovery/read-back.js";
import { createAudienceCheck } from "../session/audience.js";
import { controlsLoop } from "../session/controls.js";
import { createCoverageCheck } from "../session/coverage.js";
import { createDeliveries } from "../session/deliveries.js";
import { labelLoop } from "../session/label.js";
import { createSessionReader, type SessionReader } from "../session/reader.js";
import { createSender } from "../session/sender.js";
import { createSpendLimit } from "../session/spend-limit.js";
import { startLoop } from "../session/start.js";
import { subagentsLoop } from "../session/subagents.js";
import { createBudgetKeeper } from "../spending/budget.js";
import type { ToolHandlers } from "../tools.js";
import { wakeLoop } from "../waiting/wake.js";
import type { Loop, Owner, Pass } from "./context.js";
import { createLoops } from "./loops.js";
import { restLoop } from "./rest.js";
import { openRunCache } from "./run-cache.js";

/** Writes under way get this long to be recorded, so that the next owner need not look them up. */
const HANDOVER_MS = 1_500;
/** A wake is a publish, which is lost if Redis drops the connection just then. */
const INBOX_EVERY_MS = 30_000;

/** What a worker gives each of its owners. */
interface WorkerSetting {
  inForce: InForce;
  renderer: Renderer;
  loops: [name: string, create: (owner: Owner, reader: SessionReader) => Loop][];
  tools: ToolHandlers;
}

export interface Ownership {
  /** Aborting it ends the ownership. */
  stop: AbortController;
  /** Set by the owner: call it when intake has changed the run. */
  wake?: () => void;
  /** Set by the owner: call it when the config has changed. */
  reconfigure?: () => void;
}

/**
 * Owns a run until it is at rest, and then returns true. There is no recovery path: every owner starts from
 * the store and the session's history, and does whatever is still to do.
 */
export async function ownRun(
  worker: WorkerSetting,
  runId: string,
  lease: Lease,
  ownership: Ownership,
): Promise<boolean> {
  const { config: _, secrets: __, ...services } = worker.inForce();
  const { stop } = ownership;
  const { signal } = stop;
  setMaxListeners(0, signal);
  const stopped = signal.aborted || once(signal, "abort");
  let log = services.log.child({ run: runId });
  const loops = createLoops(
    stop,
    services.sharedNow,
    (): Pass => owner.inForce(),
    () => log,
    (err) => (isSpendLimit(err) ? owner.waitOutSpendLimit(err) : undefined),
  );
  let rested = false;

  function nameSession(): void {
    const session = sessionOf(cache.snapshot.run);
    if (session && !log.bindings().session) log = log.child({ session });
  }
  const cache = await openRunCache(services.store, lease, runId, () => {
    nameSession();
    loops.tick();
  });
  nameSession();
  const reading = { ...services, lease, cache, signal };
  await readBack(reading);
  const reconciler = await createReconciler({
    recall: (address) => recallPlace(reading, address),
    runId,
    signal,
    slack: services.slack,
    timing: services.timing,
    sharedNow: services.sharedNow,
    ledger: lease.ledger,
    renderer: worker.renderer,
    persist: loops.persist,
    onProgress: loops.tick,
    onDoubt: (err) => log.warn({ err }, "a write to Slack failed"),
    onUnrendered: (item, err) => log.warn({ err, item: item.key }, "an item goes as plain text"),
    onRefused(item, err) {
      log.warn({ err, item: item.key }, "Slack refused an item");
      loops.spawn(() => afterRefusedItem(owner.inForce(), item, err));
    },
  });
  const owner: Owner = {
    ...services,
    // A pass inherits from the owner, so that it has the owner's logger as that changes.
    inForce: derived(worker.inForce, ({ config, secrets }) =>
      Object.assign(Object.create(owner), { config, secrets }),
    ),
    lease,
    cache,
    reconciler,
    loops,
    signal,
    get log() {
      return log;
    },
    state: createState(cache.snapshot.run.budgetCents),
    sending: createMutex(),
    deliveries: createDeliveries(services.sharedNow, loops.tick),
    waitOutSpendLimit: (error) => spendLimit.waitOut(error),
  };
  const spendLimit = createSpendLimit(owner);
  const reader = createSessionReader(owner);
  const budget = createBudgetKeeper(owner, reader);
  const audience = createAudienceCheck(owner, reader);
  const sender = audience.guarding(budget.covering(createSender(owner, reader)));
  const coverage = createCoverageCheck(owner, reader, audience);
  ownership.reconfigure = loops.tick;
  const wholeTexts = createWholeTexts(owner);

  // Whatever changed while the owner was being set up is read by the first pass.
  let woken = true;
  const readInbox = loops.add("inbox", async () => {
    if (!woken) return undefined;
    woken = false;
    await cache.refresh().catch((error) => {
      woken = true;
      throw error;
    });
    loops.tick();
  });
  ownership.wake = () => {
    woken = true;
    readInbox();
  };
  loops.add("controls", controlsLoop(owner, reader, sender, coverage, budget));
  loops.add("decisions", decisionsLoop(owner, reader, sender));
  loops.add("calls", callsLoop(owner, reader));
  loops.add("new terms", newTermsLoop(owner, reader));
  loops.add("allowances", outdatedAllowancesLoop());
  loops.add("forwarding", forwardLoop());
  loops.add("coverage", coverage.loop);
  loops.add("budget", budget.loop);
  loops.add("projection", afterDecisions(owner, projectionLoop(owner, reader, wholeTexts, audience)));
  loops.add("start", startLoop(owner));
  loops.add("label", labelLoop(owner));
  loops.add("reading", reader.loop);
  loops.add("subagents", subagentsLoop(owner, reader));
  loops.add("messages", messagesLoop(owner, reader, sender, coverage));
  loops.add("echoes", sender.loop);
  loops.add("spend limit", spendLimit.loop);
  loops.add("backends", backendsLoop(owner, reader, worker.tools));
  loops.add("reactions", reactionsLoop(owner));
  loops.add("outputs", outputsLoop(owner, reader));
  loops.add("whole texts", wholeTexts.loop);
  for (const [name, create] of worker.loops) loops.add(name, create(owner, reader));
  loops.add("notices", noticesLoop(owner, reader));
  loops.add("summary", afterDecisions(owner, summaryLoop(owner, reader, sender)));
  loops.add("deadlines", deadlinesLoop(owner, reader), { background: true });
  loops.add("wake", wakeLoop(owner, reader, coverage), { background: true });
  loops.add("channel", audience.channelLoop, { background: true });
  loops.add("companion", audience.companionLoop, { background: true });
  const onRest = (): void => {
    rested = true;
    stop.abort();
  };
  loops.add("rest", restLoop(owner, reader, audience, onRest), { background: true });

  const inboxTimer = setInterval(ownership.wake, INBOX_EVERY_MS);
  loops.tick();
  await stopped;
  clearInterval(inboxTimer);
  await within(HANDOVER_MS, loops.finished()).catch(() => {});
  if (signal.reason instanceof UnreadableRunError) throw signal.reason;
  log.info({ rested }, "run let go");
  return rested;
}
