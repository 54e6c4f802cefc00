import { randomUUID } from "node:crypto";
import { SWITCHBOARD } from "../../run/author.js";
import { type Change, mergeChanges, type Snapshot } from "../../run/change.js";
import { newControl } from "../../run/controls/control.js";
import { requestStop, stopsOf } from "../../run/controls/stopping.js";
import { note } from "../../run/inbox.js";
import type { Mrkdwn } from "../../run/text.js";
import { isWorking, openWorkflows, threadStatus } from "../../session/progress.js";
import { MAIN } from "../../session/state.js";
import type { SlackClock } from "../../slack/clock.js";
import type { Owner } from "../runtime/context.js";

/** What the thread and the audit log are told of a Stop that no person asked for. */
interface Grounds {
  text: Mrkdwn;
  outcome: string;
}

export function ownStop(snapshot: Snapshot, clock: SlackClock): Change {
  return requestStop(snapshot, newControl({ type: "stop" }, SWITCHBOARD, clock.now()));
}

/** Stops a run that may not go on, and again whenever a raise or someone in the Console sets it going. */
export interface Stopper {
  /** Whether it is working or asking, and no Stop is under way for that. */
  isDue(): boolean;
  stop(grounds?: Grounds): Promise<void>;
}

export function createStopper({ cache, clock, state }: Owner): Stopper {
  /** The coordinator's status when it was last stopped here, so that a refused Stop is not asked for endlessly. */
  let stoppedIn: string | undefined;

  function isDue(): boolean {
    const { run, calls } = cache.snapshot;
    const workflows = openWorkflows(state);
    // The coordinator needs a turn in which to end the workflows that it has been asked to.
    const isWindingUp = workflows.length > 0 && workflows.every(({ id }) => run.stops?.[id]);
    const isActive = isWorking(state) || [...calls.values()].some(({ stoppedBy }) => !stoppedBy);
    const status = threadStatus(state, MAIN)?.id ?? "";
    return isActive && !isWindingUp && status !== stoppedIn && stopsOf(cache.snapshot).length === 0;
  }

  return {
    isDue,
    async stop(grounds) {
      const status = threadStatus(state, MAIN)?.id ?? "";
      const told: Change | undefined = grounds && {
        put: [note(`stopped:${randomUUID()}`, grounds.text, { urgent: true })],
        audit: [{ action: "stop", who: "switchboard", outcome: grounds.outcome }],
      };
      await cache.change((snapshot) =>
        isDue() ? mergeChanges([ownStop(snapshot, clock), told ?? {}]) : undefined,
      );
      stoppedIn = status;
    },
  };
}
