import { type Command, Option } from "commander";
import { startApp } from "../app/app.js";
import { loadConfigInForce } from "../app/config-in-force.js";
import { warnOfIdleRules } from "../app/rule-warnings.js";
import { tuneV8 } from "../app/v8.js";
import type { Role } from "../config/settings.js";
import { createLogger } from "../support/log.js";
import { untilSignalled } from "./terminal.js";

export function registerStart(program: Command): void {
  program
    .command("start")
    .description("connect to Slack and serve runs")
    .addOption(
      new Option("--role <role>", "take requests from Slack, work on runs, or both")
        .choices(["all", "slack", "worker"])
        .default("all"),
    )
    .action(async ({ role }: { role: Role }) => {
      tuneV8();
      const inForce = loadConfigInForce({ cwd: process.cwd(), env: process.env, role });
      const settings = inForce.settings();
      const log = createLogger(settings.env.logLevel);
      const starting = startApp({ inForce, log, role });
      // Unheard, a SIGHUP during the start would end the process. A start that fails is reported below.
      process.on("SIGHUP", () => starting.then((app) => app.reload()).catch(() => {}));
      const app = await starting;
      void warnOfIdleRules(settings, log);
      const problem = await Promise.race([untilSignalled(), app.outdated]);
      if (problem) log.error(problem.message);
      log.info("handing runs back and stopping");
      await app.close();
      // A call that Slack or the API never answers must not hold up a deploy.
      process.exit(problem ? 1 : 0);
    });
}
