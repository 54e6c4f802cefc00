import { outdatedAllowances } from "../../policy/changes.js";
import { note } from "../../run/inbox.js";
import { hasEnded } from "../../run/run.js";
import { outdatedAllowanceNote } from "../../view/notes.js";
import type { Loop } from "../runtime/context.js";

/** Ends an allowance whose rules have changed, so that the card does not show it and no later edit brings it back. */
export function outdatedAllowancesLoop(): Loop {
  return async ({ cache, config, store }) => {
    const { snapshot } = cache;
    for (const allowance of hasEnded(snapshot.run) ? [] : outdatedAllowances(config, snapshot.run)) {
      const record = await store.record(snapshot, allowance.id);
      const outcome = "allowance ended: its rules have changed";
      await cache.change(({ run }) => {
        const allowances = run.allowances.filter(({ id }) => id !== allowance.id);
        if (allowances.length === run.allowances.length) return undefined;
        return {
          run: { allowances },
          put: [note(`lapsed:${allowance.id}`, outdatedAllowanceNote(allowance))],
          audit: [{ action: "revoke", who: "switchboard", outcome, record }],
        };
      });
    }
    return undefined;
  };
}
