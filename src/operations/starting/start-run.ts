import { hasEnded, type Run } from "../../run/run.js";
import { allFresh } from "../../slack/directory/lookup-cache.js";
import { Refusal } from "../../support/errors.js";
import { START } from "../../view/refusals/refusals.js";
import { audited, authorise, lookUp } from "../access.js";
import type { PersonActor } from "../actor.js";
import { settingsIn } from "../place.js";
import type { Services } from "../services.js";
import { createRun, type RunSpec } from "./create-run.js";
import { recentThreads } from "./in-dm.js";
import { typedBudgetFor } from "./run-options.js";

export interface StartRequest extends Omit<RunSpec, "requester" | "budgetCents"> {
  /** Dollars, as typed. */
  budget?: string;
}

/** Starts a run that a person asks for, if they may. Undefined if it had already been started. */
export async function startRun(
  services: Services,
  actor: PersonActor,
  { budget, ...spec }: StartRequest,
): Promise<Run | undefined> {
  const subject = { channel: spec.channel, requester: actor.id };
  const policy = await settingsIn(services, spec.channel);
  const channels = [spec.channel, policy.subagent_threads].filter((id) => id !== "here");
  const [requester] = await allFresh(() =>
    Promise.all([
      authorise(services, subject, actor, "start"),
      // Fills the cache, so that `createRun` waits for nothing once the person is authorised.
      lookUp(services, subject, actor.id, Promise.all(channels.map(services.people.channel))),
    ]),
  );
  const budgetCents =
    budget === undefined
      ? undefined
      : await audited(services, subject, actor.id, "start", () => typedBudgetFor(policy, budget));
  const earlier = spec.threadTs === spec.ts ? await recentThreads(services, spec.channel) : [];
  const quoted = earlier.length > 0 ? { ...spec.quoted, earlier } : spec.quoted;
  return createRun(services, { kind: "person" }, { ...spec, quoted, requester, budgetCents });
}

/** A `once` name that lets only one run follow another in a thread, however many people ask at once. */
export function threadClaim(channel: string, threadTs: string, previousRun = ""): string {
  return `thread:${channel}:${threadTs}:${previousRun}`;
}

/** The claim for a new run in this thread. Refuses if an open run lives there. */
export async function freeThreadClaim(
  { directory, store }: Services,
  channel: string,
  threadTs: string,
): Promise<string> {
  const pointer = await directory.pointer(channel, threadTs);
  const current = pointer && (await store.read(pointer.run));
  if (current && !hasEnded(current.run)) throw new Refusal(START.threadHasRun);
  return threadClaim(channel, threadTs, pointer?.run);
}
