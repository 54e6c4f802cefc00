import type { APIError } from "@anthropic-ai/sdk";
import { explain, isRefusal } from "../../agents/errors.js";
import { budgetParam, retrieveSession, retrieveThread } from "../../agents/sessions.js";
import { type Change, mergeChanges } from "../../run/change.js";
import type { ControlOf } from "../../run/control.js";
import { type Control, stageOfAttempt } from "../../run/control.js";
import { PRIORITY } from "../../run/delivery.js";
import { heldReplies, isControl, note } from "../../run/inbox.js";
import { automaticMessage } from "../../run/message.js";
import { end, hasEnded, requireSession, sessionOf, withSubagent } from "../../run/run.js";
import { isAtBudget, isBusy, isRunning, labelOf, openWorkflows, statusOf } from "../../session/progress.js";
import { ADVISOR, keyOf, MAIN } from "../../session/state.js";
import { safe } from "../../view/blocks.js";
import { plural, usd } from "../../view/words.js";
import type { Owner } from "../runtime/context.js";
import { earliest, type Loop } from "../runtime/loops.js";
import type { SessionReader } from "./reader.js";
import type { Sender } from "./sender.js";

/** How long a session may go on refusing to be archived after it has been interrupted. */
const CLOSE_PATIENCE_MS = 30_000;
const RETRY_MS = 1_000;

/** A control's last change, or when to come back to it. */
type Step = Change | number | undefined;

