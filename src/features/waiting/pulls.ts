import type { Services } from "../../operations/services.js";
import { PRIORITY } from "../../run/delivery.js";
import { hasEnded, type Run } from "../../run/run.js";
import { polledPulls } from "../../run/waiting/wait-steps.js";
import { waitingStore } from "../../store/waiting.js";
import { GitHubRefusal, gitHubReader, type How } from "./github/client.js";
import { readPull } from "./github/read-pull.js";
import { afterLook, isNewRemark, type Look } from "./model/pull-changes.js";
import { accessTo, type PullAddress, parsePull } from "./model/pulls.js";

const REFUSED: Record<number, string> = {
  401: "GitHub refuses the repository's token",
  403: "the repository's token lacks a permission",
  404: "GitHub does not have it, or does not show it to the repository's token",
};

/** Goes by the config in force, which may no longer have the repository. Throws if GitHub is out of reach. */
export async function lookAt(services: Services, run: Run, url: string, how: How): Promise<Look> {
  const pull = parsePull(url) as PullAddress;
  const access = accessTo(services, run, pull);
  if ("problem" in access) return access;
  try {
    const github = gitHubReader(services, access.token, how);
    return await readPull(github, pull, (remark) => isNewRemark(run, url, remark));
  } catch (error) {
    if (!(error instanceof GitHubRefusal)) throw error;
    return { problem: REFUSED[error.status] ?? error.message };
  }
}

/** Looks at each waiting run's pull requests once a minute. A run gets an owner only if something has changed. */
export async function pollPulls(services: Services, signal: AbortSignal): Promise<void> {
  const { store, timing } = services;
  const waiting = waitingStore(services);
  // It ends now and then even if it is behind, so that the next pass has the newest config.
  for (const endAt = Date.now() + timing.minuteMs; Date.now() < endAt; ) {
    const runId = await waiting.claimPoll(services.sharedNow(), timing.watchMs);
    if (!runId) return;
    const { run } = (await store.read(runId)) ?? {};
    if (run) await pollRun(services, run, signal);
    else await waiting.stopPolling(runId);
  }
}

async function pollRun(services: Services, run: Run, signal: AbortSignal): Promise<void> {
  for (const url of polledPulls(run)) {
    try {
      const look = await lookAt(services, run, url, { priority: PRIORITY.progress, signal });
      await services.transactions.update(run.id, (snapshot) => ({
        change: hasEnded(snapshot.run) ? undefined : afterLook(snapshot, url, look, services.sharedNow()),
      }));
    } catch (err) {
      signal.throwIfAborted();
      services.log.warn(
        { err, run: run.id, url },
        "could not look at a pull request; trying again in a minute",
      );
    }
  }
}
