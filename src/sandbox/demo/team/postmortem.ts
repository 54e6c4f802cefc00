import type { SessionDriver } from "../../agents/index.js";

export const POSTMORTEM_RUBRIC = `# A postmortem that we can act on
- It names the cause.
- It gives the impact in figures.
- Every action has an owner and a date.`;

const CAUSE =
  "**Cause.** Migration 0142 built an index on `orders` without `CONCURRENTLY`, which blocked every write.";

const DRAFTS = [
  {
    read: { file_path: "db/migrations/0142_index.sql" },
    output: "CREATE INDEX orders_customer ON orders (customer_id);",
    text: `${CAUSE}\n\n**Impact.** Checkout failed for a while.\n\n**Actions.** Be more careful with migrations.`,
    finding: "needs_revision",
    reason:
      "The cause is named. Two things are missing:\n\n- The impact has no figures.\n- The one action has no owner and no date.",
  },
  {
    read: { file_path: "logs/gateway/14.log" },
    output: "14:02:11 first status=500 upstream=checkout\n14:31:40 last of 1312",
    text: `${CAUSE}\n\n**Impact.** 1,312 checkouts failed in 29 minutes, from 14:02 to 14:31.\n\n**Actions.**\n\n1. Ana: have CI refuse an index without \`CONCURRENTLY\`, by Friday.\n2. Ben: set a \`lock_timeout\` for migrations, by Monday.`,
    finding: "satisfied",
    reason: "It names the cause, counts the failed checkouts, and gives both actions an owner and a date.",
  },
] as const;

/** What Lead does with any rubric: it misses once, and then meets it if it has another attempt. */
export async function playPostmortem(lead: SessionDriver, paceMs: number, isRetry: boolean): Promise<void> {
  async function work(cents: number): Promise<void> {
    await lead.pause(paceMs * 2);
    lead.spends(cents);
    // That may have reached the budget.
    await lead.pause();
  }

  for (const { read, output, text, finding, reason } of DRAFTS.slice(isRetry ? 1 : 0)) {
    if (!lead.hasOpenOutcome) break;
    await work(2);
    lead.uses("read", read, output);
    await work(8);
    lead.says(text);
    lead.writesOutput("postmortem.md", `# Checkout 500s\n\n${text}\n`, { mimeType: "text/markdown" });
    lead.startsGrading();
    await work(3);
    lead.grades(finding, reason);
  }
  lead.endsTurn();
}