/** Carries out Stop, Close, Raise and Archive. Each ends with a word on what really happened. */
export function controlsLoop(owner: Owner, reader: SessionReader, sender: Sender): Loop {
  const { agents, cache, state, signal } = owner;
  const how = { priority: PRIORITY.request, signal };
  const session = (): string => requireSession(cache.snapshot.run);
  const say = ({ id }: Control, text: string): Change => ({ put: [note(id, text)] });

  function refused(control: Control, what: string, error: APIError): Change {
    return say(
      control,
      `⚠️ ${safe(control.by.name)} asked to ${what}, but that did not happen. ${safe(explain(error), 500)}`,
    );
  }

  function interrupt(control: Control, thread?: string): ReturnType<Sender["send"]> {
    return sender.send(
      { type: "user.interrupt", ...(thread && { session_thread_id: thread }) },
      {
        attemptAt: control.stage.kind === "sending" ? control.stage.attemptAt : undefined,
        record: (at) => cache.amend(control, { stage: stageOfAttempt(at) }),
      },
    );
  }

  async function stop(control: Control): Promise<Step> {
    const { run, inbox } = cache.snapshot;
    const who = safe(control.by.name);
    const closing = inbox.some(({ type }) => type === "close");
    if (!sessionOf(run))
      return { run: { phase: end(run.phase, `${who} stopped the run before it started.`) } };
    if (
      control.stage.kind === "pending" &&
      (reader.ready ? isAtBudget(state) : run.summary.status === "paused")
    ) {
      // At the cap the API accepts an interrupt and ignores it.
      return closing
        ? {}
        : say(
            control,
            `⏸️ ${who} pressed Stop, but the run is paused at its budget, so there was nothing to stop.`,
          );
    }

    const attempt = await interrupt(control);
    if (attempt.kind === "later") return attempt.atMs;
    if (attempt.kind === "refused") {
      await reader.catchUp().catch(() => {});
      return {
        ...(hasEnded(cache.snapshot.run) ? {} : refused(control, "stop the run", attempt.error)),
        run: { stoppedAt: control.at },
      };
    }

    const held = heldReplies(inbox).filter(({ at }) => at <= control.at).length;
    const workflows = reader.ready ? openWorkflows(state) : run.summary.workflows;
    const text = [
      run.summary.status === "done"
        ? `⏹️ ${who} asked to stop the run; nothing was running.`
        : `⏹️ Stopped by ${who}.`,
      held > 0 && `${plural(held, "held message")} went back unsent.`,
      workflows.length > 0 && "Stopping does not end a workflow, so I have asked the coordinator to.",
      "Reply here to go on.",
    ];
    const request = `${control.by.name} stopped this run. End every open workflow run (${workflows.join(", ")}) now, and start no other work.`;
    return mergeChanges([
      attempt.value,
      {
        run: {
          stoppedAt: control.at,
          interrupted: control.id,
          stops: { ...run.stops, [MAIN]: { by: control.by, through: state.latestAt } },
        },
      },
      closing ? {} : say(control, text.filter(Boolean).join(" ")),
      workflows.length > 0 ? { put: [automaticMessage(control.by, request, control.at + 1)] } : {},
    ]);
  }

  async function stopThread(control: ControlOf<"stop-thread">): Promise<Step> {
    if (!reader.ready) return undefined;
    const { thread, by } = control;
    const name = labelOf(state, thread, cache.snapshot.run.agentName ?? "");
    if (control.stage.kind === "pending" && (!isBusy(statusOf(state, thread)) || isAtBudget(state))) {
      return say(
        control,
        `${safe(by.name)} asked to stop ${safe(name)}, which was not working, so nothing changed.`,
      );
    }
    const attempt = await interrupt(control, thread);
    if (attempt.kind === "later") return attempt.atMs;
    if (attempt.kind === "refused") return refused(control, `stop ${safe(name)}`, attempt.error);

    const facts = {
      run: {
        ...withSubagent(cache.snapshot.run, thread, { stoppedAt: control.at }),
        stops: { ...cache.snapshot.run.stops, [thread]: { by, through: state.latestAt } },
      },
    };
    if (name === ADVISOR) return mergeChanges([attempt.value, facts]);
    // An interrupted subagent sends no report, and the coordinator would wait for one.
    const text = `${by.name} stopped your subagent ${name} (thread ${thread}). It will send no report, so do not wait for one.`;
    const told = { put: [automaticMessage(by, text)] };
    return mergeChanges([
      attempt.value,
      facts,
      told,
      say(control, `⏹️ ${safe(by.name)} stopped ${safe(name)}.`),
    ]);
  }

  /** Setting a cap and archiving can be repeated safely, given a look first. */
  async function raise(control: ControlOf<"raise">): Promise<Step> {
    const found = await retrieveSession(agents, session(), how);
    if (!found) return {};
    const capCents = Math.max(control.cents, found.costCents + 1);
    if ((found.budgetCents ?? 0) < control.cents) {
      await owner.lease.check();
      await agents.client.beta.sessions.update(session(), { budget: budgetParam(capCents) });
    }
    await reader.catchUp();
    const nowCents = (found.budgetCents ?? 0) < control.cents ? capCents : (found.budgetCents ?? 0);
    return say(control, `▶️ ${safe(control.by.name)} raised the budget to ${usd(nowCents)}.`);
  }

  async function archiveThread({ thread }: ControlOf<"archive-thread">): Promise<Step> {
    if ((await retrieveThread(agents, session(), thread, how))?.archived === false) {
      await owner.lease.check();
      await agents.client.beta.sessions.threads.archive(thread, { session_id: session() });
    }
    return { run: withSubagent(cache.snapshot.run, thread, { archived: true }) };
  }

  async function close(control: Control): Promise<Step> {
    if (!reader.ready || cache.snapshot.inbox.some(({ type }) => type === "stop")) return undefined;
    const isPatient = Date.now() < control.at + CLOSE_PATIENCE_MS;
    if (isRunning(statusOf(state, MAIN)) && isPatient) return Date.now() + RETRY_MS;
    try {
      await owner.lease.check();
      if ((await retrieveSession(agents, session(), how))?.status !== "archived")
        await agents.client.beta.sessions.archive(session());
    } catch (error) {
      if (isRefusal(error) && isPatient) return Date.now() + RETRY_MS;
      throw error;
    }
    const ended = `${safe(control.by.name)} closed the run. Start a new one to go on.`;
    await reader.list(MAIN, PRIORITY.answer);
    return { ...say(control, `⏹️ ${ended}`), run: { phase: end(cache.snapshot.run.phase, ended) } };
  }

  async function carryOut(control: Control): Promise<Step> {
    if (hasEnded(cache.snapshot.run)) return {};
    const verbs = {
      close: "close the run",
      raise: "raise the budget",
      "archive-thread": "archive a subagent",
    };
    if (control.type === "stop") return stop(control);
    if (control.type === "stop-thread") return stopThread(control as ControlOf<"stop-thread">);
    try {
      if (control.type === "raise") return await raise(control);
      return await (control.type === "close"
        ? close(control)
        : archiveThread(control as ControlOf<"archive-thread">));
    } catch (error) {
      if (!isRefusal(error)) throw error;
      return refused(control, verbs[control.type], error);
    }
  }

  const notBefore = new Map<string, number>();
  return async () => {
    const controls = cache.snapshot.inbox.filter(isControl);
    const times: (number | undefined)[] = [];
    for (const control of controls.sort((a, b) => Number(b.type === "stop") - Number(a.type === "stop"))) {
      const waits = control.type === "close" && Date.now() < (notBefore.get(control.id) ?? 0);
      const step = waits ? notBefore.get(control.id) : await carryOut(control);
      if (typeof step === "object") {
        await cache.change(() => ({ ...step, done: [control.id] }));
        if ("thread" in control)
          state.changed.entries.add(keyOf.subagent(control.thread)).add(keyOf.advisor(control.thread));
      } else if (step !== undefined) {
        notBefore.set(control.id, step);
        times.push(step);
      }
    }
    return earliest(times);
  };
}
