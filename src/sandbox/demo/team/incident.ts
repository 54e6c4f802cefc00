import { ignoreInterrupted, type SessionDriver } from "../../agents/index.js";
import {
  ADVICE,
  ASSIGNMENTS,
  type Assignment,
  CANCEL_MIGRATION,
  type Fix,
  FOLLOW_UP,
  NO_CHANGE,
  PLAN,
  ROLL_BACK,
} from "./lines.js";

type Speaker = Pick<SessionDriver, "pause" | "spends" | "writes">;
type Subagent = ReturnType<SessionDriver["subagent"]>;

interface Finding {
  subject: string;
  text: string;
  confirmed: boolean;
}

function because(reason: string | null | undefined): string {
  return reason ? ` (“${reason.replaceAll(/[\s|]+/g, " ")}”)` : "";
}

function tabulate(findings: Finding[]): string {
  const rows = findings.map(({ subject, text }) => `| ${subject} | ${text} |`);
  const verdict = findings.every(({ confirmed }) => confirmed)
    ? "The cause is **migration 0142**, which shipped with release 2.41."
    : "My best guess is **migration 0142**, but some checks did not run.";
  return ["| Where | Finding |", "|---|---|", ...rows, "", verdict].join("\n");
}

/** The demo's main story. If no person started it, Lead asks no questions. It rejects with `Interrupted` when Lead is stopped. */
export async function playIncident(lead: SessionDriver, paceMs: number): Promise<void> {
  const isAttended = lead.params.metadata?.slack_user !== undefined;

  async function work(thread: Speaker, cents: number): Promise<void> {
    await thread.pause(paceMs);
    thread.spends(cents);
    // That may have reached the budget.
    await thread.pause();
  }

  async function write(thread: Speaker, markdown: string): Promise<void> {
    await work(thread, 6);
    const live = thread.writes();
    for (const words of markdown.match(/(?:\S+\s*){1,4}/g) ?? []) {
      live.delta(words);
      await thread.pause(paceMs / 3);
    }
    live.finish();
  }

  async function investigate(subagent: Subagent, assignment: Assignment): Promise<Finding> {
    for (const { tool, input, output } of assignment.reads) {
      await work(subagent, 2);
      subagent.uses(tool, input, output);
    }
    await write(subagent, assignment.note);
    const call = subagent.asks("bash", { command: assignment.command });
    const { result, deny_message } = await call.answer;
    await work(subagent, 3);
    call.finish(assignment.output);
    const confirmed = result === "allow";
    const text = confirmed
      ? assignment.finding
      : `Not checked: the command was denied${because(deny_message)}`;
    subagent.reports(`${text}.`);
    return { subject: assignment.subject, text, confirmed };
  }

  async function delegate(): Promise<Finding[]> {
    await work(lead, 4);
    const findings = ASSIGNMENTS.map((assignment) =>
      investigate(lead.subagent(assignment.agent, assignment.task), assignment).catch((error) => {
        ignoreInterrupted(error);
        return {
          subject: assignment.subject,
          text: "Not checked: the subagent was stopped",
          confirmed: false,
        };
      }),
    );
    lead.waits();
    return Promise.all(findings);
  }

  async function consult(): Promise<void> {
    await work(lead, 4);
    const advisor = lead.consults();
    await advisor.pause(paceMs * 2);
    await work(advisor, 12);
    advisor.advise(ADVICE);
  }

  /** A person's answer to a custom tool, or nothing where they refused it or sent an error. */
  async function ask(tool: string, input: Record<string, unknown>): Promise<string | undefined> {
    await work(lead, 3);
    const { text, is_error } = await lead.callsCustom(tool, input).result;
    return is_error ? undefined : text;
  }

  async function repair(): Promise<string> {
    const fixes = [CANCEL_MIGRATION, ROLL_BACK];
    const answer = await ask("ask_human", {
      question: "How do you want to restore checkout?",
      choices: [...fixes.map(({ choice }) => choice), NO_CHANGE],
    });
    if (answer === undefined || answer.includes(NO_CHANGE)) {
      return "**Checkout is still failing.** No fix was chosen, so I changed nothing.";
    }
    const chosen = fixes.find(({ choice }) => answer.includes(choice));
    if (!chosen)
      await write(lead, "I am scripted and only know my own choices, so I'll propose the smaller fix.");
    return apply(chosen ?? CANCEL_MIGRATION);
  }

  async function apply(fix: Fix): Promise<string> {
    await work(lead, 3);
    const call = lead.asks("bash", { command: fix.command });
    const { result, deny_message } = await call.answer;
    if (result === "deny") {
      return `**Checkout is still failing.** The fix was denied${because(deny_message)}, so I changed nothing.`;
    }
    await work(lead, 2);
    call.finish(fix.output);
    const panel = { dashboard: "Checkout", panel: "Error rate, last 5 minutes" };
    const reading = isAttended ? await ask("read_dashboard", panel) : undefined;
    const check = reading
      ? `You read the dashboard${because(reading)}`
      : "Nobody has checked the dashboard yet";
    return `**The fix is in.** ${fix.done}. ${check}.`;
  }

  await write(lead, PLAN);
  const table = tabulate(await delegate());
  // A skipped consultation does not stop Lead; a stopped Lead finds out at its next step.
  await consult().catch(ignoreInterrupted);
  await write(lead, table);
  const outcome = await (isAttended ? repair() : apply(CANCEL_MIGRATION));
  await write(lead, `${outcome}\n\n${FOLLOW_UP}\n\nThe full report is in \`incident-report.md\`.`);
  const report = ["# Checkout 500s", table, "## Outcome", outcome, "## Follow-up", FOLLOW_UP].join("\n\n");
  lead.writesOutput("incident-report.md", `${report}\n`, { mimeType: "text/markdown" });
  lead.endsTurn();
}
