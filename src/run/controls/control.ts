import { z } from "zod";
import { type Author, authorSchema, commandFields, stamp, stored } from "../stored.js";

/** A control stays in the inbox, through failures and restarts, until it has taken effect or been refused. */
export type ControlStage =
  | { kind: "pending" }
  /** It is unknown whether its interrupt has arrived. */
  | { kind: "sending"; attemptAt: number }
  /** The session has taken the interrupt, whose id is `echo`, but may not have stopped yet. */
  | { kind: "accepted"; echo: string; at: number }
  /** A Stop at the budget, which waits for a raise. */
  | { kind: "deferred" };

type Request =
  | { type: "stop" }
  | { type: "close" }
  | { type: "stop-thread"; thread: string }
  /** `confirmed` says that unfinished work may be discarded. */
  | { type: "archive-thread"; thread: string; confirmed?: boolean }
  | { type: "raise"; cents: number };

/** Something that a person wants done to the session. `at` is on Slack's clock, as a reply's is. */
export type Control = Request & {
  id: string;
  at: number;
  by: Author;
  stage: ControlStage;
  /** On a Stop: the run's status as the person who pressed it saw it. */
  statusThen?: string;
};
export type ControlOf<Type extends Control["type"]> = Extract<Control, { type: Type }>;

const fields = {
  ...commandFields,
  by: authorSchema,
  statusThen: z.string().optional(),
  // The stage, as it is stored.
  attemptAt: z.number().optional(),
  accepted: stored({ echo: z.string(), at: z.number() }).optional(),
  deferred: z.boolean().optional(),
};

const storedControl = z.discriminatedUnion("type", [
  stored({ ...fields, type: z.literal("stop") }),
  stored({ ...fields, type: z.literal("close") }),
  stored({ ...fields, type: z.literal("stop-thread"), thread: z.string() }),
  stored({
    ...fields,
    type: z.literal("archive-thread"),
    thread: z.string(),
    confirmed: z.boolean().optional(),
  }),
  stored({ ...fields, type: z.literal("raise"), cents: z.number() }),
]);

export const controlSchema = storedControl.transform(
  ({ attemptAt, accepted, deferred, ...control }): Control => {
    if (accepted) return { ...control, stage: { kind: "accepted", ...accepted } };
    return { ...control, stage: deferred ? { kind: "deferred" } : stageOfAttempt(attemptAt) };
  },
);

export function toStoredControl({ stage, ...control }: Control): z.input<typeof storedControl> {
  switch (stage.kind) {
    case "pending":
      return control;
    case "sending":
      return { ...control, attemptAt: stage.attemptAt };
    case "accepted":
      return { ...control, accepted: { echo: stage.echo, at: stage.at } };
    case "deferred":
      return { ...control, deferred: true };
  }
}

export function stageOfAttempt(attemptAt: number | undefined): ControlStage {
  return attemptAt ? { kind: "sending", attemptAt } : { kind: "pending" };
}

export function newControl(request: Request, by: Author, at: number): Control {
  return { ...request, ...stamp(at), by, stage: { kind: "pending" } };
}
