#!/usr/bin/env node
import { Command } from "commander";
import { SettingsError } from "../config/error.js";
import { packageInfo } from "../config/files.js";
import { OperatorError } from "../support/errors.js";

const COMMANDS = Object.entries({
  demo: async () => (await import("./demo.js")).registerDemo,
  init: async () => (await import("./init.js")).registerInit,
  doctor: async () => (await import("./doctor.js")).registerDoctor,
  ids: async () => (await import("./ids.js")).registerIds,
  start: async () => (await import("./start.js")).registerStart,
  reload: async () => (await import("./reload.js")).registerReload,
  runs: async () => (await import("./runs.js")).registerRuns,
  rules: async () => (await import("./rules.js")).registerRules,
  audit: async () => (await import("./audit.js")).registerAudit,
  erase: async () => (await import("./erase.js")).registerErase,
  backup: async () => (await import("./backup.js")).registerBackup,
});

const { description, version } = packageInfo();
const program = new Command("switchboard").description(description).version(version);

// Only the named command is loaded, so that `runs stop` does not wait for Bolt and the worker.
const named = COMMANDS.filter(([name]) => name === process.argv[2]);
for (const [, load] of named.length > 0 ? named : COMMANDS) (await load())(program);
if (named.length === 0) (await import("./feature-commands.js")).registerFeatureCommands(program);

try {
  await program.parseAsync();
} catch (error) {
  const isExpected = error instanceof OperatorError || error instanceof SettingsError;
  console.error(isExpected ? error.message : error);
  process.exit(1);
}
