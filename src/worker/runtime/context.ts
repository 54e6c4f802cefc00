import type { APIError } from "@anthropic-ai/sdk";
import type { Adapters, Services } from "../../operations/services.js";
import { toldOfFailure } from "../../policy/unattended.js";
import { note } from "../../run/inbox.js";
import type { Mrkdwn } from "../../run/text.js";
import type { SharedMs } from "../../run/time.js";
import type { SessionState } from "../../session/state.js";
import type { Reconciler } from "../../slack/reconcile/reconciler.js";
import type { Lease } from "../../store/lease.js";
import type { Mutex } from "../../support/async.js";
import { withMentions } from "../../view/unattended.js";
import type { Deliveries } from "../session/deliveries.js";
import type { Loops } from "./loops.js";
import type { RunCache } from "./run-cache.js";

/** What one run's loops share. It outlasts a reload, and so has no config: see `Pass`. */
export interface Owner extends Adapters {
  /** For what happens outside a pass, and for the last check before a write, which must go by the newest config. */
  inForce(): Pass;
  lease: Lease;
  cache: RunCache;
  state: SessionState;
  reconciler: Reconciler;
  loops: Loops<Pass>;
  deliveries: Deliveries;
  waitOutSpendLimit(error: APIError): Promise<void>;
  /** Sends that overlap can be refused, so a session gets one at a time. */
  sending: Mutex;
  signal: AbortSignal;
}

/** The owner, with the one snapshot of the config that holds for one pass of a loop. */
export interface Pass extends Owner, Services {}

/**
 * One of an owner's jobs. It looks at how things stand, takes a step if one is needed, and may return the
 * time at which it wants to look again. It is called after every change, so finding nothing to do is cheap.
 */
export type Loop = (pass: Pass) => Promise<SharedMs | undefined>;

/** Says it in the run's thread, unless that has been done. */
export async function noteOnce({ cache, reconciler }: Owner, id: string, text: string): Promise<void> {
  const wanted = note(id, text);
  await reconciler.lookUp([wanted.id]);
  await cache.change(({ inbox }) =>
    reconciler.isDone(wanted.id) || inbox.some((each) => each.id === wanted.id)
      ? undefined
      : { put: [wanted] },
  );
}

/** The same for a failure, of which somebody must hear even if the run has no requester. */
export function noteFailureOnce(owner: Owner, id: string, text: Mrkdwn): Promise<void> {
  const told = toldOfFailure(owner.inForce().config, owner.cache.snapshot.run);
  return noteOnce(owner, id, withMentions(text, told));
}
