import { hasAgents } from "../../intake/commands/help.js";
import { idChangeSchema } from "../../slack/directory/channels.js";
import type { Feature } from "../feature.js";
import { checkSchedules } from "./doctor.js";
import { openScheduleForm, scheduleButtons, showSchedules, submitScheduleForm } from "./handlers.js";
import { eraseSchedules, moveSchedules } from "./operations.js";
import { startScheduler } from "./scheduler.js";
import { SCHEDULE_FORM } from "./view/form.js";
import { samples } from "./view/samples.js";

/** Runs that start by the clock, from the config or from Slack. */
export const schedules: Feature = {
  verbs: { schedule: { handle: openScheduleForm, handsBack: true }, schedules: { handle: showSchedules } },
  buttons: scheduleButtons,
  forms: { [SCHEDULE_FORM]: submitScheduleForm },
  help: [
    {
      heading: "On a schedule",
      text: "`/agent schedule` opens a form for a run that repeats, and `/agent schedules` lists this channel's.",
      appliesTo: hasAgents,
    },
  ],
  erase: eraseSchedules,
  listen: (inForce) => ({
    events: { channel_id_changed: (event) => moveSchedules(inForce(), idChangeSchema.parse(event)) },
  }),
  daemon: startScheduler,
  checks: { title: "Schedules", settings: checkSchedules },
  samples,
};
