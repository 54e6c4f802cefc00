import type { Feature } from "../feature.js";
import { checkFollow } from "./doctor.js";
import { attachCommand } from "./handlers.js";
import { POLLS } from "./polling.js";
import { followSessions } from "./sessions.js";

/** Sessions that CI, the Console or a deployment started become runs. */
export const follow: Feature = {
  verbs: { attach: { handle: attachCommand } },
  help: [
    {
      heading: "Start a run",
      text: "`/agent attach <session id or Console link>` brings in a session that was started elsewhere.",
      appliesTo: ({ agents, attachers }, { admins }) => agents.length > 0 && (attachers ?? admins).length > 0,
    },
  ],
  jobs: POLLS,
  sweep: followSessions,
  checks: { title: "Sessions made elsewhere", api: checkFollow },
};
