import { APIError } from "@anthropic-ai/sdk";
import { explain, isAccessProblem, isRefusal, isSpendLimit } from "../../agents/errors.js";
import { budgetParam, retrieveSession, retrieveThread } from "../../agents/sessions.js";
import { mergeChanges, type Snapshot } from "../../run/change.js";
import { type Control, type ControlOf, stageOfAttempt } from "../../run/controls/control.js";
import {
  afterArchivingThread,
  afterInterrupt,
  afterRefusal,
  type ControlFacts,
  type ControlStep,
  finish,
  nextForControl,
  type Progress,
  restageControl,
  subagentToTell,
} from "../../run/controls/control-steps.js";
import { isClosing } from "../../run/controls/stopping.js";
import { PRIORITY } from "../../run/delivery.js";
import { isControl, note } from "../../run/inbox.js";
import { end, hasEnded, requireSession } from "../../run/run.js";
import { labelOf, openWorkflows, threadStatus } from "../../session/progress.js";
import { MAIN } from "../../session/state.js";
import { closedNote, reportLine } from "../../view/progress/reports.js";
import type { Loop, Owner } from "../runtime/context.js";
import { earliest } from "../runtime/loops.js";
import type { BudgetKeeper } from "../spending/budget.js";
import type { CoverageCheck } from "./coverage.js";
import type { SessionReader } from "./reader.js";
import type { Sender } from "./sender.js";

