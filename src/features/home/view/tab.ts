import type { Button, HomeView, KnownBlock } from "@slack/types";
import { type CallRecord, isOpen } from "../../../run/calls/call.js";
import type { Needs } from "../../../run/calls/ruling.js";
import type { Snapshot } from "../../../run/change.js";
import type { MessageCommand } from "../../../run/messages/message.js";
import type { Run } from "../../../run/run.js";
import { resolvedLine } from "../../../view/alert.js";
import {
  actions,
  button,
  buttonRows,
  context,
  dotted,
  plain,
  safe,
  section,
  sections,
} from "../../../view/blocks.js";
import { runLine } from "../../../view/overview.js";
import { wakeButton } from "../../../view/progress/waiting.js";
import { forwardedLine, forwardedNeeds } from "../../../view/requests/forwarded.js";
import { heldLine } from "../../../view/requests/held.js";
import {
  headline,
  inputBlocks,
  requestButtons,
  settledLine,
  votesLine,
} from "../../../view/requests/request.js";
import { LIMITS } from "../../../view/text/limits.js";
import { linkToRun, quorums } from "../../../view/words.js";
import { startButton, type Welcome, welcomeBlocks } from "./welcome.js";

/** Home's own buttons, which act on no run. */
export const HOME_ACTION = { refresh: "home_refresh", placeholder: "home_placeholder" } as const;

export const HOME = { requests: 15, runs: 10 };
/** What the cards may take of a view, which leaves enough for the rest of Home. */
const ROOM = { blocks: LIMITS.viewBlocks - 10, bytes: LIMITS.viewBytes - 50_000 };
/** What fits on one line of a phone. Slack wraps more, and the row's height could then not be matched. */
const ROW = { buttons: 5, chars: 30 };

export interface HomeCard {
  run: Run;
  record: CallRecord;
  needs: Needs;
  /** The run's replies that wait for its requests to be settled. */
  held: MessageCommand[];
  /** Set if the viewer may see nothing else of its run. */
  isForwarded?: boolean;
  /** Whether the viewer's word would move it forward. */
  isTheirs: boolean;
}

export interface HomeContent {
  cards: HomeCard[];
  /** How many more wait for the viewer. */
  more: number;
  runs: Snapshot[];
  isIncomplete: boolean;
  /** Whether any agent may run in a DM. */
  offersStart: boolean;
  welcome?: Welcome | null;
}

/** All that varies in height comes after the last card, so that no button ever moves. */
export function homeTab({ cards, more, runs, isIncomplete, offersStart, welcome }: HomeContent): HomeView {
  const footer = [
    more > 0 &&
      `${more} more ${more === 1 ? "waits" : "wait"} for you. Refresh makes room by clearing what is settled.`,
    more === 0 && !cards.some(({ isTheirs }) => isTheirs) && "Nothing waits for you.",
    isIncomplete && "A lookup in Slack failed, so something may be missing here.",
  ].filter(Boolean);
  const blocks = [
    ...actions(
      offersStart && startButton("Start a run", "any:", "primary"),
      button("Refresh", HOME_ACTION.refresh, { run: "" }),
    ),
    ...(welcome ? welcomeBlocks(welcome) : []),
    header("Requests"),
    ...cards.flatMap(homeCard),
    ...(footer.length > 0 ? [context(footer.join("\n"))] : []),
    header("Your runs"),
  ];
  return { type: "home", blocks: [...blocks, ...runBlocks(runs, LIMITS.viewBlocks - blocks.length)] };
}

/** If the cards leave too little room for a block each, the runs share blocks and have no buttons. */
function runBlocks(runs: Snapshot[], room: number): KnownBlock[] {
  if (runs.length === 0) return [context("None yet.")];
  if (runs.length > room) return sections(runs.map(runLine)).slice(0, room);
  return runs.map((snapshot) => section(runLine(snapshot), wakeButton(snapshot)));
}

/** How many of these cards, from the first, have room in Home. */
export function howManyFit(cards: HomeCard[], welcome?: Welcome | null): number {
  const blocks = welcome ? welcomeBlocks(welcome) : [];
  const overflow = cards.findIndex((card, index) => {
    blocks.push(...homeCard(card));
    const bytes = Buffer.byteLength(JSON.stringify(blocks));
    return index === HOME.requests || blocks.length > ROOM.blocks || bytes > ROOM.bytes;
  });
  return overflow < 0 ? cards.length : overflow;
}

function header(text: string): KnownBlock {
  return { type: "header", text: plain(text) };
}

/** The same blocks whether it is open or settled: each row of buttons gives way to one that does nothing. */
function homeCard(card: HomeCard): KnownBlock[] {
  const { run, record, needs, isForwarded } = card;
  const origin = isForwarded
    ? forwardedLine(run)
    : dotted(`“${safe(run.prompt)}”`, linkToRun(run, "open the run ↗"));
  const rows = buttonRows(requestButtons(run, record, isForwarded ? forwardedNeeds(needs) : needs), ROW);
  return [
    section(headline(record)),
    ...inputBlocks(record),
    context(`${origin}\n${standingLine(card)}`),
    ...rows.flatMap((row, index) => (isOpen(record) ? actions(...row) : actions(placeholder(run, index)))),
    // Without it, a card's buttons stand nearer to the next request than to their own.
    { type: "divider" },
  ];
}

function placeholder(run: Run, row: number): Button {
  return button(row === 0 ? "Settled" : "·", HOME_ACTION.placeholder, { run: run.id });
}

function standingLine({ run, record, needs, held, isForwarded, isTheirs }: HomeCard): string {
  const isUndelivered = record.stage.kind === "decided" && !!run.summary.undelivered?.[record.id];
  if (!isOpen(record)) return dotted(settledLine(record), isUndelivered && "not delivered yet");
  const votes = votesLine(run, record, needs.missing, !isTheirs);
  const news = dotted(resolvedLine(run), !isForwarded && heldLine(held));
  return isTheirs
    ? dotted(news || "✋ Waiting for you", votes)
    : dotted(news, votes ?? `Needs ${quorums(needs.missing, run.requester)}`);
}
