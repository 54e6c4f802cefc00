import type { ModalView } from "@slack/types";
import { context, safe } from "../../../view/blocks.js";
import { hinted, modal, selectField, textField } from "../../../view/forms/forms.js";
import { optionFields, type RunFormData } from "../../../view/forms/run-form.js";
import { taskFields } from "../../../view/forms/task.js";
import type { Schedule } from "../model/schedule.js";
import { WEEKDAYS } from "./cron-words.js";
import { scheduleSummary } from "./messages.js";

const REPEATS = { hourly: "Hourly", daily: "Daily", weekdays: "Weekdays", weekly: "Weekly", cron: "Cron" };

export const SCHEDULE_FORM = "schedule";
export const PICK_RUNBOOK = "schedule_runbook";

interface ScheduleFormData extends RunFormData {
  timezone: string;
  isEdit?: boolean;
  /** The answers that give its times, if it has any yet. */
  times?: Record<string, string>;
}

export function scheduleForm(data: ScheduleFormData): ModalView {
  const { metadata, timezone, times = {}, isEdit } = data;
  const { repeat = "weekdays", time, day, cron } = times;
  // Cron numbers them from 1.
  const days = WEEKDAYS.map((name, index) => [String(index + 1), name]);
  const blocks = [
    context(`Times are in ${safe(timezone)}. Each run starts in this channel, as you.`),
    ...taskFields(data.task),
    selectField("repeat", "Repeat", Object.entries(REPEATS), repeat),
    hinted(
      textField("time", `Time in ${timezone}`, false, time || "09:00"),
      "Hourly goes by the minutes alone, and Cron by its pattern.",
    ),
    selectField("day", "Day, if weekly", days, day),
    hinted(
      { ...textField("cron", "Cron pattern", false, cron || undefined), optional: true },
      "Minute, hour, day, month and weekday, such as 0 9 1 * *",
    ),
    ...optionFields(data, "Budget in dollars for each run"),
  ];
  const [title, submit] = isEdit ? ["Edit schedule", "Save"] : ["Schedule a run", "Schedule"];
  return modal(title, blocks, { id: SCHEDULE_FORM, submit, metadata });
}

export function scheduledForm(schedule: Schedule): ModalView {
  return modal("Scheduled", [
    ...scheduleSummary(schedule),
    context("`/agent schedules` can run, edit, pause or delete it."),
  ]);
}
