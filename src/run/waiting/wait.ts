/** What a run stores about waiting. `wait-steps.ts` has the lifecycle. */

import { z } from "zod";
import { commandFields } from "../command.js";
import { forwardSchema } from "../messages/quoted-context.js";
import { mrkdwnSchema, rawTextSchema } from "../text.js";
import { sessionTimeSchema, sharedMsSchema, slackMsSchema } from "../time.js";

/** It lasts from the agent's call to the wake, a person's reply or a Stop. */
const waitSchema = z.object({
  id: z.string(),
  /** When the agent called `wait`. */
  calledAt: sessionTimeSchema,
  note: rawTextSchema,
  since: sharedMsSchema,
  until: sharedMsSchema,
  /** The name of whoever pressed Wake now. */
  wokenBy: rawTextSchema.optional(),
  /** Set while the wake is due and cannot be made. */
  held: z.object({ why: mrkdwnSchema, since: sharedMsSchema }).optional(),
});
export type Wait = z.output<typeof waitSchema>;

/** What the latest wait named. It outlasts a wake, so that nothing is missed between two waits. */
const watchSchema = z.object({
  /** Since when the channel's messages count. */
  channelSince: slackMsSchema.optional(),
  /** Pull requests, by address. */
  pulls: z.array(z.string()),
});

const pullProgressSchema = z.object({
  /** The keys of the changes that have been dealt with. */
  seen: z.array(z.string()),
  /** How many comments have been withheld since the agent last asked. */
  withheld: z.number(),
});

export const waitingFields = {
  /** Whether its session was given `wait` and `read_updates`. */
  canWait: z.boolean().optional(),
  wait: waitSchema.optional(),
  watch: watchSchema.optional(),
  pulls: z.record(z.string(), pullProgressSchema).optional(),
  /** How often it has been woken since a person last spoke to it. */
  wakes: z.number().optional(),
  /** The times of the latest Slack messages that have woken it. One message can come as an update and as its alert's. */
  wokenFor: z.array(slackMsSchema).optional(),
  /** How many unread updates have made way for newer ones. */
  droppedUpdates: z.number().optional(),
};

/** Something that happened outside the run. It stays in the inbox until `read_updates` has given it to the agent. */
export const updateSchema = z.object({
  ...commandFields,
  type: z.literal("update"),
  source: z.enum(["thread", "channel", "pull"]),
  /** Our own sentence about it. Whatever someone else wrote is in `said`. */
  heading: z.string(),
  said: forwardSchema.extend({ forwards: z.array(forwardSchema).optional() }).optional(),
  /** When it ends a wait. Unset if it never does, or already has. */
  dueAt: sharedMsSchema.optional(),
  /** The id of the call record whose result holds it, until the session is known to have that result. */
  readIn: z.string().optional(),
});
export type Update = z.output<typeof updateSchema>;
