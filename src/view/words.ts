import type { Stopper } from "../run/author.js";
import type { Quorum } from "../run/calls/ruling.js";
import type { Posted } from "../run/delivery.js";
import type { Run } from "../run/run.js";

export function usd(cents: number): string {
  return `$${(cents / 100).toFixed(cents % 100 === 0 ? 0 : 2)}`;
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** The first of these, and then how many were left out. */
export function firstFew(items: string[], most: number): string[] {
  return items.length > most ? [...items.slice(0, most), `and ${items.length - most} more`] : items;
}

/** To the nearest second below a minute, and to the nearest minute from then on. */
export function duration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds} s`;
  const minutes = Math.round(ms / 60_000);
  const parts = { d: Math.floor(minutes / 1440), h: Math.floor(minutes / 60) % 24, min: minutes % 60 };
  return Object.entries(parts)
    .flatMap(([unit, count]) => (count > 0 ? `${count} ${unit}` : []))
    .join(" ");
}

/** For the agent and for files, which Slack cannot put in the reader's own zone. */
export function utcTime(ms: number): string {
  return `${new Date(ms).toISOString().slice(0, 19).replace("T", " ")} UTC`;
}

/** Such as "today at 14:00", in each reader's own zone. */
export function localTime(ms: number): string {
  return `<!date^${Math.floor(ms / 1000)}^{date_short_pretty} at {time}|${utcTime(ms)}>`;
}

/** In a new post this notifies; in an edit, a form or a private message it only names. */
export function mention(id: string): string {
  return id.startsWith("S") ? `<!subteam^${id}>` : `<@${id}>`;
}

export function mentions(ids: string[]): string {
  return ids.map(mention).join(", ");
}

/** A list from the config, in words. */
export function people(entries: string[], requester = ""): string {
  const words: Record<string, string> = {
    requester: requester ? mention(requester) : "the requester",
    members: "full members of the workspace",
    anyone: "anyone here",
  };
  return [...new Set(entries.map((entry) => words[entry] ?? mention(entry)))].join(", ") || "nobody";
}

export function quorums(needed: Quorum[], requester: string | undefined): string {
  return needed
    .map(({ approvals, approvers, selfApproval, isConsent }) => {
      if (isConsent) return `the consent of ${people(approvers)}`;
      const namesEachPerson = approvers.every((entry) => /^[UW]/.test(entry));
      const others = selfApproval || namesEachPerson ? "" : " (not the requester)";
      return `${plural(approvals, "approval")} from ${people(approvers, requester)}${others}`;
    })
    .join(", and ");
}

/** Opens the message's thread. */
export function permalink(
  run: Pick<Run, "workspaceUrl">,
  { channel, ts = "", threadTs }: Pick<Posted, "channel" | "ts" | "threadTs">,
): string {
  return `${run.workspaceUrl}archives/${channel}/p${ts.replace(".", "")}?thread_ts=${threadTs ?? ts}&amp;cid=${channel}`;
}

export function consoleLink(consoleUrl: string, session: string): string {
  return `<${consoleUrl}/${encodeURIComponent(session)}|Console ↗>`;
}

/** Plain text until the run has a card. */
export function linkToRun(run: Run, text: string): string {
  const ts = run.summary.card;
  return ts ? `<${permalink(run, { channel: run.channel, ts, threadTs: run.startedIn })}|${text}>` : text;
}

/** To end a sentence about a request. Empty until that has a card. */
export function linkToRequest(run: Run, card: Posted | undefined): string {
  return card ? ` <${permalink(run, card)}|Decide ↗>` : "";
}

/** The button that cut the work short. */
export function stopWord({ isClosing }: Stopper): string {
  return isClosing ? "Close" : "Stop";
}
