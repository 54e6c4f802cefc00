import { type Command, InvalidArgumentError } from "commander";
import { type Deletion, deleteSession } from "../agents/erase.js";
import { FEATURES } from "../app/all-features.js";
import { withServices } from "../app/services.js";
import { canReachAgents } from "../config/env.js";
import { type Erasure, erasePerson, eraseRun, type KnownRun } from "../operations/erase.js";
import type { Services } from "../operations/services.js";
import { erasureStore } from "../store/erasure.js";
import { OperatorError } from "../support/errors.js";
import { plural } from "../view/words.js";
import { settingsDespiteConfig } from "./settings.js";
import { confirm, printFailure } from "./terminal.js";

interface EraseOptions {
  user?: string;
  run?: string;
  deleteSessions?: boolean;
}

const LEFT = {
  "at-work":
    "it has not finished. Stop it with `switchboard runs stop`, and erase again once a worker has done that",
  unreadable: "its records cannot be read; `switchboard runs list --all` says why",
};

const KEPT: Record<Exclude<Deletion["kind"], "deleted">, string> = {
  gone: "had already been deleted",
  foreign: "was made outside Switchboard, and is left to its maker",
  running: "was NOT deleted: it is running. Interrupt it in the Console, and erase again",
};

function userOption(text: string): string {
  if (/^[UW][A-Z0-9]+$/.test(text)) return text;
  throw new InvalidArgumentError("Give a Slack user id, such as U0123ABCD. `switchboard ids` finds it.");
}

async function eraseTexts(services: Services, { user, run = "" }: EraseOptions): Promise<Erasure> {
  if (user) {
    // First, so that no schedule of theirs starts another run meanwhile.
    for (const { erase } of FEATURES)
      for (const line of (await erase?.(services, user)) ?? []) console.log(line);
    return erasePerson(services, user);
  }
  const erasure = await eraseRun(services, run);
  if (erasure.erased.length + erasure.left.length > 0) return erasure;
  throw new OperatorError("unknown_run", `Neither the store nor the audit log has a run ${run}.`);
}

async function erase(services: Services, options: EraseOptions): Promise<void> {
  const { erased, left, texts, otherRuns } = await eraseTexts(services, options);
  for (const { id } of erased) console.log(`${id} erased`);
  for (const { id, cause } of left) printFailure(`${id} was NOT erased: ${LEFT[cause]}.`);
  const elsewhere = otherRuns > 0 ? `, and their words in ${plural(otherRuns, "other run")}` : "";
  console.log(
    `Erased ${plural(erased.length, "run")} and ${plural(texts, "text")} in the audit${elsewhere}.`,
  );
  if (!(await erasureStore(services).rewriteAppendOnlyFile()))
    console.log("Redis did not rewrite its append-only file, which holds the texts until it next does.");

  const withSessions = erased.filter(({ session }) => session);
  if (withSessions.length === 0) return;
  const what = `${plural(withSessions.length, "session")} at Anthropic, with any uploads`;
  if (!(options.deleteSessions || (canReachAgents(services.env) && (await confirm(`Also delete ${what}?`)))))
    return console.log(`Not deleted: ${what}. To do that, run this again with --delete-sessions.`);
  for (const run of withSessions) await deleteAtAnthropic(services, run);
}

async function deleteAtAnthropic({ agents, store }: Services, run: KnownRun): Promise<void> {
  const { id, channel, session = "" } = run;
  const deletion = await deleteSession(agents, session, id).catch((error: Error) =>
    printFailure(`${session} was NOT deleted: ${error.message}`),
  );
  if (!deletion) return;
  if (deletion.kind !== "deleted")
    return (deletion.kind === "running" ? printFailure : console.log)(`${session} ${KEPT[deletion.kind]}.`);
  const outcome = `${session} deleted, with ${plural(deletion.uploads, "upload")}`;
  await store.audit({ id, channel }, { action: "erase", who: "operator", outcome });
  console.log(outcome);
}

export function registerErase(program: Command): void {
  program
    .command("erase")
    .description("remove a person's or a run's texts for good, and keep the record of who did what")
    .option("--user <id>", "every run that this person requested, and their words elsewhere", userOption)
    .option("--run <id>", "this run, by its id or its session's")
    .option("--delete-sessions", "also delete the sessions and uploads at Anthropic, without asking")
    .action((options: EraseOptions) => {
      if (!options.user === !options.run)
        throw new OperatorError("bad_arguments", "Give either --user or --run.");
      const settings = settingsDespiteConfig(options.deleteSessions ? ["anthropic"] : []);
      return withServices(settings, (services) => erase(services, options));
    });
}
