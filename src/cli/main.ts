#!/usr/bin/env node
import { Command } from "commander";
import { SettingsError } from "../config/settings.js";
import { PlainError } from "../support/errors.js";
import { registerAudit } from "./audit.js";
import { registerDemo } from "./demo.js";
import { registerDoctor } from "./doctor.js";
import { registerInit } from "./init.js";
import { registerRuns } from "./runs.js";
import { registerStart } from "./start.js";

const program = new Command("switchboard").description(
  "A Slack app that puts a team inside Claude Managed Agents sessions",
);
for (const register of [
  registerDemo,
  registerInit,
  registerDoctor,
  registerStart,
  registerRuns,
  registerAudit,
])
  register(program);

try {
  await program.parseAsync();
} catch (error) {
  const isExpected = error instanceof PlainError || error instanceof SettingsError;
  console.error(isExpected ? error.message : error);
  process.exit(1);
}
