import { APIError } from "@anthropic-ai/sdk";
import { explain, isRefusal } from "../../agents/errors.js";
import { writeOnce } from "../../agents/once.js";
import { agentParam, resourcesParam } from "../../agents/overrides.js";
import { loadRoster } from "../../agents/roster.js";
import { budgetParam, createSession, findSession } from "../../agents/sessions.js";
import type { AgentConfig } from "../../config/schema.js";
import { coverageGaps, needsCoverage } from "../../policy/coverage.js";
import { PRIORITY } from "../../run/delivery.js";
import type { Run } from "../../run/records.js";
import { keyOf } from "../../session/state.js";
import { PlainError } from "../../support/errors.js";
import { label } from "../../view/blocks.js";
import { clip, escapeText } from "../../view/text/escape.js";
import { noteOnce, type Owner } from "../runtime/context.js";
import type { Loop } from "../runtime/loops.js";

const PATIENCE_MS = 30_000;
const TITLE_CHARS = 100;
const REASON_CHARS = 2_000;

type Params = Parameters<typeof createSession>[2];

/** Creates the session, once the run's card shows that there is somewhere to watch it. */
export function startLoop(owner: Owner): Loop {
  const { agents, config, cache, reconciler, signal } = owner;
  let params: Params | undefined;
  let notBefore = 0;

  async function plan(run: Run, agent: AgentConfig): Promise<Params> {
    const checks = needsCoverage(config, run);
    const roster =
      checks || agent.overrides.model
        ? await agents.read({ priority: PRIORITY.answer, signal }, () => loadRoster(agents.client, agent))
        : undefined;
    const gaps = roster && checks ? coverageGaps(config, run, roster) : [];
    if (gaps.length > 0) throw new PlainError(gaps.join("\n"));
    const resources = resourcesParam(agent, run.repos, owner.secrets);
    return {
      agent: agentParam(agent, roster),
      environment_id: agent.environment,
      title: label(run.prompt, TITLE_CHARS) || undefined,
      // A budget cannot be added later.
      budget: budgetParam(run.summary.budgetCents),
      metadata: { slack_channel: run.channel, slack_user: run.startedBy },
      ...(agent.vaults.length > 0 && { vault_ids: agent.vaults }),
      ...(resources.length > 0 && { resources }),
    };
  }

  async function create(run: Run): Promise<number | undefined> {
    const agent = config.agents[run.agent];
    if (!agent) throw new PlainError(`The agent ${run.agent} is no longer in the config.`);
    const planned = params ?? (await plan(run, agent));
    params = planned;
    const attempt = await writeOnce(agents, {
      attemptAt: run.createAttemptAt,
      log: owner.log,
      record: (createAttemptAt) =>
        cache.change((now) =>
          createAttemptAt && (now.run.ended || signal.aborted) ? undefined : { run: { createAttemptAt } },
        ),
      write: () => createSession(agents, run.id, planned),
      lookUp: (attemptAt) => findSession(agents, run.id, agent.id, attemptAt),
    });
    if (attempt.kind === "refused") throw attempt.error;
    if (attempt.kind === "later") {
      notBefore = attempt.atMs;
      return notBefore;
    }
    const { id: session, agentName } = attempt.value;
    owner.log.info({ session }, "session created");
    await cache.change(() => ({ run: { session, agentName, createAttemptAt: undefined } }));
    return undefined;
  }

  return async () => {
    const { run } = cache.snapshot;
    if (run.session || run.ended || !reconciler.locate(keyOf.runCard)) return undefined;
    if (Date.now() < notBefore) return notBefore;
    if (params && Date.now() > run.createdAt + PATIENCE_MS) {
      await noteOnce(
        owner,
        "slow-start",
        "⏳ Anthropic is busy or out of reach. I keep trying; press Stop to give up.",
      );
    }
    try {
      return await create(run);
    } catch (error) {
      if (signal.aborted || (error instanceof APIError && !isRefusal(error))) throw error;
      await failStart(
        owner,
        escapeText(clip(isRefusal(error) ? explain(error) : (error as Error).message, REASON_CHARS)),
      );
      return undefined;
    }
  };
}

/** Ending the run hands its prompt back. */
export async function failStart({ cache }: Owner, mrkdwn: string): Promise<void> {
  await cache.change(({ run }) =>
    run.ended
      ? undefined
      : {
          run: { ended: `The run did not start. ${mrkdwn}` },
          audit: [{ action: "refusal", who: run.startedBy, outcome: `start: ${mrkdwn}` }],
        },
  );
}
