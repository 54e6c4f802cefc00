import { retrieveThread } from "../../agents/sessions.js";
import type { Config } from "../../config/schema.js";
import { termsDigest } from "../../policy/changes.js";
import { decideAlone } from "../../policy/decide.js";
import { groupsIn } from "../../policy/people.js";
import { audienceOf, needsOwnApproval, peopleIn, termsOf } from "../../policy/terms.js";
import {
  awaitsPerson,
  type CallRecord,
  decisionOf,
  isOpen,
  recordId,
  type Step,
  settledAs,
  wentOut,
} from "../../run/calls/call.js";
import { settleCall } from "../../run/calls/call-steps.js";
import { type Change, mergeChanges, type Snapshot } from "../../run/change.js";
import { stopCall, stopperOf } from "../../run/controls/stopping.js";
import { PRIORITY } from "../../run/delivery.js";
import { asRecalled, recalledSteps } from "../../run/recovery/recalled-calls.js";
import { hasEnded, requireSession } from "../../run/run.js";
import { settlingUpdates } from "../../run/waiting/wait-steps.js";
import { asks, needOf } from "../../session/calls.js";
import { labelOf } from "../../session/progress.js";
import { type Call, drain, MAIN } from "../../session/state.js";
import { questionIn } from "../../view/requests/question.js";
import { inputPreview, targetOf } from "../../view/text/tool-input.js";
import type { Loop, Owner, Pass } from "../runtime/context.js";
import { earliest } from "../runtime/loops.js";
import type { SessionReader } from "../session/reader.js";
import { backendOf } from "./backends.js";
import { vouchedAllowance } from "./givers.js";
import { shownAt } from "./shown.js";

/** Calls that open this close together are one burst, which notifies once. */
export const BURST_MS = 30_000;

/** Whom a request or a reminder mentions. */
export async function audienceFor({ config, cache, people }: Pass, record: CallRecord): Promise<string[]> {
  const { run } = cache.snapshot;
  const terms = termsOf(config, run, record);
  if (!run.requester) return audienceOf(terms, record.votes, run, undefined);
  const alone = { id: run.requester, name: "", standing: "member" as const, groups: [] };
  const groups = groupsIn(peopleIn(terms));
  const needsLookUp = groups.length > 0 && audienceOf(terms, record.votes, run, alone)[0] !== run.requester;
  // If the lookup fails the approvers are told, and the click is checked anyway.
  const requester = needsLookUp ? await people.person(run.requester, groups).catch(() => alone) : alone;
  return audienceOf(terms, record.votes, run, requester);
}

