import { whoMayRevoke } from "../../policy/access.js";
import type { Snapshot } from "../../run/change.js";
import { Refusal } from "../../support/errors.js";
import { RUN } from "../../view/refusals/refusals.js";
import { authoriseAmong } from "../access.js";
import type { PersonActor } from "../actor.js";
import { changeOpenRun } from "../change-run.js";
import type { Services } from "../services.js";

export async function revokeAllowance(
  services: Services,
  snapshot: Snapshot,
  actor: PersonActor,
  id: string,
): Promise<void> {
  const { run } = snapshot;
  const record = await services.store.record(snapshot, id);
  await authoriseAmong(services, run, actor.id, whoMayRevoke(services.config, run, record), "revoke");
  await changeOpenRun(services, run.id, ({ run: { allowances } }) => {
    if (!allowances.some((each) => each.id === id)) throw new Refusal(RUN.alreadyRevoked);
    return {
      run: { allowances: allowances.filter((each) => each.id !== id) },
      audit: [{ action: "revoke", who: actor.id, outcome: "allowance revoked", record }],
    };
  });
}
