import type { HomeView, KnownBlock } from "@slack/types";
import type { CallRecord } from "../run/call.js";
import type { Needs } from "../run/ruling.js";
import type { Run } from "../run/run.js";
import { code, context, dotted, plain, safe, section, sections } from "./blocks.js";
import { requestCard } from "./request.js";
import type { Content } from "./text/limits.js";
import { linkToRun, STATUS_WORDS, usd } from "./words.js";

export const HOME = { requests: 15, runs: 10 };

export const HELP = [
  "*Start a run*",
  "`/agent run <prompt>` starts one here. A bare `/agent run` opens a form.",
  "Flags go before the prompt: `--agent NAME`, `--budget 25`, `--repo NAME`.",
  "In a thread, mention me or use the message shortcut *Run an agent on this*. You can also DM me.",
  "`/agent attach <session id or Console link>` brings in a session that was started elsewhere.",
  "",
  "*While it runs*",
  "Reply in its thread to steer it. Approvals and questions arrive there, and in my Home tab.",
  "",
  "*Manage runs*",
  "`/agent list` shows the runs in this channel, and `/agent agents` what may run here.",
  "`/agent status`, `stop`, `close` and `takeover` take a run's id, which you can leave out if there is only one.",
].join("\n");

export interface Waiting {
  run: Run;
  record: CallRecord;
  needs: Needs;
}

export function runLine(run: Run): string {
  const { status, costCents, budgetCents } = run.summary;
  return dotted(
    `*${safe(run.agentName ?? run.agent)}*  ${safe(run.prompt)}`,
    linkToRun(run, `${STATUS_WORDS[status]} ↗`),
    `${usd(costCents)} of ${usd(budgetCents)}`,
    safe(run.requesterName ?? (run.origin.kind === "person" ? "" : run.origin.name)),
    code(run.id),
  );
}

export function lines(all: string[]): Content {
  return { text: all.join("\n"), blocks: sections(all) };
}

export function home(waiting: Waiting[], runs: Run[], notice?: string): HomeView {
  const header = (text: string): KnownBlock => ({ type: "header", text: plain(text) });
  const requests = waiting
    .slice(0, HOME.requests)
    .flatMap(({ run, record, needs }) => [
      ...requestCard(run, { ...record, notifies: [] }, needs).blocks,
      context(dotted(`“${safe(run.prompt)}”`, linkToRun(run, "open the run ↗"))),
    ]);
  const more = waiting.length - HOME.requests;
  return {
    type: "home",
    blocks: [
      ...(notice ? [section(notice)] : []),
      header("Waiting for you"),
      ...(requests.length > 0 ? requests : [context("Nothing waits for you.")]),
      ...(more > 0 ? [context(`${more} more will show as you settle these.`)] : []),
      header("Your runs"),
      ...(runs.length > 0 ? runs.map((run) => section(runLine(run))) : [section(HELP)]),
    ],
  };
}
