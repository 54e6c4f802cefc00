import type { Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { APIError } from "@anthropic-ai/sdk";
import type { Command } from "commander";
import { explain } from "../../agents/errors.js";
import { OPERATOR } from "../../operations/actor.js";
import type { Services } from "../../operations/services.js";
import { OperatorError, Refusal } from "../../support/errors.js";
import type { WithServices } from "../feature.js";
import { expiredRun } from "./expired.js";
import { transcriptOf } from "./operations.js";

export async function printTranscript(services: Services, id: string, output: Writable): Promise<void> {
  const [stored] = await services.store.readAll([id], ({ message }) => {
    throw new OperatorError("unreadable_run", message);
  });
  const snapshot = stored ?? (await expiredRun(services, id));
  if (!snapshot)
    throw new OperatorError(
      "unknown_run",
      `There is no run ${id}. \`switchboard runs list --all\` shows the ids.`,
    );

  await pipeline(transcriptOf(services, snapshot, OPERATOR.id), output).catch((error) => {
    if (error instanceof Refusal) throw new OperatorError(error.code, error.sentence);
    if (error instanceof APIError)
      throw new OperatorError("unread_session", `The transcript is incomplete. ${explain(error)}`);
    if (error.code !== "EPIPE") throw error;
  });
}

export function registerTranscript(program: Command, withServices: WithServices): void {
  program
    .command("transcript <run>")
    .description("print a run's whole record as Markdown")
    .action((id: string) =>
      withServices(["anthropic"], (services) => printTranscript(services, id, process.stdout)),
    );
}
