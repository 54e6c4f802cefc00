import { parseUsd } from "../../config/money.js";
import { audited, refuse } from "../../operations/access.js";
import type { ClientActor } from "../../operations/actor.js";
import { settingsIn } from "../../operations/place.js";
import { missingRunReason } from "../../operations/recovery/after-loss.js";
import type { Services } from "../../operations/services.js";
import { createRun } from "../../operations/starting/create-run.js";
import { agentFor, budgetFor } from "../../operations/starting/run-options.js";
import { withRunbook } from "../../operations/starting/runbook.js";
import { steerAsClient } from "../../operations/steering/client-message.js";
import { stopRun } from "../../operations/steering/stop.js";
import { clientPolicy, isClientsRun } from "../../policy/clients.js";
import type { Snapshot } from "../../run/change.js";
import { sleep } from "../../support/async.js";
import { Refusal } from "../../support/errors.js";
import { CLIENT } from "../../view/refusals/clients.js";
import { doneBefore, onceNames } from "./idempotency.js";
import { stateOf } from "./model/report.js";
import type { Report, StartBody } from "./model/schemas.js";
import { reportOn } from "./report.js";

const LOOKS_PER_MINUTE = 120;

/** The services of one request, with the client that makes it. The signal aborts if that goes away. */
export type Caller = Services & { client: ClientActor; signal: AbortSignal };

/** Anyone else's run gets the answer that a missing one does. */
async function ownRun(caller: Caller, id: string): Promise<Snapshot> {
  const [snapshot] = await caller.store.readAll([id]);
  if (snapshot && isClientsRun(caller.config, caller.client.name, snapshot.run)) return snapshot;
  // A run that Redis has lost may be about to come back.
  const missing = snapshot ? undefined : new Refusal(await missingRunReason(caller));
  throw missing?.category === "unavailable" ? missing : new Refusal(CLIENT.unknownRun);
}

function refuseIfLong({ config }: Services, text: string): void {
  const limit = config.limits.message_chars;
  if (text.length > limit) throw new Refusal(CLIENT.tooLong(text.length, limit));
}

async function start(caller: Caller, body: StartBody, once: string[]): Promise<string | undefined> {
  const { config, client } = caller;
  const { channel, budget_usd: usd, prompt = "", ...rest } = body;
  const isListed = config.api_clients[client.name]?.channels.includes(channel);
  const policy = isListed && clientPolicy(config, client.name, await settingsIn(caller, channel));
  if (!policy)
    return refuse(caller, {}, client.id, "start: not one of its channels", CLIENT.notItsChannel(channel));
  const asked = { ...rest, prompt, budgetCents: usd && parseUsd(String(usd)) };
  const whole = withRunbook(policy, asked);
  refuseIfLong(caller, whole.prompt);
  // A runbook's agent and budget must be the client's too.
  const options = await audited(caller, { channel }, client.id, "start", () => ({
    agent: agentFor(policy, whole.agent),
    budgetCents: budgetFor(policy, whole.budgetCents),
  }));
  const origin = { kind: "client", name: client.name } as const;
  return (await createRun(caller, origin, { ...asked, ...options, channel, once }))?.id;
}

/** A repeat gets its run even if the same request would now be refused. */
export async function startRunOnce(caller: Caller, body: StartBody, key?: string): Promise<Report> {
  const once = onceNames(caller.client, key, body);
  const id =
    (await doneBefore(caller, once)) ?? (await start(caller, body, once)) ?? (await doneBefore(caller, once));
  return awaitRun(caller, id ?? "");
}

export async function sendMessage(
  caller: Caller,
  message: { run: string; text: string },
  key?: string,
): Promise<Report> {
  const { run } = await ownRun(caller, message.run);
  const once = onceNames(caller.client, key, message);
  if (!(await doneBefore(caller, once))) {
    refuseIfLong(caller, message.text);
    await steerAsClient(caller, run, caller.client, message.text, once);
    // Another request with this key may have come first.
    await doneBefore(caller, once);
  }
  return awaitRun(caller, run.id);
}

/** It is safe to repeat: a run that has finished is left as it is. */
export async function stopOwnRun(caller: Caller, id: string): Promise<Report> {
  const snapshot = await ownRun(caller, id);
  if (!["finished", "stopping"].includes(stateOf(snapshot)))
    await stopRun(caller, snapshot.run, caller.client);
  return awaitRun(caller, id);
}

/** Reports once the run has finished, or the time is up. */
export async function awaitRun(caller: Caller, id: string, waitMs = 0): Promise<Report> {
  const { signal, timing } = caller;
  const untilMs = performance.now() + waitMs;
  for (;;) {
    const snapshot = await ownRun(caller, id);
    const leftMs = signal.aborted ? 0 : untilMs - performance.now();
    if (leftMs <= 0 || stateOf(snapshot) === "finished") {
      const report = await reportOn(caller, snapshot, signal);
      if (leftMs <= 0 || report.outcome) return report;
    }
    await sleep(Math.min(leftMs, timing.minuteMs / LOOKS_PER_MINUTE));
  }
}
