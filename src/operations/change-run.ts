import type { Change, Snapshot } from "../run/change.js";
import { stamp } from "../run/command.js";
import type { Reason } from "../run/refusal.js";
import type { Run } from "../run/run.js";
import { Refusal } from "../support/errors.js";
import { endingLine } from "../view/notes.js";
import { RUN } from "../view/refusals/refusals.js";
import type { Adapters, Services } from "./services.js";

/** Why the run can take no more work, if that is so. */
export function endedReason(run: Run): Reason | undefined {
  return run.phase.kind === "ended" ? RUN.ended(endingLine(run.phase.ending)) : undefined;
}

/** Changes a run that has not ended. `decide` may throw a refusal, or find that there is nothing to do. */
export async function changeOpenRun(
  { transactions }: Services,
  runId: string,
  decide: (snapshot: Snapshot) => Change | undefined | Promise<Change | undefined>,
  once?: string[],
): Promise<void> {
  const result = await transactions.update(
    runId,
    async (snapshot) => {
      const ended = endedReason(snapshot.run);
      if (ended) throw new Refusal(ended);
      return { change: await decide(snapshot) };
    },
    once,
  );
  if (!result) throw new Refusal(RUN.expired);
}

/** An open request that somebody deletes would block its agent unseen, so its owner posts it again. */
export async function repost({ transactions }: Adapters, runId: string, ts: string): Promise<void> {
  await transactions.update(runId, ({ run }) =>
    ["done", "ended"].includes(run.summary.status)
      ? {}
      : { change: { put: [{ type: "repost" as const, ...stamp(), ts }] } },
  );
}
