import { APIError } from "@anthropic-ai/sdk";
import { describeSession } from "../../agents/elsewhere.js";
import { explain, isRefusal } from "../../agents/errors.js";
import { installationName } from "../../agents/labels.js";
import type { OutsideSession } from "../../config/outside-session.js";
import type { Config } from "../../config/schema.js";
import { authoriseAmong, refuse } from "../../operations/access.js";
import type { PersonActor } from "../../operations/actor.js";
import { placeOf } from "../../operations/place.js";
import { missingRunReason } from "../../operations/recovery/after-loss.js";
import type { Services } from "../../operations/services.js";
import { agentFor } from "../../operations/starting/run-options.js";
import { agentsFor } from "../../policy/adoption.js";
import { channelPolicy, type Place } from "../../policy/channel.js";
import { personAuthor } from "../../run/author.js";
import { PRIORITY } from "../../run/delivery.js";
import type { Run } from "../../run/run.js";
import { adoptionStore } from "../../store/adoptions.js";
import { Refusal } from "../../support/errors.js";
import { adoptSession } from "./adopt.js";
import { ATTACH, obstacleReason } from "./view.js";

const HOW = { priority: PRIORITY.answer };

export interface AttachRequest {
  channel: string;
  session: string;
  agent?: string;
}

/** Makes a run of a session that a person names, if they may. */
export async function attachSession(
  services: Services,
  actor: PersonActor,
  request: AttachRequest,
): Promise<Run> {
  const { channel } = request;
  const place = await placeOf(services, channel);
  const attachers = whoMayAttach(services.config, place);
  if (attachers.length === 0)
    await refuse(services, { channel }, actor.id, "attach: nobody is listed", ATTACH.nobodyMay);
  const attacher = personAuthor(await authoriseAmong(services, { channel }, actor.id, attachers, "attach"));
  await refuseIfAdopted(services, actor, request);
  try {
    const session = await describeSession(services.agents, request.session, HOW);
    if (!session) throw new Refusal(ATTACH.notFound(request.session));
    await refuseIfLost(services, session);
    if (session.hasEnded) throw new Refusal(ATTACH.ended);
    const agent = chooseAgent(services, place, session, request);
    const run = await adoptSession(services, session, { channel, agent, attacher }, HOW);
    if (!run) throw new Refusal(obstacleReason({ kind: "already-a-run" }));
    return run;
  } catch (error) {
    if (!(error instanceof APIError)) throw error;
    throw new Refusal(ATTACH.unread(isRefusal(error) ? explain(error) : undefined), { cause: error });
  }
}

export function whoMayAttach(config: Config, place: Place): string[] {
  return channelPolicy(config, place).attachers ?? config.admins;
}

/** Where the run is stays unsaid, unless it is here. */
async function refuseIfAdopted(
  services: Services,
  actor: PersonActor,
  { channel, session }: AttachRequest,
): Promise<void> {
  const runId = (await adoptionStore(services).runsOfSessions([session])).get(session);
  if (!runId) return;
  const run = (await services.store.read(runId))?.run;
  const reason =
    run?.channel === channel ? ATTACH.alreadyHere(run) : obstacleReason({ kind: "already-a-run" });
  await refuse(services, { channel }, actor.id, `adopt ${session}: already-a-run`, reason);
}

async function refuseIfLost(services: Services, { run, installation }: OutsideSession): Promise<void> {
  const isOurs = installation === installationName(await services.people.identity());
  if (run && isOurs && !(await services.store.read(run))) throw new Refusal(await missingRunReason(services));
}

/** With no agent that fits, the name is empty, and adoption refuses it. */
function chooseAgent(
  { config }: Services,
  place: Place,
  session: OutsideSession,
  { agent }: AttachRequest,
): string {
  const policy = channelPolicy(config, place);
  if (agent) return agentFor(policy, agent);
  const fitting = agentsFor(config, place, session);
  if (policy.agent && fitting.includes(policy.agent)) return policy.agent;
  if (fitting.length > 1) throw new Refusal(ATTACH.severalAgents(fitting));
  return fitting[0] ?? "";
}
