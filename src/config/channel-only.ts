import { z } from "zod";
import type { References } from "./agent-schema.js";
import { creators } from "./channels.js";
import { memoryStoresSchema } from "./memory-stores.js";
import { scheduleSchema } from "./schedule.js";
import { triggerSchema } from "./trigger.js";
import { channelId, orEmpty, section, text, userOrGroup } from "./values.js";

function followSchema({ agentName }: References) {
  return section({
    agent: agentName.describe("The agent whose sessions are brought in."),
    deployment: text
      .regex(/^depl_\w+$/, "must be a deployment's id (depl_…)")
      .optional()
      .describe(
        "Every session of this deployment. Default: those whose metadata has this channel's id as `slack_channel`.",
      ),
  });
}

/** The keys that belong to one channel, and never to `defaults`. */
export function channelOnlyKeys(references: References) {
  return {
    created_by: creators
      .optional()
      .describe("For a name pattern: the people, groups, bots and apps to whose channels it applies."),
    owners: z
      .array(userOrGroup)
      .optional()
      .describe("The users and user groups who may change some settings here with `/agent settings`."),
    triggers: orEmpty(z.record(text, triggerSchema(references)), {}).describe(
      "Alerts and reactions that start a run here, each under a name of your choice.",
    ),
    schedules: orEmpty(z.record(text, scheduleSchema(references)), {}).describe(
      "Runs that start here by the clock, each under a name of your choice.",
    ),
    memory_stores: memoryStoresSchema(references.resource("memory_store")).describe(
      "Memory stores that runs here get besides their agent's. `/agent remember` writes to the first.",
    ),
    reads: orEmpty(z.array(channelId), []).describe(
      "The public channels that `slack_read` may read, besides this one, in a run that has no requester.",
    ),
    follow: orEmpty(z.array(followSchema(references)), []).describe(
      "Sessions that CI, the Console or a deployment starts, and that become runs here.",
    ),
  };
}
