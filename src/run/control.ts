import { z } from "zod";
import { type Author, authorSchema, commandFields, stamp, stored } from "./stored.js";

/** A control stays in the inbox, through failures and restarts, until it has taken effect or been refused. */
export type ControlStage =
  | { kind: "pending" }
  /** It is unknown whether its interrupt has arrived. */
  | { kind: "sending"; attemptAt: number };

type Request =
  | { type: "stop" }
  | { type: "close" }
  | { type: "stop-thread"; thread: string }
  | { type: "archive-thread"; thread: string }
  | { type: "raise"; cents: number };

/** Something that a person wants done to the session. */
export type Control = Request & { id: string; at: number; by: Author; stage: ControlStage };
export type ControlOf<Type extends Control["type"]> = Extract<Control, { type: Type }>;

const fields = { ...commandFields, by: authorSchema, attemptAt: z.number().optional() };

const storedControl = z.discriminatedUnion("type", [
  stored({ ...fields, type: z.literal("stop") }),
  stored({ ...fields, type: z.literal("close") }),
  stored({ ...fields, type: z.literal("stop-thread"), thread: z.string() }),
  stored({ ...fields, type: z.literal("archive-thread"), thread: z.string() }),
  stored({ ...fields, type: z.literal("raise"), cents: z.number() }),
]);

export const controlSchema = storedControl.transform(
  ({ attemptAt, ...control }): Control => ({ ...control, stage: stageOfAttempt(attemptAt) }),
);

export function toStoredControl({ stage, ...control }: Control): z.input<typeof storedControl> {
  return stage.kind === "sending" ? { ...control, attemptAt: stage.attemptAt } : control;
}

export function stageOfAttempt(attemptAt: number | undefined): ControlStage {
  return attemptAt ? { kind: "sending", attemptAt } : { kind: "pending" };
}

export function newControl(request: Request, by: Author, at = Date.now()): Control {
  return { ...request, ...stamp(at), by, stage: { kind: "pending" } };
}
