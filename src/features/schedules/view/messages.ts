/** What schedules say. Escaped mrkdwn, but for `timesInWords` and `timeInZone`. */
import type { Button, KnownBlock } from "@slack/types";
import type { Run } from "../../../run/run.js";
import {
  actions,
  code,
  context,
  dotted,
  line,
  plain,
  safe,
  section,
  valueButton,
} from "../../../view/blocks.js";
import type { Content } from "../../../view/text/limits.js";
import { linkToRun, mention, mentions, plural, usd } from "../../../view/words.js";
import { FAILURES_BEFORE_PAUSE, type Notice, type Pause, type Schedule } from "../model/schedule.js";
import { nextTimes, type Times } from "../model/times.js";
import { cronInWords } from "./cron-words.js";

const PROMPT_CHARS = 200;
const WORDS_CHARS = 1_000;
/** Each takes three of a message's fifty blocks. */
const ROWS_PER_MESSAGE = 15;

/** Each button's label, and what is said of a schedule once it has been pressed. */
const BUTTONS = {
  run: { label: "Run now", done: "is starting a run" },
  pause: { label: "Pause", done: "is paused" },
  resume: { label: "Resume", done: "is resumed" },
  edit: { label: "Edit", done: "is changed" },
  delete: { label: "Delete", done: "is deleted" },
};
type ButtonName = keyof typeof BUTTONS;
/** What a press does at once, where Edit opens a form. */
export type ScheduleVerb = Exclude<ButtonName, "edit">;

/** A button's value is its schedule's id. */
export function actionOf(name: ButtonName): string {
  return `schedule_${name}`;
}

export function timesInWords({ cron, timezone }: Times): string {
  return `${cronInWords(cron)} (${timezone})`;
}

export function timeInZone({ timezone: timeZone }: Times, atMs: number): string {
  const day = { weekday: "short", day: "numeric", month: "short", year: "numeric" } as const;
  return new Date(atMs).toLocaleString("en-GB", { timeZone, ...day, hour: "2-digit", minute: "2-digit" });
}

function comingTimes(schedule: Schedule): string[] {
  return [schedule.dueAt, ...nextTimes(schedule, schedule.dueAt, 2)].map((at) => timeInZone(schedule, at));
}

function taskOf({ prompt, options: { runbook, params = {} } }: Schedule): string {
  if (!runbook) return prompt;
  const values = Object.entries(params).map(([name, value]) => `${name}: ${value}`);
  return [`Runbook ${runbook}`, ...values].join(", ");
}

function titleOf(schedule: Schedule): string {
  const { name, creator } = schedule;
  return creator ? `${code(name)} (“${safe(taskOf(schedule))}”)` : code(name);
}

function pauseCause({ creator = "" }: Schedule, pause: Pause): string {
  if (pause.cause === "person") return `${mention(pause.by)} paused it`;
  return pause.cause === "creator"
    ? `it runs as ${mention(creator)}, who may no longer start runs here`
    : `${FAILURES_BEFORE_PAUSE} of its runs in a row failed`;
}

/** `owners` are mentioned where one of them must act. `earlier` is the run that is in the way. */
export function noticeText(
  schedule: Schedule,
  notice: Notice,
  { owners, earlier }: { owners: string[]; earlier?: Run },
): string {
  const subject = `Schedule ${titleOf(schedule)}`;
  const time = `${timeInZone(schedule, notice.at)} (${safe(schedule.timezone)})`;
  switch (notice.kind) {
    case "missed":
      return `⚠️ ${subject} missed ${time}${notice.hasMore ? " and later times" : ""}, because I was down or could not reach Slack. \`/agent schedules\` can run it now.`;
    case "overlap": {
      const run = earlier ? linkToRun(earlier, "its last run") : "its last run";
      return `⏭️ ${subject} skipped ${time}, because ${run} had not finished.`;
    }
    case "refused":
      return `⚠️ ${subject} could not start its run of ${time}. ${notice.why} ${mentions(owners)}`.trim();
    case "paused": {
      const called = notice.pause.cause === "creator" ? "" : mentions(owners);
      return `⏸️ ${subject} is paused: ${pauseCause(schedule, notice.pause)}. \`/agent schedules\` can resume or delete it. ${called}`.trim();
    }
  }
}

export function scheduleSummary(schedule: Schedule): KnownBlock[] {
  const { name, creator, options, pause } = schedule;
  const state = pause
    ? `⏸️ Paused: ${pauseCause(schedule, pause)}.`
    : `Next: ${comingTimes(schedule).join(" · ")}`;
  return [
    section(
      `*${safe(timesInWords(schedule), WORDS_CHARS)}*\n${safe(taskOf(schedule), PROMPT_CHARS)}\n${state}`,
    ),
    context(
      dotted(
        `schedule ${code(name)}`,
        creator ? `runs as ${mention(creator)}` : "from the config",
        options.agent && code(options.agent),
        !!options.budgetCents && `${usd(options.budgetCents)} a run`,
        options.repos?.map((repo) => code(repo)).join(", "),
        options.rubric && `rubric ${code(options.rubric, PROMPT_CHARS)}`,
        !!options.attempts && plural(options.attempts, "attempt"),
      ),
    ),
  ];
}

function scheduleRow(schedule: Schedule): KnownBlock[] {
  const button = (name: ButtonName): Button => valueButton(BUTTONS[name].label, actionOf(name), schedule.id);
  const confirm = {
    title: plain("Delete this schedule?"),
    text: plain("It will start no more runs. One that is under way goes on."),
    confirm: plain("Delete"),
    deny: plain("Keep it"),
  };
  return [
    ...scheduleSummary(schedule),
    ...actions(
      button("run"),
      button(schedule.pause ? "resume" : "pause"),
      !!schedule.creator && button("edit"),
      !!schedule.creator && { ...button("delete"), style: "danger", confirm },
    ),
  ];
}

/** In an order that no press changes, so that a list which is drawn again moves no button. */
function inOrder(schedules: Schedule[]): Schedule[] {
  const place = ({ creator, prompt, name }: Schedule): string => (creator ? `1${prompt}${name}` : `0${name}`);
  return schedules.toSorted((one, other) => place(one).localeCompare(place(other)));
}

export function scheduleList(schedules: Schedule[]): Content[] {
  if (schedules.length === 0) return [line("There is no schedule here. `/agent schedule` makes one.")];
  const all = inOrder(schedules);
  return Array.from({ length: Math.ceil(all.length / ROWS_PER_MESSAGE) }, (_, page) => listPage(all, page));
}

function listPage(all: Schedule[], page: number): Content {
  const rows = all.slice(page * ROWS_PER_MESSAGE, (page + 1) * ROWS_PER_MESSAGE).flatMap(scheduleRow);
  return { text: "This channel's schedules", blocks: rows };
}

/** The part of the list that has or had this schedule, as it now is. What came of the press stands under it. */
export function redrawnList(schedules: Schedule[], pressed: Schedule | undefined, outcome: string): Content {
  const others = schedules.filter(({ id }) => id !== pressed?.id);
  const place = pressed ? inOrder([...others, pressed]).indexOf(pressed) : 0;
  const { blocks } = listPage(inOrder(schedules), Math.floor(place / ROWS_PER_MESSAGE));
  const { text, blocks: said } = line(outcome);
  return { text, blocks: [...blocks, ...said] };
}

export function managedLine(schedule: Schedule, pressed: ButtonName): string {
  return `Schedule ${titleOf(schedule)} ${BUTTONS[pressed].done}.`;
}
