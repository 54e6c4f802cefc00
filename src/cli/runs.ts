import type { Command } from "commander";
import { withServices } from "../app/services.js";
import { loadSettings, type Settings, SettingsError } from "../config/settings.js";
import type { Services } from "../operations/services.js";
import { OperatorError } from "../support/errors.js";
import { list, sayIfHeld } from "./runs/list.js";
import { stopAll, stopAllWithoutStore, stopOne } from "./runs/stop.js";
import { settingsDespiteConfig } from "./settings.js";

/** The emergency stop must work in the middle of an upgrade too. */
function using(
  use: (services: Services) => Promise<void>,
  settings = settingsDespiteConfig([]),
): Promise<void> {
  return withServices(settings, use, { evenUnmigrated: true });
}

/** `follow` may name its agents by their files. If those cannot be resolved, runs must still stop. */
function settingsForStoppingAll(): Settings {
  try {
    return loadSettings({ cwd: process.cwd(), env: process.env, needs: ["anthropic", "agents"] });
  } catch (error) {
    if (!(error instanceof SettingsError)) throw error;
    return settingsDespiteConfig(
      ["anthropic"],
      "Sessions that `follow` has yet to bring in are not stopped.",
    );
  }
}

export function registerRuns(program: Command): void {
  const runs = program.command("runs").description("list and stop runs, without Slack");
  runs
    .command("list")
    .description("list the live runs")
    .option("--all", "include those that have finished")
    .action(({ all = false }: { all?: boolean }) => using((services) => list(services, all)));
  runs
    .command("stop [id]")
    .description("interrupt one run, or all of them")
    .option("--all", "stop every run, and refuse new ones until `runs resume`")
    .action((id: string | undefined, { all }: { all?: boolean }) => {
      if (!id === !all) throw new OperatorError("bad_arguments", "Give either a run's id or --all.");
      if (id) return using((services) => stopOne(services, id), settingsDespiteConfig(["anthropic"]));
      const settings = settingsForStoppingAll();
      return using(stopAll, settings).catch((error) => stopAllWithoutStore(settings, error));
    });
  runs
    .command("resume")
    .description("allow new runs again")
    .action(() =>
      using(async (services) => {
        await services.directory.setHalted(false);
        console.log("New runs are allowed.");
        await sayIfHeld(services);
      }),
    );
}
