import type { Command } from "commander";
import { recordFoundLoss } from "../../operations/recovery/after-loss.js";
import type { Services } from "../../operations/services.js";
import type { Loss } from "../../run/recovery/era.js";
import { eraStore } from "../../store/era.js";
import { OperatorError } from "../../support/errors.js";
import { plural } from "../../view/words.js";
import type { WithServices } from "../feature.js";
import { listSuspects } from "./lost.js";
import { auditLoss, wakeRunsInDoubt } from "./mend.js";
import { rebuild } from "./rebuild.js";
import { outcomeLine, planLines } from "./view.js";

const WHO = "operator";

async function recover(services: Services, isConfirmed: boolean): Promise<void> {
  const era = await eraStore(services).read();
  const pending = era?.loss?.stage === "over" ? undefined : era?.loss;
  const suspects = await listSuspects(services, 0);
  if (suspects.length === 0 && !pending)
    return console.log("Redis lacks no run, and nothing waits for a recovery.");
  console.log(planLines(suspects, pending).join("\n"));
  if (!isConfirmed) return console.log("\nNothing has been changed. `switchboard recover --yes` goes ahead.");

  console.log();
  let loss = pending && Promise.resolve(pending);
  const outcomes = await rebuild(services, suspects, {
    who: WHO,
    loss() {
      // With no process running, nothing may have noticed it yet.
      loss ??= recordFoundLoss(services, era).then((next) => next.loss as Loss);
      return loss;
    },
    onOutcome({ id, labels }, outcome) {
      const line = outcomeLine(id, labels.run, outcome);
      if (line) console.log(line);
    },
  });
  const rebuilt = `${plural(outcomes.filter(({ kind }) => kind === "rebuilt").length, "run")} rebuilt`;
  if (outcomes.some(({ kind }) => kind === "failed"))
    throw new OperatorError(
      "not_recovered",
      `${rebuilt}, but not all. Run \`switchboard recover --yes\` again.`,
    );
  if (loss) await finish(services, await loss, rebuilt);
  console.log(`${rebuilt}.`);
  if (await services.directory.isHalted())
    console.log("New runs are refused until `switchboard runs resume`.");
}

async function finish(services: Services, loss: Loss, outcome: string): Promise<void> {
  await auditLoss(services, loss);
  if (loss.stage === "mending") await wakeRunsInDoubt(services, loss);
  await services.store.audit({}, { action: "recovery", who: WHO, outcome });
  await eraStore(services).update((era) =>
    era?.loss?.at === loss.at ? { ...era, loss: { ...era.loss, stage: "over" } } : era,
  );
}

export function registerRecover(program: Command, withServices: WithServices): void {
  program
    .command("recover")
    .description("rebuild the runs that Redis has lost, from their sessions and their threads")
    .option("--yes", "carry out the plan; without this, it is only shown")
    .action(({ yes = false }: { yes?: boolean }) =>
      withServices(["slack", "anthropic", "agents"], (services) => recover(services, yes)),
    );
}
