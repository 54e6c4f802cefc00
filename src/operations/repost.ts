import { stamp } from "../run/command.js";
import type { Adapters } from "./services.js";

/** An open request that somebody deletes would block its agent unseen, so its owner posts it again. */
export async function repost({ transactions }: Adapters, runId: string, ts: string): Promise<void> {
  await transactions.update(runId, ({ run }) =>
    ["done", "ended"].includes(run.summary.status)
      ? {}
      : { change: { put: [{ type: "repost" as const, ...stamp(), ts }] } },
  );
}
