import { describeSession } from "../../agents/elsewhere.js";
import { gapsOf } from "../../policy/adoption.js";
import { rulesDigest } from "../../policy/changes.js";
import { toldOfFailure } from "../../policy/unattended.js";
import { type Change, mergeChanges, type Snapshot } from "../../run/change.js";
import { newControl } from "../../run/controls/control.js";
import { requestStop, stopsOf } from "../../run/controls/stopping.js";
import { PRIORITY } from "../../run/delivery.js";
import { note } from "../../run/inbox.js";
import { bypassesRules, hasEnded, requireSession } from "../../run/run.js";
import { SWITCHBOARD } from "../../run/stored.js";
import { isWorking, openWorkflows, threadStatus } from "../../session/progress.js";
import { MAIN } from "../../session/state.js";
import { rulesBypassedNote } from "../../view/requests/config-changes.js";
import type { Owner } from "../runtime/context.js";
import type { Loop } from "../runtime/loops.js";
import type { SessionReader } from "./reader.js";

export interface CoverageCheck {
  /** Whether `run.coverage` is about the rules in force. Until it is, the agent is given no more work. */
  isCurrent(): boolean;
  loop: Loop;
}

/** Checks rules that have changed against the session's own copy of its agents, which is what runs. */
export function createCoverageCheck(owner: Owner, reader: SessionReader): CoverageCheck {
  const { agents, config, cache, state, signal } = owner;
  let known: { reloads: number; digest: string | undefined } | undefined;
  /** The coordinator's status when it was last stopped here, so that a refused Stop is not asked for endlessly. */
  let stoppedIn: string | undefined;

  function rulesInForce(): string | undefined {
    if (known?.reloads !== owner.reloads)
      known = { reloads: owner.reloads, digest: rulesDigest(config, cache.snapshot.run) };
    return known.digest;
  }

  const isCurrent = (): boolean => cache.snapshot.run.coverage?.rules === rulesInForce();

  async function findGaps(): Promise<string[]> {
    const { run, inbox } = cache.snapshot;
    const priority = inbox.length > 0 ? PRIORITY.answer : PRIORITY.result;
    const session = await describeSession(agents, requireSession(run), { priority, signal });
    if (session) return gapsOf(config, run, session);
    // This ends the run if its session has been deleted.
    await reader.retrieve(priority);
    throw new Error("The session could not be read");
  }

  const stop = (snapshot: Snapshot): Change =>
    requestStop(snapshot, newControl({ type: "stop" }, SWITCHBOARD, owner.clock.now()));

  function halt(snapshot: Snapshot, gaps: string[]): Change {
    const { run, revision, calls } = snapshot;
    const isStopping = isWorking(state) || calls.size > 0;
    const text = rulesBypassedNote(
      gaps,
      run.requester ? [run.requester] : toldOfFailure(config, run),
      isStopping,
    );
    return mergeChanges([
      {
        put: [note(`rules-bypassed:${revision}`, text, { urgent: true })],
        audit: [{ action: "stop", who: "switchboard", outcome: `rules: ${gaps.join(" ")}` }],
      },
      isStopping ? stop(snapshot) : {},
    ]);
  }

  function record(snapshot: Snapshot, rules: string | undefined, gaps: string[]): Change {
    const { adoption } = snapshot.run;
    // A session made elsewhere is not ours to stop, so its card discloses the gaps, as when it came in.
    if (adoption) return { run: { coverage: { rules, holds: true }, adoption: { ...adoption, gaps } } };
    const holds = gaps.length === 0;
    const isNews = !holds && !bypassesRules(snapshot.run);
    return mergeChanges([{ run: { coverage: { rules, holds } } }, isNews ? halt(snapshot, gaps) : {}]);
  }

  async function check(): Promise<void> {
    const rules = rulesInForce();
    const gaps = rules ? await findGaps() : [];
    await cache.change((snapshot) =>
      rules === rulesInForce() && !hasEnded(snapshot.run) ? record(snapshot, rules, gaps) : undefined,
    );
  }

  /** A raise that was already on its way, or someone in the Console, can set the session going again. */
  async function keepStopped(): Promise<void> {
    const status = threadStatus(state, MAIN)?.id;
    if (!isWorking(state) || openWorkflows(state).length > 0 || status === stoppedIn) return;
    await cache.change((snapshot) => (stopsOf(snapshot).length === 0 ? stop(snapshot) : undefined));
    stoppedIn = status;
  }

  return {
    isCurrent,
    async loop() {
      if (!reader.ready || hasEnded(cache.snapshot.run)) return undefined;
      if (!isCurrent()) await check();
      else if (bypassesRules(cache.snapshot.run)) await keepStopped();
      return undefined;
    },
  };
}
