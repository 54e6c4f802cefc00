/** The fold marks the entries that an event changes. These are the ones that a change to the stored run does. */
import type { Snapshot } from "../../run/change.js";
import { hasEnded, type Run } from "../../run/run.js";
import { areSlotsShort } from "../../run/subagent-slots.js";
import { keyOf, type SessionState } from "../../session/state.js";

/** What entries are drawn from, besides the session's state. */
export interface Basis {
  run: Run;
  /** The subagents that someone has asked to stop or archive. */
  controlled: string[];
  slotsAreShort: boolean;
}

export function basisOf({ run, inbox }: Snapshot, state: SessionState): Basis {
  const controlled = inbox.flatMap((each) => ("thread" in each ? each.thread : []));
  return { run, controlled, slotsAreShort: areSlotsShort(state, run) };
}

/** The keys of the entries that must be drawn again. */
export function staleEntries(state: SessionState, before: Basis, now: Basis): string[] {
  return [
    ...(affectsEveryEntry(before.run, now.run) ? state.entries.keys() : []),
    ...changedSubagents(before, now).flatMap((thread) => [keyOf.subagent(thread), keyOf.advisor(thread)]),
    ...(now.slotsAreShort === before.slotsAreShort
      ? []
      : state.subagents.map(({ id }) => keyOf.subagent(id))),
    ...(now.run.stops === before.run.stops ? [] : [...state.workflows.keys()].map(keyOf.workflow)),
  ];
}

function affectsEveryEntry(before: Run, now: Run): boolean {
  return (
    hasEnded(now) !== hasEnded(before) ||
    now.companion !== before.companion ||
    now.summary.card !== before.summary.card
  );
}

function changedSubagents(before: Basis, now: Basis): string[] {
  return [...Object.keys(now.run.subagents), ...before.controlled, ...now.controlled].filter(
    (thread) =>
      now.run.subagents[thread] !== before.run.subagents[thread] ||
      now.controlled.includes(thread) !== before.controlled.includes(thread),
  );
}
