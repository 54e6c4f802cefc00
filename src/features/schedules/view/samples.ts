import type { Sample } from "../../../view/samples/samples.js";
import { defined } from "../model/schedule.js";
import { PICK_RUNBOOK, scheduleForm } from "./form.js";
import { managedLine, redrawnList } from "./messages.js";

export function samples(creator: string): Record<string, Sample> {
  const times = { cron: "0 9 * * 1-5", timezone: "Europe/Berlin" };
  const task = { channel: "C0SAMPLE", creator, prompt: "Sum up.", options: {} };
  const schedule = defined(undefined, { id: "daily", name: "daily", ...times, ...task }, 0);
  return {
    "Schedule form": scheduleForm({
      task: { picker: PICK_RUNBOOK, runbooks: {} },
      agents: ["lead"],
      budgetCents: 1_000,
      metadata: "{}",
      timezone: "UTC",
    }),
    "schedule with its buttons": redrawnList([schedule], schedule, managedLine(schedule, "resume")),
  };
}