/** Stores a record for each call that needs us, and settles records as the session's events close them. */
export function callsLoop(owner: Owner, reader: SessionReader): Loop {
  const { agents, cache, state } = owner;
  const touched = new Set<string>();
  /** An event that comes late may still correct these, and any that merely looked closed. */
  const settledHere = new Set<string>();
  /** For this pass: the allowance that may settle each open call, by the ids of both. */
  const vouched = new Map<string, string | undefined>();
  /** Calls that look closed although our decision went out, and when its echo must be listable. */
  const doubted = new Map<string, number>();
  let lookedAt = 0;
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

  /** A loss can take the record of a call that is over. Its card may share a message with one that is not. */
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

  /** The decision on an open call that a Stop, the newest config or the clock makes. */
  function withoutPeople(record: CallRecord, snapshot: Snapshot): Change | undefined {
    const call = state.calls.get(record.call);
    const stopper = record.stoppedBy ?? (call && stopperOf(snapshot, record, call.at));
    if (stopper) return stopCall(record, stopper, owner.sharedNow());
    const { run } = snapshot;
    const usable = run.allowances.filter(({ id }) => id === vouched.get(record.id));
    const { config } = owner.inForce();
    return decideAlone(config, run, record, owner.sharedNow(), shownAt(owner, record), usable);
  }

  function open(drafts: CallRecord[], snapshot: Snapshot): Change[] {
    const { calls } = snapshot;
    const now = owner.sharedNow();
    const recent = [...calls.values()].filter(
      (other) => awaitsPerson(other) && other.openedAt > now - BURST_MS,
    );
    const notified = new Set(recent.flatMap((other) => other.notifies));
    // Records are listed by this time, so those of one burst must not tie.
    const newestAt = Math.max(now, ...[...calls.values()].map(({ openedAt }) => openedAt));
    return drafts
      .filter(({ id }) => !cache.record(id))
      .map((draft, index) => ({ ...draft, openedAt: newestAt + (index + 1) / 1000 }))
      .map((record) => {
        const inputs = { [record.call]: record.input };
        const alone = withoutPeople(record, snapshot);
        const decided = alone?.calls?.[0];
        // A call that config allows shows only in Activity; one that it denies gets a card that says why.
        if (decided)
          return {
            ...alone,
            inputs,
            calls: [
              {
                ...decided,
                notifies: [],
                silent: decisionOf(decided)?.result === "allow" || (record.silent && !!decided.stoppedBy),
              },
            ],
          };
        const notifies = record.notifies.filter((who) => !notified.has(who));
        for (const who of notifies) notified.add(who);
        return { inputs, calls: [{ ...record, notifies }] };
      });
  }

  function isInDoubt(record: CallRecord, { run }: Snapshot): boolean {
    if (hasEnded(run) || !wentOut(record)) return false;
    if (!doubted.has(record.id)) doubted.set(record.id, owner.sharedNow() + owner.timing.settleMs);
    return reader.checkedAt < (doubted.get(record.id) ?? 0);
  }

  /** The look is a task of its own, so that it never delays a card. */
  function nextLook(): number | undefined {
    for (const id of doubted.keys()) if (!cache.snapshot.calls.has(id)) doubted.delete(id);
    const dueAt = earliest([...doubted.values()].filter((at) => at > lookedAt));
    if (dueAt === undefined || owner.sharedNow() < dueAt) return dueAt;
    lookedAt = owner.sharedNow();
    void owner.loops.persist(() => reader.catchUp());
    return nextLook();
  }

  function settle(record: CallRecord, snapshot: Snapshot): Change | undefined {
    const settled = settleCall(state, snapshot.run, asRecalled(state, cache.marks, record));
    if (!settled) return isOpen(record) ? withoutPeople(record, snapshot) : undefined;
    if (settledAs(settled) === "closed" && isInDoubt(record, snapshot)) return undefined;
    settledHere.add(record.id);
    // A passed gate is followed by a step of its own, and no event will prompt that.
    if (record.step === "gate") state.changed.calls.add(record.call);
    return { calls: [settled], ...settlingUpdates(snapshot, settled) };
  }

  return async (pass) => {
    if (!reader.ready) return undefined;
    for (const id of drain(state.changed.calls)) touched.add(id);
    if (touched.size === 0 && cache.snapshot.calls.size === 0) return undefined;

    const drafts: CallRecord[] = [];
    const restorations: Change[] = [];
    for (const id of hasEnded(cache.snapshot.run) ? [] : touched) {
      const call = state.calls.get(id);
      const record = call && (await draft(pass, call));
      if (record) drafts.push(record);
      if (call && cache.snapshot.run.recalledAt) restorations.push(...(await restored(pass, call)));
    }
    vouched.clear();
    for (const record of [...cache.snapshot.calls.values(), ...drafts].filter(isOpen))
      vouched.set(record.id, (await vouchedAllowance(pass, record))?.id);
    const corrigible = [...touched]
      .flatMap((call) => [recordId("confirm", call), recordId("respond", call)])
      .filter((id) => settledHere.has(id) || settledAs(cache.settled.get(id)) === "closed");

    await cache.change((snapshot) => {
      const known = [...snapshot.calls.values(), ...corrigible.flatMap((id) => cache.settled.get(id) ?? [])];
      const changes = [
        ...known.flatMap((record) => settle(record, snapshot) ?? []),
        ...open(drafts, snapshot),
        ...restorations,
      ];
      return changes.length > 0 ? mergeChanges(changes) : undefined;
    });
    touched.clear();
    return nextLook();
  };
}
