/** What a session and its card in Slack come to. Only the card grants anything. */

import { z } from "zod";
import type { OutsideSession } from "../../config/outside-session.js";
import type { Config } from "../../config/schema.js";
import { obstacleTo } from "../../policy/adoption.js";
import { type CardMemo, cardMemoSchema } from "../../run/recovery/memos.js";
import { hasEnded, type Run, runSchema, sessionOf, withSession } from "../../run/run.js";
import { storedBudget } from "../../run/summary.js";

/** How long after its card a run's session may be created, and how far before, since two clocks are compared. */
const CREATION_MS = { after: 86_400_000, before: 120_000 };

interface Session {
  id: string;
  createdAt: number;
  activeAt: number;
  isRunning: boolean;
  labels: { installation?: string; run?: string; channel?: string };
  describe(): OutsideSession;
}

export interface Card {
  ts: string;
  threadTs?: string;
  blocks?: unknown[];
  /** Not yet validated. A card of the first release has none. */
  memo?: unknown;
}

export type Grounds =
  | { kind: "card"; card: Card; memo: CardMemo }
  /** The run is ours, but its messages do not say enough to rebuild it. */
  | { kind: "first-release" }
  | { kind: "none" };

/** Another installation's session never is, and nor is one whose run would have expired. */
export function mayBeLost(
  { labels, activeAt, isRunning }: Session,
  installation: string,
  expiredBefore: number,
): boolean {
  return (labels.installation ?? installation) === installation && (isRunning || activeAt > expiredBefore);
}

/** `card` is our own bot's, for the run and in the channel that the session's labels name. */
export function groundsOf(config: Config, session: Session, card: Card): Grounds {
  const memo = cardMemoSchema.safeParse(card.memo).data;
  const named = memo && sessionOf(memo);
  const isItsSession = named ? named === session.id : couldHaveCreated(config, card, memo, session);
  if (!isItsSession) return { kind: "none" };
  return memo && session.labels.installation ? { kind: "card", card, memo } : { kind: "first-release" };
}

/**
 * A card names its session only after an edit. Until then, any session could claim it, so that must be of the card's
 * time, and may hold no more than the run would give it.
 */
function couldHaveCreated(config: Config, card: Card, memo: CardMemo | undefined, session: Session): boolean {
  if (session.createdAt > Number(card.ts) * 1000 + CREATION_MS.after) return false;
  if (!memo) return true;
  if (hasEnded(memo) || session.createdAt < memo.createdAt - CREATION_MS.before) return false;
  const held = session.describe();
  const vaults = held.vaults.filter((id) => id !== memo.actingAs?.vault);
  // It is judged as a session that nobody meant for this channel, which is the strictest test.
  const unlabelled = { ...held, vaults, run: undefined, channel: undefined, deployment: undefined };
  return !obstacleTo(config, { ...memo, channel: held.channel ?? "" }, unlabelled);
}

const quoteSchema = z.object({
  type: z.literal("rich_text"),
  elements: z.tuple([z.object({ elements: z.array(z.object({ text: z.string().default("") })) })]),
});

/** The card quotes all of the prompt that it ever shows. */
function promptOn({ blocks = [] }: Card): string | undefined {
  const quote = quoteSchema.safeParse(blocks[1]).data;
  return quote?.elements[0].elements.map(({ text }) => text).join("");
}

/** The run as its card and its session describe it. It has no allowance, no vote and nobody added. */
export function rebuiltRun(
  { card, memo: { through: _, ...memo } }: Grounds & { kind: "card" },
  session: OutsideSession,
  { workspaceUrl, nowMs }: { workspaceUrl: string; nowMs: number },
): Run {
  const { costCents, tokens, budgetCents } = session;
  return runSchema.parse({
    ...memo,
    id: session.run,
    channel: session.channel,
    workspaceUrl,
    startedIn: card.threadTs,
    phase: withSession(memo.phase, session.id),
    adoption: memo.adoption && { ...memo.adoption, gaps: [] },
    agentName: session.agentName,
    agentVersion: session.agentVersion,
    writableStores: session.memoryStores.filter(({ isWritable }) => isWritable).map(({ id }) => id),
    prompt: promptOn(card) ?? session.title ?? "",
    budgetCents: storedBudget(memo.budgetCents),
    summary: {
      ...memo.summary,
      costCents,
      tokens,
      budgetCents: storedBudget(budgetCents),
      workflows: [],
      card: card.ts,
    },
    recalledAt: nowMs,
    heard: {},
    allowances: [],
    subagents: {},
  });
}

/** Whether the card was drawn after the session's last work, so that the run can rest until someone speaks to it. */
export function isUpToDate(
  { summary, through }: CardMemo,
  session: { isRunning: boolean; hasEnded: boolean },
  idleAt: number | undefined,
): boolean {
  if (session.hasEnded) return summary.status === "ended";
  return summary.status === "done" && !session.isRunning && idleAt !== undefined && idleAt <= through;
}

/** What came of one session. It is `known` if its run was stored meanwhile. One that has `failed` is worth another try. */
export type Outcome =
  | { kind: "rebuilt"; asks: boolean }
  | { kind: "first-release"; wasStopped: boolean }
  | { kind: "known" | "no-card" }
  | { kind: "unreadable"; cause: string }
  | { kind: "failed"; cause: string };
