/** What the workers do by themselves when the store is in doubt, or has lost something. */

import { tellAdmins } from "../../operations/admins.js";
import { recordFoundLoss } from "../../operations/recovery/after-loss.js";
import type { Compared } from "../../operations/recovery/compare.js";
import type { Services } from "../../operations/services.js";
import { gapEntry } from "../../run/audit/row.js";
import type { Snapshot } from "../../run/change.js";
import { type Era, type Loss, mendsItself, standingOf } from "../../run/recovery/era.js";
import { holdsAuthority } from "../../run/recovery/fail-closed.js";
import { eraStore } from "../../store/era.js";
import { DAY_MS } from "../../store/keys.js";
import { sweepStore } from "../../store/sweep.js";
import { retry, sleep } from "../../support/async.js";
import { listSuspects, provesLoss, suspectsAmong, unsettled } from "./lost.js";
import { rebuild } from "./rebuild.js";
import { lossNotice } from "./view.js";

const BATCH_RUNS = 200;

export async function mend(services: Services, signal: AbortSignal): Promise<void> {
  const eras = eraStore(services);
  if (standingOf(await eras.read()) !== "checking") return;
  async function untilSettled(): Promise<void> {
    for (let era = await eras.read(); era && standingOf(era) === "checking"; era = await eras.read()) {
      if (era.loss?.stage === "mending") await mendLoss(services, era.loss, signal);
      else await checkDoubt(services, era, signal);
    }
  }
  const onRetry = (err: unknown): void =>
    services.log.warn({ err }, "could not check that Redis is whole; alerts and schedules wait for that");
  await sweepStore(services).alone("mend", () => retry(untilSettled, { signal, onRetry }));
}

/** The sweep's part: a run that the store lacks, though no process has seen it go. */
export async function noticeLostRuns(
  services: Services,
  sessions: Compared[],
  signal: AbortSignal,
): Promise<void> {
  const suspects = await suspectsAmong(services, sessions);
  const era = suspects.length > 0 && (await eraStore(services).read());
  if (!era || standingOf(era) !== "whole" || !(await provesLoss(services, suspects, signal))) return;
  // A recovery may have ended since the page was compared.
  const stored = await Promise.all(
    suspects.map(({ labels }) => sweepStore(services).standingOf(labels.run ?? "")),
  );
  if (!stored.some(Boolean)) await recordFoundLoss(services, era);
}

/** Once it is known what the loss comes to. */
export async function tellOfLoss(services: Services, signal: AbortSignal): Promise<void> {
  const { directory } = services;
  const loss = (await eraStore(services).read())?.loss;
  if (!loss || loss.stage === "mending" || loss.at < services.sharedNow() - DAY_MS) return;
  const name = `loss:${loss.at}:told`;
  if (await directory.taken(name)) return;
  if (await tellAdmins(services, name, lossNotice(loss), signal)) await directory.first(name);
}

async function checkDoubt(services: Services, era: Era, signal: AbortSignal): Promise<void> {
  const eras = eraStore(services);
  const suspects = await listSuspects(services, era.doubt?.fromMs ?? 0, signal);
  if (await provesLoss(services, suspects, signal)) return void (await recordFoundLoss(services, era));
  // A restore that took no whole run looks like any restart, and may still have taken audit entries.
  if (era.doubt?.fromMs) await services.store.audit({}, gapEntry("restart", era.doubt.fromMs, era.id));
  await eras.update((now) =>
    now?.id === era.id && now.doubt ? { ...now, doubt: { ...now.doubt, isChecked: true } } : now,
  );
}

async function mendLoss(services: Services, loss: Loss, signal: AbortSignal): Promise<void> {
  const { timing, log } = services;
  await auditLoss(services, loss);
  await wakeRunsInDoubt(services, loss);
  // A session whose creation was under way can be listed by then.
  await sleep(loss.at + timing.doubtMs - services.sharedNow(), signal);
  const isShort = mendsItself(loss);
  const suspects = await unsettled(services, await listSuspects(services, isShort ? loss.fromMs : 0, signal));
  const outcomes = isShort
    ? await rebuild(services, suspects, { who: "switchboard", loss: async () => loss, signal })
    : [];
  const failure = outcomes.find((outcome) => outcome.kind === "failed");
  if (failure) throw new Error(`A run could not be rebuilt: ${failure.cause}`);

  const runs = isShort
    ? outcomes.filter(({ kind }) => kind === "rebuilt").length
    : suspects.filter(({ labels, isRunning }) => labels.installation || isRunning).length;
  const stage = isShort || (loss.isHaltKnown && runs === 0) ? "over" : "held";
  await eraStore(services).update((era) =>
    era?.loss?.at === loss.at && era.loss.stage === "mending"
      ? { ...era, loss: { ...loss, stage, runs } }
      : era,
  );
  const next = stage === "over" ? "it is mended" : "run `switchboard recover`";
  log.error({ from: new Date(loss.fromMs), to: new Date(loss.toMs), runs }, `Redis has lost data; ${next}`);
}

/** So that the gap in the log is not taken for tampering. */
export async function auditLoss({ directory, store }: Services, { at, fromMs }: Loss): Promise<void> {
  if (await directory.taken(`loss:${at}:audited`)) return;
  await store.audit({}, gapEntry("loss", fromMs, at));
  await directory.first(`loss:${at}:audited`);
}

/** A run's job may be lost, and one at rest must not keep until it next wakes what may have been withdrawn. */
export async function wakeRunsInDoubt(services: Services, { at }: Loss): Promise<void> {
  const { directory, store, transactions } = services;
  async function wakeIfInDoubt(snapshot: Snapshot): Promise<void> {
    const { id } = snapshot.run;
    const isResting = (await sweepStore(services).standingOf(id))?.isResting;
    if (!isResting || snapshot.calls.size > 0 || holdsAuthority(snapshot, at))
      await transactions.update(id, () => ({ change: {} }));
  }
  const runs = await directory.recent(0);
  for (let from = 0; from < runs.length; from += BATCH_RUNS)
    await Promise.all((await store.readAll(runs.slice(from, from + BATCH_RUNS))).map(wakeIfInDoubt));
}
