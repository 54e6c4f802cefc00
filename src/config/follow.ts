import type { References } from "./agent-schema.js";
import { section, text } from "./values.js";

export function followSchema({ agentName }: References) {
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
