import { z } from "zod";
import { type Stopper, stopperSchema } from "../author.js";
import { commandFields, stamp } from "../command.js";
import { type SharedMs, type SlackMs, sharedMsSchema } from "../time.js";

/** A control stays in the inbox, through failures and restarts, until it has taken effect or been refused. */
const stageSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("pending") }),
  /** It is unknown whether its interrupt has arrived. */
  z.object({ kind: z.literal("sending"), attemptAt: sharedMsSchema }),
  /** The session has taken the interrupt, whose id is `echo`, but may not have stopped yet. */
  z.object({ kind: z.literal("accepted"), echo: z.string(), at: sharedMsSchema }),
  /** A Stop at the budget, which waits for a raise. */
  z.object({ kind: z.literal("deferred") }),
]);
export type ControlStage = z.output<typeof stageSchema>;

const fields = {
  ...commandFields,
  by: stopperSchema,
  stage: stageSchema,
  /** On a Stop: the run's status as the person who pressed it saw it. */
  statusThen: z.string().optional(),
};

/** Something that a person wants done to the session. `at` is on Slack's clock, as a reply's is. */
export const controlSchema = z.discriminatedUnion("type", [
  z.object({ ...fields, type: z.literal("stop") }),
  z.object({ ...fields, type: z.literal("close") }),
  z.object({ ...fields, type: z.literal("stop-thread"), thread: z.string() }),
  z.object({
    ...fields,
    type: z.literal("archive-thread"),
    thread: z.string(),
    /** Says that unfinished work may be discarded. */
    confirmed: z.boolean().optional(),
  }),
  z.object({ ...fields, type: z.literal("raise"), cents: z.number() }),
]);
export type Control = z.output<typeof controlSchema>;
export type ControlOf<Type extends Control["type"]> = Extract<Control, { type: Type }>;
type Request = { [Type in Control["type"]]: Omit<ControlOf<Type>, keyof typeof fields> }[Control["type"]];

export function stageOfAttempt(attemptAt: SharedMs | undefined): ControlStage {
  return attemptAt ? { kind: "sending", attemptAt } : { kind: "pending" };
}

export function newControl(request: Request, by: Stopper, at: SlackMs): Control {
  return { ...request, ...stamp(at), by, stage: { kind: "pending" } };
}
