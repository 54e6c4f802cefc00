import type { Snapshot } from "../run/change.js";
import { code, dotted, safe, sections } from "./blocks.js";
import { costWords, stateWords } from "./progress/run-state.js";
import type { Content } from "./text/limits.js";
import { linkToRun } from "./words.js";

export const HELP = [
  "*Start a run*",
  "`/agent run <prompt>` starts one here. A bare `/agent run` opens a form.",
  "Flags go before the prompt: `--agent NAME`, `--budget 25`, `--repo NAME`.",
  '`--rubric NAME` or `--rubric "all tests pass"` has the work graded, and revised for up to `--attempts 3`.',
  "In a thread, mention me or use the message shortcut *Run an agent on this*. You can also DM me.",
  "`/agent attach <session id or Console link>` brings in a session that was started elsewhere.",
  "`/agent connect` links an account of yours, for an agent that acts as you. `/agent disconnect` removes it.",
  "",
  "*While it runs*",
  "Reply in its thread to steer it. Approvals and questions arrive there, and in my Home tab.",
  "",
  "*On a schedule*",
  "`/agent schedule` opens a form for a run that repeats, and `/agent schedules` lists this channel's.",
  "",
  "*What this channel knows*",
  "`/agent remember <text>` saves a fact for later runs here, and `/agent memory` lists and forgets.",
  "",
  "*Manage runs*",
  "`/agent list` shows the runs in this channel, and `/agent agents` what may run here.",
  "`/agent usage` shows what you and this channel have spent.",
  "`/agent status`, `transcript`, `stop`, `close` and `takeover` take a run's id, which you can leave out if only one run can be meant.",
].join("\n");

export function runLine(snapshot: Snapshot): string {
  const { run } = snapshot;
  return dotted(
    `*${safe(run.agentName ?? run.agent)}*  ${safe(run.prompt)}`,
    linkToRun(run, `${stateWords(snapshot)} ↗`),
    costWords(run.summary),
    safe(run.requesterName ?? (run.origin.kind === "person" ? "" : run.origin.name)),
    code(run.id),
  );
}

export function lines(all: string[]): Content {
  return { text: all.join("\n"), blocks: sections(all) };
}
