import { retrieveThread } from "../../agents/sessions.js";
import type { Config } from "../../config/schema.js";
import { termsDigest } from "../../policy/changes.js";
import { needsOwnApproval, termsOf } from "../../policy/terms.js";
import { type CallRecord, recordId, type Step, settledAs } from "../../run/calls/call.js";
import { settleCall } from "../../run/calls/call-steps.js";
import type { Change } from "../../run/change.js";
import { PRIORITY } from "../../run/delivery.js";
import { asRecalled, recalledSteps } from "../../run/recovery/recalled-calls.js";
import { requireSession } from "../../run/run.js";
import { asks, needOf } from "../../session/calls.js";
import { labelOf } from "../../session/progress.js";
import { type Call, MAIN } from "../../session/state.js";
import { questionIn } from "../../view/requests/question.js";
import { inputPreview, targetOf } from "../../view/text/tool-input.js";
import type { Owner, Pass } from "../runtime/context.js";
import { audienceFor } from "./audience.js";
import { backendOf } from "./backends.js";

/** Makes the records of a session's calls. Nothing is stored here. */
interface Drafting {
  /** The record of the step that a call needs from us, unless it has one. */
  draft(pass: Pass, call: Call): Promise<CallRecord | undefined>;
  /** A loss can take the record of a call that is over. Its card may share a message with one that is not. */
  restored(pass: Pass, call: Call): Promise<Change[]>;
}

export function createDrafting(owner: Owner): Drafting {
  const { agents, cache, state } = owner;
  /** The names of the threads that have had to be looked up. */
  const strangers = new Map<string, string>();

  /** Rules match on the caller's name, so a thread that has not introduced itself is looked up. */
  async function callerOf(thread: string): Promise<string> {
    const { run } = cache.snapshot;
    const known =
      thread === MAIN ? run.agentName : (state.threads.get(thread)?.origin?.name ?? strangers.get(thread));
    if (known) return known;
    const found = await retrieveThread(agents, requireSession(run), thread, {
      priority: PRIORITY.request,
      signal: owner.signal,
    });
    strangers.set(thread, found?.name ?? "An agent");
    return callerOf(thread);
  }

  function stepOf(config: Config, call: Call, need: Step, caller: string): Step {
    const gate = cache.record(recordId("gate", call.id));
    if (need === "confirm" || settledAs(gate) === "allowed" || cache.record(recordId(need, call.id)))
      return need;
    const { run } = cache.snapshot;
    const { ruling, agentGone } = termsOf(config, run, { ...call, step: need, caller });
    return gate ||
      (!asks(state, call) &&
        (agentGone || needsOwnApproval(ruling, !!backendOf(config, run, call.tool), run)))
      ? "gate"
      : need;
  }

  async function draft(pass: Pass, call: Call): Promise<CallRecord | undefined> {
    const { config } = pass;
    const need = needOf(state, call);
    if (!need) return undefined;
    const caller = await callerOf(call.thread);
    const step = stepOf(config, call, need, caller);
    if (cache.record(recordId(step, call.id))) return undefined;
    const record = recordOf(config, call, step, caller);
    if (record.silent) return record;
    const terms = termsDigest(config, cache.snapshot.run, record);
    const audience = await audienceFor(pass, record);
    return { ...record, notifies: audience, asked: { terms, audience } };
  }

  async function restored({ config }: Pass, call: Call): Promise<Change[]> {
    const steps = recalledSteps(state, cache.marks, call).filter(
      (step) => !cache.record(recordId(step, call.id)),
    );
    const caller = steps.length > 0 ? await callerOf(call.thread) : "";
    return steps.flatMap((step) => {
      const record = asRecalled(state, cache.marks, {
        ...recordOf(config, call, step, caller),
        silent: false,
      });
      const settled = settleCall(state, cache.snapshot.run, record);
      return settled ? { calls: [settled], inputs: { [call.id]: call.input } } : [];
    });
  }

  function recordOf(config: Config, call: Call, step: Step, caller: string): CallRecord {
    const { run } = cache.snapshot;
    const { tool, server, input, thread } = call;
    const asked = tool === "ask_human" && step === "respond" ? questionIn(input) : undefined;
    const preview = inputPreview(tool, input);
    const hasBackend = step === "respond" && !!backendOf(config, run, tool);
    const wasApproved = asks(state, call) || !!cache.record(recordId("gate", call.id));
    return {
      id: recordId(step, call.id),
      call: call.id,
      step,
      stage: { kind: "open" },
      workflow: state.threads.get(thread)?.origin?.workflow,
      thread,
      caller,
      tool,
      server,
      input,
      label: strangers.has(thread) ? caller : labelOf(state, thread, run.agentName ?? run.agent),
      target: targetOf(tool, input),
      preview: asked ? { ...preview, cut: asked.isCut } : preview,
      question: asked?.question,
      openedAt: owner.sharedNow(),
      silent: hasBackend,
      unapproved: (step === "respond" && !hasBackend && !wasApproved) || undefined,
      notifies: [],
      votes: [],
    };
  }

  return { draft, restored };
}
