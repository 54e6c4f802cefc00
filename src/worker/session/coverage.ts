import { describeLineup } from "../../agents/elsewhere.js";
import type { Config } from "../../config/schema.js";
import { isStillTheirs } from "../../operations/acting-as.js";
import { gapsOf } from "../../policy/adoption.js";
import { rulesDigest } from "../../policy/changes.js";
import { fileToolsOf } from "../../policy/file-tools.js";
import { isAgentGone } from "../../policy/rules.js";
import { toldOfHoldUp } from "../../policy/unattended.js";
import { type Change, mergeChanges, type Snapshot } from "../../run/change.js";
import { PRIORITY } from "../../run/delivery.js";
import { note } from "../../run/inbox.js";
import { hasEnded, type NoWorkCause, type Run, requireSession } from "../../run/run.js";
import { isWorking } from "../../session/progress.js";
import { derived } from "../../support/derived.js";
import { rulesBypassedNote } from "../../view/requests/config-changes.js";
import type { Loop, Owner, Pass } from "../runtime/context.js";
import type { AudienceCheck } from "./audience.js";
import type { SessionReader } from "./reader.js";
import { createStopper, ownStop } from "./stopper.js";
import { nameCredentials } from "./vaults.js";

export interface CoverageCheck {
  /** Whether the run has been checked against the config in force. Until then, the agent is given no more work. */
  isCurrent(): boolean;
  noWork(): NoWorkCause | undefined;
  loop: Loop;
}

type Findings = { gaps: string[] } & Pick<Run, "fileTools">;

/** Checks that the config still covers a run. Rules are held against the session's own copy of its agents. */
export function createCoverageCheck(
  owner: Owner,
  reader: SessionReader,
  audience: AudienceCheck,
): CoverageCheck {
  const { agents, cache, state, signal } = owner;
  const stopper = createStopper(owner);
  const rulesInForce = derived(owner.inForce, ({ config }) => rulesDigest(config, cache.snapshot.run));
  let vault: { checkedUnder: Config; isTheirs: boolean } | undefined;

  const areRulesChecked = (): boolean => cache.snapshot.run.coverage?.rules === rulesInForce();
  const isVaultChecked = (): boolean =>
    !cache.snapshot.run.actingAs || vault?.checkedUnder === owner.inForce().config;

  function noWork(): NoWorkCause | undefined {
    const { run } = cache.snapshot;
    if (run.coverage?.holds === false) return "rules";
    if (isAgentGone(owner.inForce().config, run)) return "agent-gone";
    if (audience.isBarred()) return "channel-shared";
    return vault?.isTheirs === false ? "vault-unmapped" : undefined;
  }

  async function checkVault(pass: Pass): Promise<void> {
    const { actingAs } = cache.snapshot.run;
    await nameCredentials(pass);
    vault = { checkedUnder: pass.config, isTheirs: !actingAs || (await isStillTheirs(pass, actingAs)) };
    owner.loops.tick();
  }

  async function inspect(config: Config): Promise<Findings> {
    const { run, inbox } = cache.snapshot;
    const priority = inbox.length > 0 ? PRIORITY.answer : PRIORITY.result;
    const session = await describeLineup(agents, requireSession(run), { priority, signal });
    if (session)
      return { gaps: gapsOf(config, run, session), fileTools: session.lineup && fileToolsOf(session.lineup) };
    // This ends the run if its session has been deleted.
    await reader.retrieve(priority);
    throw new Error("The session could not be read");
  }

  function halt(snapshot: Snapshot, gaps: string[]): Change {
    const { run, revision, calls } = snapshot;
    const isStopping = isWorking(state) || calls.size > 0;
    const text = rulesBypassedNote(gaps, toldOfHoldUp(owner.inForce().config, run), isStopping);
    return mergeChanges([
      {
        put: [note(`rules-bypassed:${revision}`, text, { urgent: true })],
        audit: [{ action: "stop", who: "switchboard", outcome: `rules: ${gaps.join(" ")}` }],
      },
      isStopping ? ownStop(snapshot, owner.clock) : {},
    ]);
  }

  function record(snapshot: Snapshot, rules: string | undefined, { gaps, fileTools }: Findings): Change {
    const { adoption, coverage } = snapshot.run;
    // A session made elsewhere is not ours to stop, so its card discloses the gaps, as when it came in.
    if (adoption)
      return { run: { coverage: { rules, holds: true }, fileTools, adoption: { ...adoption, gaps } } };
    const holds = gaps.length === 0;
    const isNews = !holds && coverage?.holds !== false;
    return mergeChanges([
      { run: { coverage: { rules, holds }, fileTools } },
      isNews ? halt(snapshot, gaps) : {},
    ]);
  }

  async function checkRules({ config }: Pass): Promise<void> {
    const rules = rulesDigest(config, cache.snapshot.run);
    const findings = rules ? await inspect(config) : { gaps: [] };
    await cache.change((snapshot) =>
      rules === rulesInForce() && !hasEnded(snapshot.run) ? record(snapshot, rules, findings) : undefined,
    );
  }

  return {
    isCurrent: () => areRulesChecked() && isVaultChecked() && audience.isChecked(),
    noWork,
    async loop(pass) {
      if (!reader.ready || hasEnded(cache.snapshot.run)) return undefined;
      if (!isVaultChecked()) await checkVault(pass);
      if (!areRulesChecked()) await checkRules(pass);
      else if (noWork() === "rules" && isWorking(state) && stopper.isDue()) await stopper.stop();
      return undefined;
    },
  };
}