/** Carries out Stop, Close, Raise and Archive, each as a task of its own, so that none waits for another. */
export function controlsLoop(
  owner: Owner,
  reader: SessionReader,
  sender: Sender,
  coverage: CoverageCheck,
  budget: BudgetKeeper,
): Loop {
  const { agents, cache, deliveries, loops, state, signal, timing } = owner;
  const how = { priority: PRIORITY.request, signal };
  const session = (): string => requireSession(cache.snapshot.run);

  const facts = (): ControlFacts => ({
    state: reader.ready ? state : undefined,
    configChecked: coverage.isCurrent(),
    noWork: coverage.noWork(),
    hasSeen: (at) => reader.checkedAt >= at + timing.settleMs,
    isAwaiting: sender.isAwaiting(),
    isFailing: (id) => deliveries.failures(id) > 0,
    nameOf: (thread) => labelOf(state, thread, cache.snapshot.run.agentName ?? ""),
  });

  function stepFor(id: string, snapshot: Snapshot): ControlStep | undefined {
    const control = snapshot.inbox.filter(isControl).find((each) => each.id === id);
    return control && nextForControl(snapshot, control, facts());
  }

  /** Stores a control's progress together with what the thread is told of it. */
  async function record(
    control: Control,
    progress: (snapshot: Snapshot) => Progress | undefined,
  ): Promise<undefined> {
    await cache.change((snapshot) => {
      const { change, report } = progress(snapshot) ?? {};
      if (!change || !report) return change;
      const subagent = "thread" in control ? facts().nameOf(control.thread) : undefined;
      const id = report.kind === "deferred" ? `${control.id}:deferred` : control.id;
      const about = subagentToTell(state, control, report);
      return mergeChanges([change, { put: [note(id, reportLine(control, report, subagent), { about })] }]);
    });
  }

  async function interrupt(
    stop: Control,
    step: ControlStep & { do: "interrupt" },
  ): Promise<number | undefined> {
    const attempt = await sender.send(stop.id, step.event, {
      attemptAt: step.attemptAt,
      record: (at) => cache.change((snapshot) => restageControl(snapshot, stop, stageOfAttempt(at))),
    });
    if (attempt.kind === "later") return attempt.atMs;
    if (attempt.kind === "refused") throw attempt.error;
    const { echo, claim } = attempt.value;
    await cache.change((snapshot) =>
      mergeChanges([claim, afterInterrupt(snapshot, stop, echo, owner.sharedNow())]),
    );
    return undefined;
  }

  /** Setting a cap and archiving can be repeated safely, given a look first. */
  async function raise(control: ControlOf<"raise">): Promise<undefined> {
    await budget.cover();
    const wanted = Math.min(control.cents, cache.snapshot.run.reservedToCents ?? 0);
    const { costCents, budgetCents = Infinity } = await reader.retrieve(PRIORITY.request);
    const isNeeded = budgetCents < wanted;
    const cents = isNeeded ? Math.max(wanted, costCents + 1) : budgetCents;
    if (isNeeded) {
      await owner.lease.check();
      await agents.client.beta.sessions.update(session(), { budget: budgetParam(cents) });
    }
    // The raise has happened, so a spend limit must not have it reported as refused.
    await reader.catchUp().catch((error) => (isSpendLimit(error) ? undefined : Promise.reject(error)));
    return record(control, () =>
      finish(control, Number.isFinite(cents) ? { kind: "raised", cents } : undefined),
    );
  }

  async function archiveThread(control: ControlOf<"archive-thread">): Promise<undefined> {
    const { thread } = control;
    if (!(await retrieveThread(agents, session(), thread, how))?.archived) {
      await owner.lease.check();
      await agents.client.beta.sessions.threads.archive(thread, { session_id: session() });
    }
    return record(control, (snapshot) => afterArchivingThread(snapshot, control, facts().nameOf(thread)));
  }

  async function archive(close: Control): Promise<undefined> {
    if ((await retrieveSession(agents, session(), how))?.status !== "archived") {
      await owner.lease.check();
      await agents.client.beta.sessions.archive(session());
    }
    await reader.list(MAIN, PRIORITY.answer);
    await cache.change(({ run }) => ({
      run: { phase: end(run.phase, { code: "closed", by: close.by.name }) },
      put: [note(close.id, closedNote(close))],
      done: [close.id],
    }));
  }

  async function carryOut(control: Control, step: ControlStep): Promise<number | undefined> {
    switch (step.do) {
      case "change":
        return record(control, (snapshot) => {
          const now = stepFor(control.id, snapshot);
          return now?.do === "change" ? now : undefined;
        });
      case "cancel-start":
        await cache.change(({ run }) =>
          run.phase.kind === "starting"
            ? { run: { phase: end(run.phase, { code: "stopped", by: control.by.name }) } }
            : undefined,
        );
        return undefined;
      case "interrupt":
        return interrupt(control, step);
      case "look":
        return reader.catchUp().then(() => undefined);
      case "raise":
        deliveries.begin(control.id);
        return raise(step.control);
      case "archive-thread":
        deliveries.begin(control.id);
        return archiveThread(step.control);
      case "archive":
        deliveries.begin(control.id);
        return archive(control);
    }
  }

  /** Only a plain no ends a control, and Close outlasts even that: a workflow or a new turn can be in its way. */
  async function afterFailure(control: Control, err: unknown): Promise<number | undefined> {
    if (!(err instanceof APIError)) throw err;
    if (isRefusal(err)) await reader.catchUp().catch(() => {});
    if (hasEnded(cache.snapshot.run)) return undefined;
    const isPartOfClose = control.type === "close" || (control.type === "stop" && isClosing(cache.snapshot));
    // A raise that waited out a spend limit would set the run going weeks later, with nobody watching.
    const isFinal = !isAccessProblem(err) || (isSpendLimit(err) && control.type === "raise");
    if (isRefusal(err) && isFinal && !isPartOfClose)
      return record(control, (snapshot) => afterRefusal(snapshot, control, explain(err)));
    owner.log.warn({ err, control: control.type }, "a write to Anthropic failed");
    const retryAt = deliveries.failed(control.id, err);
    if (isSpendLimit(err)) throw err;
    return retryAt;
  }

  /** A wait after a failure holds only for the step that failed, and only until the session moves on. */
  const waits = new Map<string, { until: number; since: string }>();
  const circumstances = (step: ControlStep): string =>
    [step.do, threadStatus(state, MAIN)?.id, state.echoes.size, openWorkflows(state).length].join();

  async function takeStep(control: Control): Promise<void> {
    const step = stepFor(control.id, cache.snapshot);
    const until = step && (await carryOut(control, step).catch((err) => afterFailure(control, err)));
    if (step && until) waits.set(control.id, { until, since: circumstances(step) });
    else waits.delete(control.id);
  }

  function dueAt({ id }: Control, step: ControlStep): number {
    const wait = waits.get(id);
    const retryAt = wait?.since === circumstances(step) ? wait.until : 0;
    return step.do === "look" ? Math.max(retryAt, step.after + timing.settleMs) : retryAt;
  }

  return async () => {
    const times = cache.snapshot.inbox.filter(isControl).map((control) => {
      const step = stepFor(control.id, cache.snapshot);
      if (step && owner.sharedNow() < dueAt(control, step)) return dueAt(control, step);
      if (step) loops.spawn(() => takeStep(control), control.id);
      return undefined;
    });
    return earliest(times);
  };
}
