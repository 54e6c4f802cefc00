import { explain, isRefusal } from "../../agents/errors.js";
import { installationName, labelsFor } from "../../agents/labels.js";
import { writeOnce } from "../../agents/once.js";
import { agentParam, buildsOnRoster, resourcesParam, withoutCarriedEffort } from "../../agents/overrides.js";
import { loadRoster, type Roster } from "../../agents/roster.js";
import { budgetParam, createSession, findSession, writableStoresIn } from "../../agents/sessions.js";
import { builtinClashes } from "../../config/builtin-tools.js";
import type { AgentConfig, Config } from "../../config/schema.js";
import { rulesDigest } from "../../policy/changes.js";
import { coverageGaps } from "../../policy/coverage.js";
import { fileToolsOf } from "../../policy/file-tools.js";
import { storesToMount } from "../../policy/memory.js";
import { toldOfFailure } from "../../policy/unattended.js";
import { PRIORITY } from "../../run/delivery.js";
import { type Ending, end, hasEnded, type Run, withSession } from "../../run/run.js";
import type { Mrkdwn } from "../../run/text.js";
import { keyOf } from "../../session/state.js";
import { UnreadableRunError } from "../../store/parse.js";
import { OperatorError } from "../../support/errors.js";
import { label } from "../../view/blocks.js";
import { endingLine, SLOW_START, START_FAILED } from "../../view/notes.js";
import { failureNotes } from "../../view/unattended.js";
import { type Loop, noteOnce, type Owner, type Pass } from "../runtime/context.js";
import { doubtsAbout } from "./doubts.js";
import { vaultsFor } from "./vaults.js";

const PATIENCE_MS = 30_000;
const TITLE_CHARS = 100;

type Params = Parameters<typeof createSession>[1];

/** Creates the session, once the run's card shows that there is somewhere to watch it. */
export function startLoop(owner: Owner): Loop {
  const { agents, cache, reconciler, signal } = owner;
  let params: Params | undefined;
  /** The config from which the latest plan was made. */
  let plannedUnder: Config | undefined;
  let notBefore = 0;
  let checked: Pick<Run, "coverage" | "fileTools"> = {};
  const isPlanCurrent = (): boolean => plannedUnder === owner.inForce().config;

  let early: { under: Config; roster: Roster | undefined } | undefined;

  async function readRoster(config: Config, run: Run): Promise<Roster | undefined> {
    if (early?.under === config) return early.roster;
    const agent = config.agents[run.agent];
    if (!agent || !(rulesDigest(config, run) || buildsOnRoster(agent) || run.actingAs)) return undefined;
    return agents.read({ priority: PRIORITY.answer, signal }, () => loadRoster(agents.client, agent));
  }

  /** The roster is read while the card is being posted. If that fails, `plan` reads it again and says why. */
  async function readEarly({ config }: Pass, run: Run): Promise<undefined> {
    early = await readRoster(config, run).then(
      (roster) => ({ under: config, roster }),
      () => undefined,
    );
  }

  async function plan(pass: Pass, run: Run, agent: AgentConfig, isInDoubt: boolean): Promise<Params> {
    const { config } = pass;
    plannedUnder = config;
    const rules = rulesDigest(config, run);
    const roster = await readRoster(config, run);
    const clashes = roster ? builtinClashes([roster, ...roster.members], agent.builtin_tools) : [];
    if (clashes.length > 0) throw new OperatorError("tool_clash", clashes.join("\n"));
    const gaps = roster && rules ? coverageGaps(config, run, roster) : [];
    if (gaps.length > 0) throw new OperatorError("rules_bypassed", gaps.join("\n"));
    // The attempt in doubt may have made a session, from a plan that was checked against other rules.
    checked =
      roster && rules && !isInDoubt
        ? { coverage: { rules, holds: true }, fileTools: fileToolsOf(roster) }
        : {};
    const vaults = await vaultsFor(pass, run, agent.vaults, roster);
    const resources = resourcesParam(
      { ...agent, memory_stores: storesToMount(config, run) },
      run.repos,
      pass.secrets,
    );
    return {
      agent: agentParam(agent, roster),
      environment_id: agent.environment,
      title: label(run.prompt, TITLE_CHARS) || undefined,
      // A budget cannot be added later.
      budget: budgetParam(run.summary.budgetCents),
      metadata: labelsFor(
        run,
        installationName(await pass.people.identity()),
        reconciler.locate(keyOf.runCard) ?? {},
      ),
      ...(vaults.length > 0 && { vault_ids: vaults }),
      ...(resources.length > 0 && { resources }),
    };
  }

  async function create(pass: Pass, run: Run, attemptAt: number | undefined): Promise<number | undefined> {
    const agent = pass.config.agents[run.agent];
    if (!agent) return failStart(pass, START_FAILED.agentGone(run.agent));
    if (!isPlanCurrent()) params = undefined;
    const planned = params ?? (await plan(pass, run, agent, attemptAt !== undefined));
    params = planned;
    const attempt = await writeOnce(agents, {
      attemptAt,
      log: owner.log,
      doubts: doubtsAbout(cache, "session"),
      record: (at) =>
        cache.change((now) =>
          hasEnded(now.run) || (at && (signal.aborted || !isPlanCurrent()))
            ? undefined
            : { run: { phase: { kind: "starting", attemptAt: at } } },
        ),
      write: () => createSession(agents, planned),
      lookUp: (at) => findSession(agents, run.id, agent.id, at),
    });
    if (attempt.kind === "refused") {
      // The new model may not take the effort that was carried over. The wording of that refusal is not fixed.
      params = attempt.error.status === 400 ? withoutCarriedEffort(planned, agent) : undefined;
      if (!params) throw attempt.error;
      return owner.sharedNow();
    }
    if (attempt.kind === "later") {
      notBefore = attempt.atMs;
      return notBefore;
    }
    const { id: session, agentName, agentVersion } = attempt.value;
    const writableStores = attempt.value.writableStores ?? writableStoresIn(planned.resources);
    owner.log.info({ session }, "session created");
    await cache.change((now) => ({
      run: {
        phase: withSession(now.run.phase, session),
        agentName,
        agentVersion,
        ...checked,
        writableStores,
        canWait: agent.builtin_tools.includes("wait") || undefined,
      },
    }));
    return undefined;
  }

  return async (pass) => {
    const { run } = cache.snapshot;
    const card = reconciler.locate(keyOf.runCard);
    if (run.phase.kind !== "starting") return undefined;
    if (!card) return readEarly(pass, run);
    // The message that it was started on has been deleted, so the card landed in the channel.
    if (run.startedIn && !card.threadTs) await cache.change(() => ({ run: { startedIn: undefined } }));
    if (owner.sharedNow() < notBefore) return notBefore;
    if (plannedUnder && owner.sharedNow() > run.createdAt + PATIENCE_MS) {
      await noteOnce(owner, "slow-start", SLOW_START);
    }
    try {
      return await create(pass, run, run.phase.attemptAt);
    } catch (error) {
      if (signal.aborted || !endsStart(error)) throw error;
      await failStart(pass, START_FAILED.cause(isRefusal(error) ? explain(error) : error.message));
      return undefined;
    }
  };
}

/** Only a refusal or a mistake in the config does. Anything else, such as an outage of Redis, is waited out. */
function endsStart(error: unknown): error is Error {
  return isRefusal(error) || (error instanceof OperatorError && !(error instanceof UnreadableRunError));
}

/** Ending the run hands its prompt back. */
export async function failStart({ cache, config }: Pass, mrkdwn: Mrkdwn): Promise<undefined> {
  const ending: Ending = { code: "not-started", cause: mrkdwn };
  await cache.change(({ run }) =>
    hasEnded(run)
      ? undefined
      : {
          run: { phase: end(run.phase, ending) },
          put: failureNotes("start", endingLine(ending), toldOfFailure(config, run)),
          audit: [{ action: "refusal", who: run.startedBy ?? "switchboard", outcome: `start: ${mrkdwn}` }],
        },
  );
}
